// Writes a small generated stand-in for MNIST into the directory that is its argument.
#include "wick/tests/data/samples.h"

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  wick::test::write_idx_set(argv[1], {.train = 640});
}
