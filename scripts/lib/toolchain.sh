# shellcheck shell=bash
# wick needs GCC 16 and CMake 4.4, and Debian 12 has neither. Where one is missing, it is installed for this user alone.

toolchain_dir=${XDG_DATA_HOME:-$HOME/.local/share}/wick-toolchain
[[ ! -d $toolchain_dir/bin ]] || export PATH=$toolchain_dir/bin:$PATH

# is_at_least MINIMUM VERSION
is_at_least() { printf '%s\n' "$1" "$2" | sort --version-sort --check=quiet; }

# pip_install PACKAGE installs it in the toolchain's own virtual environment.
pip_install() {
  install_packages python3-venv ca-certificates
  mkdir -p "$toolchain_dir/bin"
  python3 -m venv "$toolchain_dir/venv"
  "$toolchain_dir/venv/bin/pip" install --quiet --disable-pip-version-check --only-binary :all: "$1" >&2 ||
    die "pip could not install $1." "Put GCC 16 and CMake 4.4 on the PATH yourself. ${conda_hint:?}"
}

install_cmake() {
  echo "Installing CMake from PyPI in $toolchain_dir" >&2
  pip_install 'cmake>=4.4'
  ln -sf "$toolchain_dir"/venv/bin/{cmake,ctest,cpack} "$toolchain_dir/bin"
}

# conda-forge's GCC has its own sysroot. The wrapper selects the system's glibc, to match the system libraries.
install_gcc() {
  local prefix=$toolchain_dir/gcc name
  echo "Installing GCC 16 from conda-forge in $toolchain_dir" >&2
  pip_install py-rattler
  "$toolchain_dir/venv/bin/python" scripts/lib/install_gcc.py "$prefix" ||
    die "GCC 16 could not be installed from conda-forge." "Put it on the PATH yourself. $conda_hint"
  # Only the C++ runtime goes on the programs' library path, since the prefix has other libraries that Debian has too.
  mkdir -p "$toolchain_dir/runtime"
  ln -sf "$prefix"/lib/lib{stdc++,gcc_s,gomp,asan,ubsan,tsan}.so.? "$toolchain_dir/runtime"
  for name in g++ c++; do
    printf '#!/usr/bin/env bash\nexec %q --sysroot=/ %q "$@"\n' "$prefix/bin/$(uname -m)-conda-linux-gnu-g++" \
      "-Wl,-rpath,$toolchain_dir/runtime" >"$toolchain_dir/bin/$name"
    chmod +x "$toolchain_dir/bin/$name"
  done
}

# A compiler that $CXX names is the user's choice, and CMake checks it.
require_toolchain() {
  is_at_least 4.4 "$(cmake --version 2>/dev/null | sed -n '1s/cmake version //p')" || install_cmake
  [[ -n ${CXX:-} ]] || is_at_least 16 "$(c++ -dumpversion 2>/dev/null)" || install_gcc
  [[ ! -d $toolchain_dir/bin ]] || export PATH=$toolchain_dir/bin:$PATH
  hash -r
}
