# Build and test dependencies, for a machine without apt or root. See docs/install.md.
name: wick
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Tools
  - ccache
  - cmake >=4.4
  - git
  - gxx 16.*
  - ninja
  - pkg-config
  # The library
  - isa-l
  - libarchive
  - libexif
  - libhwy
  - libjpeg-turbo
  - libtiff
  - libwebp-base
  - libutf8proc
  - nlohmann_json
  # The programs. fontconfig's pkg-config file requires expat and freetype.
  - cli11
  - expat
  - font-ttf-dejavu
  - fontconfig
  - freetype
  - libboost-devel
  - libcurl
  - openmpi
  - openssl
  - tomlplusplus
  - zlib
  # Tests and benchmarks
  - benchmark
  - gmock
  - gtest
  - openblas
