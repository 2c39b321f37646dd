#include "wick/bench/tuner/table.h"

#include <cctype>
#include <format>

#include "wick/kernels/cuda/tiling.h"

namespace wick::bench {
namespace {

std::string format_precision(const kernels::cuda::PrecisionTuning& table) {
  using namespace kernels::cuda;
  constexpr std::array<const char*, gemm_kind_count> kind_names{"linear_forward",         "linear_input_gradient",
                                                                "linear_weight_gradient", "conv_forward",
                                                                "conv_input_gradient",    "conv_weight_gradient"};
  std::string text = "{.tile_costs = {{\n";
  for (int kind = 0; kind < gemm_kind_count; ++kind) {
    text += std::format("  // {}\n  {{{{", kind_names.at(kind));
    for (int tile = 0; tile < tile_count; ++tile) {
      const auto [fixed, per_k, per_wave, per_wave_k] = table.tile_costs.at(kind).at(tile);
      text += has_tile(static_cast<GemmKind>(kind), static_cast<Tile>(tile))
                  ? std::format("{{{:.0f}, {:.1f}, {:.0f}, {:.1f}}}", fixed, per_k, per_wave, per_wave_k)
                  : "{}";
      text += tile + 1 == tile_count ? "}},\n" : (tile % 3 == 2 ? ",\n    " : ", ");
    }
  }
  text += std::format("  }}}},\n  .early_launch = {},\n  .split_k_blocks = {},\n  .min_split_k = {},\n",
                      table.early_launch, table.split_k_blocks, table.min_split_k);
  // A threshold equals one shape's multiply-add count, so it must not be rounded up.
  for (const auto& [name, threshold] : {std::pair{"cublas", table.cublas}, {"cudnn", table.cudnn}})
    text += std::format("  .{} = {{{}, {:.0f}}},\n", name, threshold.min_width, threshold.min_multiply_adds);
  return text + std::format("  .cudnn_forward_algorithm = {}}}", table.cudnn_forward_algorithm);
}

}  // namespace

std::string get_table_file_name(const kernels::cuda::Tuning& tuning) {
  std::string name;
  for (const unsigned char letter : tuning.gpu_name)
    name += std::isalnum(letter) != 0 ? static_cast<char>(std::tolower(letter)) : '-';
  return name + ".inc";
}

std::string format_table(const kernels::cuda::Tuning& tuning) {
  return std::format(
      "// Written by `wick-bench --tune`. kernels/cuda/tuning.h explains the fields.\n// clang-format off\n"
      "{{.gpu_name = {:?},\n .fp32 = {},\n .tf32 = {}}},\n",
      tuning.gpu_name, format_precision(tuning.fp32), format_precision(tuning.tf32));
}

}  // namespace wick::bench
