# shellcheck shell=bash disable=SC2034 # The package lists are for the scripts that source this.
# Shared functions that install system packages, configure and build. Source it from the project root.

source scripts/lib/toolchain.sh

build_dir=${WICK_BUILD_DIR:-build}

# In "a|b", either package suffices, and a is installed if neither is. Debian's g++ brings the C library's headers, and
# is the host compiler for an nvcc that rejects GCC 16.
build_packages=(g++ ninja-build ccache 'pkg-config|pkgconf' ca-certificates libhwy-dev libarchive-dev
  zlib1g-dev 'libcurl4-openssl-dev|libcurl4-gnutls-dev' libssl-dev libboost-dev libcli11-dev libtomlplusplus-dev
  nlohmann-json3-dev libutf8proc-dev libstb-dev libjpeg-dev libexif-dev libfontconfig-dev fonts-dejavu-core
  fonts-wqy-microhei libisal-dev libtiff-dev libwebp-dev)
mpi_packages=(libopenmpi-dev openmpi-bin)
test_packages=("${mpi_packages[@]}" libgtest-dev libgmock-dev libboost-context-dev libopenblas-openmp-dev)
bench_packages=(libbenchmark-dev libdnnl-dev)

# die MESSAGE [HINT]
die() {
  echo "error: $1" >&2
  (($# == 1)) || echo "       $2" >&2
  exit 1
}

conda_hint="Without apt or root, use conda: conda env create -f environment.yml && conda activate wick"

# install_packages PACKAGE... installs those that are missing.
install_packages() {
  # Highway and toml++ together identify an environment created from environment.yml.
  if [[ -n ${CONDA_PREFIX:-} && -d $CONDA_PREFIX/include/hwy && -d $CONDA_PREFIX/include/toml++ ]]; then
    echo "Using the conda environment $CONDA_PREFIX, so nothing is installed." >&2
    return
  fi
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. You need the equivalents of: $*" >&2
    echo "$conda_hint" >&2
    return
  fi
  local installed package missing=() as_root=()
  installed=$(dpkg-query --show --showformat '${db:Status-Status} ${Package}\n')
  for package in "$@"; do
    grep -qxF "installed ${package//|/$'\n'installed }" <<<"$installed" || missing+=("${package%%|*}")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "packages are missing. As root, run: apt-get install ${missing[*]}" "$conda_hint"
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  # One unreachable apt source fails the update, although the others may provide every package.
  "${as_root[@]}" apt-get update -qq >&2 || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends --no-remove "${missing[@]}" >&2 ||
    die "apt-get failed. It needs root, and the packages of Debian 12, Ubuntu 24.04 or later." "$conda_hint"
}

# configure [CMAKE OPTION]... An already configured directory keeps its generator and its other options.
configure() {
  require_toolchain
  CMAKE_GENERATOR=Ninja cmake -S . -B "$build_dir" "$@"
}

# build TARGET...
build() { cmake --build "$build_dir" --parallel "$(nproc)" --target "$@"; }

has_cuda() { compgen -G "$build_dir/CMakeFiles/*/CMakeCUDACompiler.cmake" >/dev/null; }

require_cuda() {
  has_cuda || die "this needs nvcc, and the build found none. Install the CUDA Toolkit, version 12 or later."
}

# run_tests [CTEST OPTION]...
run_tests() {
  ctest --test-dir "$build_dir" --parallel "$(nproc)" --output-on-failure --no-tests=error --timeout 600 "$@"
}
