// Data movement and reduction ops.
#include "wick/tests/kernels/cases/families.h"

namespace wick::cases {

using kernels::Axis;
using kernels::Layout;
using kernels::Reduction;

WICK_CASE_FAMILY(strided_copy) {
  return {
      // Slices.
      strided_copy({1}, {1}, 5),
      strided_copy({1031}, {1}, 3),
      strided_copy({67}, {3}, 2),
      strided_copy({5, 17}, {40, 1}, 43),
      strided_copy({3, 4, 9}, {130, 26, 1}, 13),
      strided_copy({7, 5}, {22, 2}, 1),
      strided_copy({301, 1}, {7, 0}, 6),
      // Transpositions.
      strided_copy({2, 2}, {1, 2}),
      strided_copy({32, 32}, {1, 32}),
      strided_copy({33, 67}, {1, 33}),
      strided_copy({3, 1031}, {1, 3}),
      strided_copy({257, 131}, {1, 257}),
      strided_copy({3, 17, 9}, {153, 1, 17}),
      strided_copy({5, 3, 16}, {16, 80, 1}),
      strided_copy({4, 3, 5}, {1, 4, 12}),
      strided_copy({2, 3, 4, 5, 3}, {3, 120, 30, 6, 1}),
      strided_copy({2, 2, 2, 2, 2, 2, 2, 3}, {1, 2, 4, 8, 16, 32, 64, 128}),
      strided_copy({9, 11}, {2, 40}, 21),
      // Broadcasts.
      strided_copy({1031}, {0}),
      strided_copy({9, 17}, {0, 1}),
      strided_copy({9, 17}, {1, 0}),
      strided_copy({3, 5, 7}, {7, 0, 1}),
      strided_copy({3, 5, 7}, {0, 1, 0}),
      strided_copy({2, 3, 2, 5, 4}, {1, 0, 10, 2, 0}, 3),
  };
}

WICK_CASE_FAMILY(slice_scatter) {
  Cases cases{slice_scatter({}, {}), slice_scatter({1, 70001, 1}, {5, 7, 9999})};
  for (const Axis axis : {Axis{1, 9, 1}, {1, 1031, 1}, {7, 10, 1}, {1, 9, 17}, {3, 11, 8}, {2, 9, 131}, {131, 9, 3}}) {
    const int length = axis.length;
    for (const Slice slice : {Slice{0, 1, length},
                              {2, 1, length - 5},
                              {length - 1, 1, 1},
                              {0, 2, (length + 1) / 2},
                              {1, 3, length / 3 - 1}}) {
      cases.push_back(slice_scatter(axis, slice));
    }
    for (const int count : {1, length / 2, length - 1}) cases.push_back(slice_scatter(axis, {.count = count}, true));
  }
  return cases;
}

WICK_CASE_FAMILY(relayout) {
  Cases cases{relayout(1, {}, {}), relayout(67, {}, {}),
              relayout(360, Layout::channels_last(6, 4, 15), Layout::channels_last(10, 9, 4)),
              relayout(360, Layout::rows_last(12, 30, 1), Layout::rows_last(8, 5, 9))};
  for (const auto& [rows, channels, pixels] : {std::array{2, 2, 2}, {1, 7, 9}, {5, 3, 11}, {33, 17, 4}, {67, 50, 16}}) {
    const std::array layouts{Layout{}, Layout::channels_last(rows, channels, pixels),
                             Layout::rows_last(rows, channels, pixels), Layout::rows_last(rows, channels * pixels, 1)};
    for (const Layout& from : layouts) {
      for (const Layout& to : layouts) {
        if (from != to) cases.push_back(relayout(rows * channels * pixels, from, to));
      }
    }
  }
  return cases;
}

WICK_CASE_FAMILY(reduce) {
  Cases cases{reduce({1, 70001, 1}, Reduction::mean, {.center = 2}),
              reduce({1, 70001, 1}, Reduction::maximum, {0.999F, 1}, true)};
  for (const Axis axis : {Axis{2, 33001, 1}, {2, 67, 515}}) {  // The CPU reduces these in chunks.
    cases.insert(cases.end(), {reduce(axis, Reduction::mean, {.center = 2}), reduce(axis, Reduction::sum_of_squares),
                               reduce(axis, Reduction::maximum, {.center = -2})});
  }
  for (const Axis axis : {Axis{1, 1, 1},
                          {1, 7, 1},
                          {1, 64, 1},
                          {1, 4099, 1},
                          {5, 1, 1},
                          {1, 1, 19},
                          {3, 1, 5},
                          {9, 33, 1},
                          {1031, 3, 1},
                          {3, 1031, 1},
                          {1, 1031, 3},
                          {1, 3, 1031},
                          {1, 65, 16},
                          {3, 17, 9},
                          {2, 131, 33},
                          {257, 5, 2}}) {
    cases.insert(cases.end(),
                 {reduce(axis, Reduction::sum), reduce(axis, Reduction::mean, {.center = 2}),
                  reduce(axis, Reduction::sum_of_squares), reduce(axis, Reduction::maximum, {.center = -2}),
                  reduce(axis, Reduction::maximum, {}, true), reduce(axis, Reduction::maximum, {0.8F, 1}, true),
                  reduce(axis, Reduction::maximum, {0.9F, nan}, true)});
  }
  for (const Axis axis : {Axis{9, 5, 1}, {2, 131, 1}, {2, 5, 11}}) {
    for (const Values x : non_finite_values) {
      cases.insert(cases.end(), {reduce(axis, Reduction::sum, x), reduce(axis, Reduction::maximum, x),
                                 reduce(axis, Reduction::maximum, x, true)});
    }
  }
  return cases;
}

WICK_CASE_FAMILY(softmax) {
  Cases cases;
  for (const bool logarithm : {false, true}) {
    for (const auto& [rows, length] :
         {std::array{1, 1}, {5, 1}, {1031, 3}, {64, 10}, {9, 16}, {31, 33}, {19, 131}, {3, 1031}, {1, 9001}}) {
      cases.push_back(softmax({rows, length}, logarithm));
    }
    for (const Axis& axis : {Axis{3, 1, 5}, {5, 10, 49}, {1, 1031, 2}, {2, 37, 16}, {1, 3, 1031}})
      cases.push_back(softmax(axis, logarithm));
    for (const Values x :
         {Values{.spread = 1e4F}, Values{.center = 1e4F}, Values{.center = -1e4F}, Values{0, 3}, Values{0.97F, nan}}) {
      for (const int inner : {1, 6}) cases.push_back(softmax({19, 37, inner}, logarithm, x));
    }
    for (const Values x : non_finite_values) {
      for (const int inner : {1, 6}) cases.push_back(softmax({19, 5, inner}, logarithm, x));
    }
  }
  return cases;
}

}  // namespace wick::cases
