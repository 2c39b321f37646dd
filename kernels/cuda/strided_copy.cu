// Strided copies, transposes and slice scatters. Consecutive threads always write consecutive addresses. Where their
// reads would then be uncoalesced, a block transposes a 32x32 tile through shared memory.
#include <algorithm>
#include <optional>
#include <set>
#include <vector>

#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/launch_list.h"
#include "wick/kernels/cuda/nhwc_indexer.h"
#include "wick/kernels/cuda/offset_calculator.h"

namespace wick::kernels::cuda {
namespace {

struct StridedCopyParams {
  StridedCopy op;
  RowMajorIndexer indexer;
  OffsetCalculator offsets;
};

WICK_DEVICE void strided_copy(const StridedCopyParams& args, int /*step*/) {
  if (get_global_thread_index() >= args.indexer.count) return;
  const VecRange range = args.indexer.get_thread_range();
  store(args.op.y, range, args.offsets.load_strided_range(args.op.x, args.op.strides, range));
}

constexpr int tile_size = warp_threads;
/// One word of padding avoids bank conflicts on the transposed read.
constexpr int pitch = tile_size + 1;

/// A batch of matrices that are column-major in `x` and row-major in `y`.
struct TransposeParams {
  const float* x;
  float* y;
  Extent size;
  int x_pitch;
  int y_pitch;
  FastDivmod3d tiles;  ///< [matrices, tile y, tile x]
  OffsetCalculator matrices;
  Strides x_strides;
  Strides y_strides;
};

WICK_DEVICE void transpose(const TransposeParams& args, int /*step*/) {
  const auto [matrix, tile_y, tile_x] = args.tiles.divmod(get_block_index());
  const int top = tile_y * tile_size;
  const int left = tile_x * tile_size;
  const int from = args.matrices.get_offset(matrix, args.x_strides) + top;
  const int to = args.matrices.get_offset(matrix, args.y_strides) + left;
  float* const tile = ptx::get_shared_memory();
#pragma unroll
  for (int n = 0; n < tile_size; n += block_warps) {
    const int column = n + get_warp_index();
    if (top + get_lane_index() >= args.size.h || left + column >= args.size.w) continue;
    ptx::copy_async<1>(tile + (column * pitch + get_lane_index()), args.x,
                       from + (left + column) * args.x_pitch + get_lane_index(), true);
  }
  wait_all_copies();
#pragma unroll
  for (int n = 0; n < tile_size; n += block_warps) {
    const int row = n + get_warp_index();
    if (top + row >= args.size.h || left + get_lane_index() >= args.size.w) continue;
    args.y[to + (top + row) * args.y_pitch + get_lane_index()] = tile[get_lane_index() * pitch + row];
  }
}

/// The dimension with unit stride in `x`. Empty if it or the last dimension is so short that tiles are mostly idle.
std::optional<int> find_transposed_dimension(const StridedCopy& op) {
  constexpr int min_size = 8;
  const int last = op.shape.rank - 1;
  if (op.strides.along[last] <= 1 || op.shape.sizes[last] < min_size) return std::nullopt;
  for (int i = 0; i < last; ++i) {
    if (op.strides.along[i] == 1 && op.shape.sizes[i] >= min_size) return i;
  }
  return std::nullopt;
}

template <class Op>
void add_strided_copy(LaunchListBuilder& builder, const StridedCopy& op, const Op& original_op) {
  const std::optional<int> transposed_dimension = find_transposed_dimension(op);
  if (!transposed_dimension) {
    const StridedCopyParams args{op, RowMajorIndexer{op.shape}, OffsetCalculator{op.shape}};
    return builder.add_kernel(make_entry<StridedCopyParams, strided_copy>(), args,
                              make_launch_info("rearrange", original_op, args.indexer.count_blocks()));
  }

  const int last = op.shape.rank - 1;
  Strides dense;
  for (int i = last, stride = 1; i >= 0; stride *= op.shape.sizes[i--]) dense.along[i] = stride;
  const Extent size{op.shape.sizes[*transposed_dimension], op.shape.sizes[last]};
  const Extent tiles{ceil_div(size.h, tile_size), ceil_div(size.w, tile_size)};
  IterationShape matrices = op.shape;
  matrices.rank = last;
  matrices.sizes[*transposed_dimension] = 1;
  builder.add_kernel(
      make_entry<TransposeParams, transpose>(),
      TransposeParams{op.x, op.y, size, op.strides.along[last], dense.along[*transposed_dimension],
                      FastDivmod3d{tiles.h, tiles.w}, OffsetCalculator{matrices}, op.strides, dense},
      make_launch_info("transpose", original_op, matrices.count() * tiles.area(), tile_size * pitch * sizeof(float)));
}

/// Empty if the dimensions of the two layouts have no common refinement.
std::optional<StridedCopy> convert_to_strided_copy(const Relayout& op) {
  struct Dimension {
    int size;
    int from;
    int to;
  };
  const std::set<int> ends{op.from.pixels, op.from.channels * op.from.pixels, op.to.pixels,
                           op.to.channels * op.to.pixels, op.count};
  std::vector<Dimension> dimensions;
  int unit = 1;
  for (const int end : ends) {
    if (end % unit != 0) return std::nullopt;
    if (end > unit || op.count == 1) dimensions.push_back({end / unit, op.from.offset(unit), op.to.offset(unit)});
    unit = end;
  }
  std::ranges::sort(dimensions, [](const Dimension& a, const Dimension& b) { return a.to > b.to; });

  StridedCopy result{.shape = {.rank = 0}, .x = op.x, .y = op.y};
  int& rank = result.shape.rank;
  for (const Dimension& dimension : dimensions) {
    const bool is_mergeable = rank > 0 && result.strides.along[rank - 1] == dimension.from * dimension.size;
    if (!is_mergeable) result.shape.sizes[rank++] = 1;
    result.shape.sizes[rank - 1] *= dimension.size;
    result.strides.along[rank - 1] = dimension.from;
  }
  return result;
}

struct SliceScatterParams {
  SliceScatter op;
  NhwcIndexer outputs;
  FastDivmod step;
};

WICK_DEVICE void slice_scatter(const SliceScatterParams& args, int /*step*/) {
  if (get_global_thread_index() >= args.outputs.count) return;
  const SliceScatter& op = args.op;
  const NhwcIndexer::Coord coord = args.outputs.get_thread_coord();
  const auto [slice_index, remainder] = args.step.divmod(max(coord.x - op.start, 0));
  Float4 values{};
  if (coord.x >= op.start && remainder == 0 && slice_index < op.count) {
    values = load(op.x, args.outputs.get_range_at(coord, {1, op.count}, 0, slice_index));
  } else if (op.rest != nullptr) {
    values = load(op.rest, args.outputs.get_range_at(coord, {1, op.axis.length - op.count}, 0, coord.x - op.count));
  }
  store(op.y, coord.range, values);
}

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const StridedCopy& op) {
  add_strided_copy(builder, op, op);
}

template <>
void add_launches(LaunchListBuilder& builder, const Relayout& op) {
  if (const std::optional<StridedCopy> direct = convert_to_strided_copy(op))
    return add_strided_copy(builder, *direct, op);
  float* const row_major = builder.allocate_scratch(op.count);
  add_launches(builder, Relayout{op.count, op.from, {}, op.x, row_major});
  add_launches(builder, Relayout{op.count, {}, op.to, row_major, op.y});
}

template <>
void add_launches(LaunchListBuilder& builder, const SliceScatter& op) {
  const SliceScatterParams args{op, {op.axis.outer, {1, op.axis.length}, op.axis.inner}, FastDivmod{op.step}};
  builder.add_kernel(make_entry<SliceScatterParams, slice_scatter>(), args,
                     make_launch_info("embed", op, args.outputs.count_blocks()));
}

}  // namespace wick::kernels::cuda
