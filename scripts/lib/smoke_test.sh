# shellcheck shell=bash
# Smoke tests for an installed wick. Run them in a directory prepared by set_up_smoke_test.

# set_up_smoke_test DIRECTORY copies the consumer projects and the data there, with Fashion-MNIST as MNIST.
set_up_smoke_test() {
  mkdir -p "$1/data"
  cp -r --parents tests/package apps/examples scripts/lib "$1"
  cp -rL /usr/share/datasets/fashion-mnist "$1/data/mnist"
}

# unpack_tarball TARBALL PREFIX
unpack_tarball() { mkdir -p "$2" && tar -xf "$1" -C "$2" --strip-components 1; }

# smoke_test_program PREFIX
smoke_test_program() {
  "$1/bin/wick" --version &&
    "$1/bin/wick" sweep mlp-sweep --quiet --out runs/sweep &&
    test -s runs/sweep/comparison.png
}

# smoke_test_project NAME [CMAKE OPTION]... builds and runs tests/package/NAME.
smoke_test_project() {
  cmake -S "tests/package/$1" -B "build/$1" "${@:2}" &&
    cmake --build "build/$1" --parallel "$(nproc)" &&
    "build/$1/perceptron" | grep -E '^accuracy 0\.[89]'
}
