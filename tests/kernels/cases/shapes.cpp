#include "wick/tests/kernels/cases/shapes.h"

namespace wick::cases {

// Each is batch, in, out, input, {kernel, stride, padding, dilation}, groups.
std::vector<kernels::ConvShape> conv_shapes() {
  return {
      // The smallest, and kernels that fill the image.
      {1, 1, 1, {1, 1}, {{1, 1}}},
      {2, 3, 2, {4, 5}, {{4, 5}}},
      {3, 2, 3, {1, 2}, {{3, 3}, {1, 1}, {1, 1}}},
      // lenet.
      {5, 1, 20, {28, 28}, {{5, 5}}},
      {3, 20, 50, {12, 12}, {{5, 5}}},
      // Channels around the widths of vectors and tiles.
      {2, 7, 9, {7, 9}, {{3, 3}}},
      {2, 8, 8, {8, 8}, {{3, 3}, {1, 1}, {1, 1}}},
      {3, 9, 7, {6, 7}, {{2, 2}}},
      {2, 15, 17, {6, 6}, {{3, 3}, {1, 1}, {1, 1}}},
      {1, 17, 15, {9, 8}, {{5, 5}, {1, 1}, {2, 2}}},
      {2, 16, 32, {8, 8}, {{3, 3}, {2, 2}, {1, 1}}},
      {1, 31, 33, {7, 6}, {{3, 3}}},
      {2, 33, 31, {5, 5}, {{2, 2}}},
      {1, 63, 65, {4, 4}, {{3, 3}}},
      {1, 64, 64, {4, 4}, {{3, 3}, {1, 1}, {1, 1}}},
      {1, 65, 63, {4, 5}, {{2, 3}}},
      // Many channels, and long sums over the patch or over the batch.
      {2, 3, 301, {5, 5}, {{2, 2}}},
      {2, 293, 5, {4, 4}, {{3, 3}}},
      {67, 2, 3, {13, 11}, {{3, 3}}},
      {1, 3, 5, {67, 35}, {{3, 3}, {1, 1}, {1, 1}}},
      {2, 1, 4, {3, 131}, {{2, 4}}},
      // Fewer outputs than channels, and whole vectors of channels with no padding.
      {2, 5, 70, {5, 6}, {{3, 3}, {2, 2}, {1, 1}}},
      {3, 16, 5, {7, 6}, {{1, 1}, {2, 2}}},
      {2, 32, 18, {6, 7}, {{3, 2}, {2, 1}}, 2},
      // Depthwise 3x3 on one pixel, one column, and more channels than a vector.
      {2, 3, 3, {1, 1}, {{3, 3}, {1, 1}, {1, 1}}, 3},
      {2, 16, 16, {4, 1}, {{3, 3}, {1, 1}, {1, 1}}, 16},
      {3, 37, 37, {5, 6}, {{3, 3}, {1, 1}, {1, 1}}, 37},
      // Enough tiles for the CPU to take Winograd's method, with and without overhang.
      {9, 20, 50, {12, 12}, {{5, 5}}},
      {3, 17, 25, {11, 15}, {{5, 5}, {1, 1}, {2, 1}}},
      {5, 24, 33, {8, 12}, {{3, 3}, {1, 1}, {1, 1}}},
      {3, 35, 23, {13, 11}, {{3, 3}, {1, 1}, {0, 1}}},
      {2, 24, 32, {12, 16}, {{5, 5}, {1, 1}, {2, 2}}},
      {2, 35, 23, {13, 11}, {{3, 3}, {1, 1}, {1, 3}}},
      // Weights too large for one task on the CPU.
      {1, 53, 150, {5, 4}, {{3, 3}, {2, 2}, {1, 1}}},
      // 1x1.
      {3, 13, 11, {5, 7}, {{1, 1}}},
      {2, 16, 24, {7, 7}, {{1, 1}, {2, 2}}},
      // Windows that are not square, or large.
      {2, 3, 5, {11, 13}, {{2, 5}, {1, 2}, {0, 2}}},
      {3, 5, 6, {13, 9}, {{4, 1}, {3, 1}, {2, 0}}},
      {2, 4, 3, {6, 17}, {{1, 7}, {1, 1}, {0, 3}}},
      {2, 3, 10, {18, 18}, {{7, 7}, {2, 2}, {3, 3}}},
      {1, 2, 3, {23, 25}, {{11, 13}, {2, 3}, {1, 0}}},
      // Strides that skip inputs, and outputs that see only padding.
      {2, 3, 4, {14, 17}, {{2, 2}, {3, 5}}},
      {2, 2, 5, {4, 5}, {{2, 3}, {1, 1}, {2, 4}}},
      {3, 3, 9, {5, 4}, {{1, 2}, {2, 3}, {3, 2}}},
      // Dilation: both ways, one way, with a stride that shares its factor or does not, and on sizes that suit
      // Winograd.
      {2, 3, 5, {9, 10}, {{3, 3}, {1, 1}, {2, 2}, {2, 2}}},
      {2, 1, 9, {11, 7}, {{3, 2}, {1, 1}, {0, 0}, {3, 1}}},
      {2, 9, 4, {5, 14}, {{2, 4}, {1, 1}, {1, 1}, {1, 3}}},
      {1, 5, 17, {12, 13}, {{3, 3}, {2, 2}, {1, 3}, {2, 3}}},
      {2, 2, 3, {3, 4}, {{3, 3}, {1, 1}, {5, 4}, {5, 4}}},
      {3, 24, 24, {12, 12}, {{3, 3}, {1, 1}, {1, 1}, {1, 2}}},
      // Depthwise.
      {2, 2, 2, {6, 5}, {{3, 3}}, 2},
      {2, 8, 8, {8, 8}, {{3, 3}, {1, 1}, {1, 1}}, 8},
      {3, 17, 17, {9, 8}, {{3, 3}, {2, 2}, {1, 1}}, 17},
      {1, 32, 32, {7, 9}, {{5, 5}, {1, 1}, {2, 2}}, 32},
      {2, 67, 67, {5, 11}, {{1, 2}, {2, 3}, {0, 2}}, 67},
      {37, 5, 5, {9, 9}, {{3, 2}, {1, 2}, {2, 1}, {2, 3}}, 5},
      // Groups with one input or one output each, small and odd, as wide as a tile, and 1x1.
      {2, 3, 6, {7, 8}, {{3, 3}, {1, 1}, {1, 1}}, 3},
      {2, 9, 45, {7, 6}, {{2, 2}, {2, 1}}, 9},
      {2, 12, 4, {6, 7}, {{3, 3}}, 4},
      {3, 15, 21, {8, 9}, {{3, 2}, {2, 2}, {1, 1}, {2, 1}}, 3},
      {1, 34, 66, {5, 6}, {{3, 3}}, 2},
      {3, 48, 48, {6, 8}, {{3, 3}, {1, 1}, {1, 1}}, 2},
      {2, 16, 32, {5, 5}, {{1, 1}}, 4},
  };
}

// Each is batch, in, out.
std::vector<kernels::LinearShape> linear_shapes() {
  return {
      {1, 1, 1},     {1, 37, 1},     {5, 1, 3},      {1, 131, 67},   {13, 11, 2},  // tiny and prime
      {7, 9, 8},     {8, 8, 7},      {9, 7, 9},      {15, 17, 16},   {16, 16, 15},
      {17, 15, 17},  // around vector widths
      {31, 33, 32},  {32, 32, 31},   {33, 31, 33},   {63, 65, 64},   {64, 64, 63},
      {65, 63, 65},  // around tile widths
      {5, 800, 500}, {9, 500, 10},   {32, 784, 128}, {6, 784, 256},  {64, 128, 64},
      {64, 64, 10},                                                   // the recipes' layers
      {3, 4099, 5},  {1031, 5, 3},   {2, 6, 1543},   {130, 19, 301},  // one side long
      {70, 530, 9},  {66, 210, 230}, {4, 1100, 241},  // more than a word of marks, uneven pieces, halves
  };
}

// Each is batch, channels, input, {kernel, stride, padding}.
std::vector<kernels::PoolShape> pool_shapes() {
  return {
      {1, 1, {1, 1}, {{1, 1}, {1, 1}}},           {3, 20, {24, 24}, {{2, 2}, {2, 2}}},
      {3, 50, {8, 8}, {{2, 2}, {2, 2}}},          {2, 7, {7, 9}, {{2, 2}, {2, 2}}},
      {2, 9, {11, 10}, {{3, 3}, {3, 3}}},         {2, 16, {9, 8}, {{3, 3}, {2, 2}, {1, 1}}},
      {3, 17, {5, 6}, {{3, 3}, {1, 1}, {1, 1}}},  {2, 33, {7, 5}, {{2, 1}, {2, 1}}},
      {2, 1, {13, 37}, {{2, 5}, {1, 3}, {1, 2}}}, {2, 3, {11, 14}, {{2, 2}, {3, 5}}},
      {2, 4, {1, 2}, {{2, 3}, {2, 2}, {1, 1}}},   {1, 5, {19, 17}, {{19, 17}, {19, 17}}},
      {2, 301, {4, 3}, {{2, 2}, {1, 1}}},
  };
}

std::vector<kernels::AverageShape> average_shapes() {
  // Adaptive ones are batch, channels, input, output: global, even, uneven, unchanged, and larger than the input.
  std::vector<kernels::AverageShape> shapes{
      {3, 64, {7, 7}, {1, 1}},  {2, 3, {41, 37}, {1, 1}}, {2, 9, {8, 12}, {4, 3}}, {2, 17, {7, 10}, {3, 4}},
      {3, 1, {13, 5}, {12, 1}}, {2, 8, {3, 4}, {3, 4}},   {2, 5, {3, 2}, {7, 5}},  {2, 33, {1, 9}, {4, 2}},
  };
  for (kernels::AverageShape& shape : shapes) shape.adaptive = true;
  for (const kernels::PoolShape& pool : pool_shapes()) {
    shapes.push_back({pool.batch, pool.channels, pool.input, pool.output(), false, pool.window});
  }
  return shapes;
}

// Each is batch, channels, image.
std::vector<kernels::NormShape> norm_shapes() {
  return {
      {2, 1},
      {2, 19},
      {3, 8},
      {64, 33},
      {5, 301},
      {1031, 3},  // features
      {1, 7, {1, 2}},
      {2, 16, {8, 8}},
      {3, 9, {7, 11}},
      {2, 65, {5, 4}},  // images
      {5, 20, {13, 12}},
      {67, 4, {3, 3}},
      {1, 3, {67, 35}},  // in several parts
  };
}

std::vector<int> element_counts() { return {1, 3, 7, 8, 9, 15, 17, 31, 33, 63, 64, 65, 257, 1031, 70001}; }

}  // namespace wick::cases
