// A GEMM as a separate launch; gemm.h has the thread mapping.
#pragma once

#include <algorithm>
#include <utility>

#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/gemm.h"

namespace wick::kernels::cuda {

template <class Arguments, Tile tile, bool tensor_cores>
WICK_DEVICE void gemm(const Arguments& args, int step) {
  compute_block<tile, tensor_cores>(args, get_block_index(), step);
}

/// Null if `kind` lacks the tile. Tile::tall and Tile::narrow serve small k, where a third block per multiprocessor
/// hides more latency than more registers would.
template <GemmKind kind, class Arguments, int index = 0>
KernelEntry find_gemm_entry(Tile selected_tile, bool tensor_cores) {
  constexpr auto tile = static_cast<Tile>(index);
  if constexpr (index == tile_count) {
    return {};
  } else {
    if constexpr (has_tile(kind, tile)) {
      constexpr int min_blocks = tile == Tile::tall || tile == Tile::narrow ? 3 : 2;
      if (selected_tile == tile) {
        return tensor_cores ? make_entry<Arguments, gemm<Arguments, tile, true>, min_blocks>()
                            : make_entry<Arguments, gemm<Arguments, tile, false>, min_blocks>();
      }
    }
    return find_gemm_entry<kind, Arguments, index + 1>(selected_tile, tensor_cores);
  }
}

/// `info` holds the name, the traffic and the epilogue's shared memory. This adds the grid and the mainloop's.
template <GemmKind kind, class A, class B, class Epilogue>
void add_gemm(LaunchListBuilder& builder, const GemmParams<A, B, Epilogue>& args, LaunchInfo info) {
  const bool tensor_cores = builder.uses_tensor_cores();
  info.kernel = args.tiling.format_name(info.kernel, tensor_cores);
  info.grid = args.tiling.count_blocks();
  info.shared_bytes = std::max(info.shared_bytes, args.get_shared_bytes(tensor_cores));
  builder.add_kernel(find_gemm_entry<kind, GemmParams<A, B, Epilogue>>(args.tiling.tile, tensor_cores), args,
                     std::move(info));
}

/// The same, with the tile from choose_tiling().
template <GemmKind kind, class A, class B, class Epilogue>
void add_gemm(LaunchListBuilder& builder, const A& a, const B& b, const Epilogue& epilogue, GemmSize size,
              LaunchInfo info) {
  const Tiling tiling = choose_tiling(kind, size, builder.get_target(), builder.get_tuning(), builder.get_group_size());
  add_gemm<kind>(builder, GemmParams<A, B, Epilogue>{a, b, epilogue, tiling}, std::move(info));
}

}  // namespace wick::kernels::cuda
