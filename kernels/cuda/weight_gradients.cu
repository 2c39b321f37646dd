// A step's weight and bias gradients (wgrad) as a grouped launch, since at a small batch none fills the GPU alone.
// Those that do not depend on the end of the backward pass get a separate launch, on a parallel graph branch.
//
// A block that covers all of k applies the optimizer step in its epilogue. GEMMs with large k and few outputs, typical
// of convolutions, use split-K; the split-K reduction is a second launch (split_k_reduction.cu), in a fixed order.
#include <cstdint>
#include <utility>

#include "wick/kernels/cuda/argmax_wgrad.h"
#include "wick/kernels/cuda/column_sums.h"
#include "wick/kernels/cuda/depthwise.h"
#include "wick/kernels/cuda/entry.h"
#include "wick/kernels/cuda/gemm.h"
#include "wick/kernels/cuda/grouped_launch.h"
#include "wick/kernels/cuda/split_k_reduction.h"

namespace wick::kernels::cuda {
namespace {

using LinearWgrad = GemmParams<Transposed<Matrix>, Transposed<Matrix>, WeightGradientEpilogue>;
using ConvWgrad = GemmParams<Transposed<Matrix>, Transposed<FpropInputIterator>, WeightGradientEpilogue>;

struct Problem {
  enum class Kind : std::uint8_t { bias, linear, conv, argmax_conv };

  Kind kind;
  union Arguments {
    ColumnSums bias{};
    LinearWgrad linear;
    ConvWgrad conv;
    ArgmaxWgrad argmax_conv;
  } arguments;
};

template <GemmKind kind, bool tensor_cores, int index = 0, class Arguments>
WICK_DEVICE void dispatch_tile(const Arguments& args, int block, int step) {
  constexpr auto tile = static_cast<Tile>(index);
  if constexpr (has_tile(kind, tile)) {
    if (args.tiling.tile == tile) return compute_block<tile, tensor_cores>(args, block, step);
  }
  if constexpr (index + 1 < tile_count) dispatch_tile<kind, tensor_cores, index + 1>(args, block, step);
}

template <bool tensor_cores>
WICK_DEVICE void weight_gradients(const GroupedParams<Problem>& group, int step) {
  const auto [problem, block] = group.find_assignment();
  switch (problem.kind) {
    case Problem::Kind::bias:
      return compute_block(problem.arguments.bias, block, step);
    case Problem::Kind::linear:
      return dispatch_tile<GemmKind::linear_weight_gradient, tensor_cores>(problem.arguments.linear, block, step);
    case Problem::Kind::conv:
      return dispatch_tile<GemmKind::conv_weight_gradient, tensor_cores>(problem.arguments.conv, block, step);
    case Problem::Kind::argmax_conv:
      return compute_block(problem.arguments.argmax_conv, block, step);
  }
}

class WeightGradientPlanner {
 public:
  WeightGradientPlanner(LaunchListBuilder& builder, const std::vector<ApplyUpdate>& updates)
      : builder_{builder}, pending_reductions_{list_unsplit_gradients(updates)} {}

  void plan(const ConvWeightGradient& op) {
    const ConvShape& shape = op.shape;
    if (op.weight.is_needed()) plan_conv_weight(op);
    // The bias gradient does not depend on the argmax, so it sums the pooled gradient directly.
    plan_bias(op.dy.values, shape.batch * shape.pooled(op.dy.pool).area(), shape.out_channels, op.bias);
  }

  void plan(const LinearWeightGradient& op) {
    const auto [batch, in, out] = op.shape;
    if (op.weight.is_needed()) {
      LaunchInfo info;
      info.add("linear_weight_gradient", static_cast<std::size_t>(batch) * (in + out));
      const LinearWgrad args = plan_gemm(GemmKind::linear_weight_gradient, Transposed<Matrix>{{op.x, batch, in}},
                                         Transposed<Matrix>{{op.dy, batch, out}}, op.weight, {in, out, batch}, info);
      problems_.push_back({{Problem::Kind::linear, {.linear = args}},
                           std::move(info),
                           list_accesses({op.x, op.dy}, args.epilogue.sink)});
    }
    plan_bias(op.dy, batch, out, op.bias);
  }

  void add_planned_launches() {
    std::vector<GroupedProblem<Problem>> early;
    std::vector<GroupedProblem<Problem>> late;
    int early_blocks = 0;
    for (const GroupedProblem<Problem>& entry : problems_) {
      const bool is_early = builder_.can_overlap_previous_launch(entry.accesses);
      (is_early ? early : late).push_back(entry);
      early_blocks += is_early ? entry.info.grid : 0;
    }
    if (early_blocks < builder_.get_sm_count()) {  // Too few to amortize another launch.
      add_problems(problems_);
    } else {
      add_problems(early);
      add_problems(late);
    }
    add_split_k_reduction(builder_, pending_reductions_);
  }

 private:
  void add_problems(const std::vector<GroupedProblem<Problem>>& problems) {
    const bool tensor_cores = builder_.uses_tensor_cores();
    add_grouped_launches(builder_,
                         tensor_cores ? make_entry<GroupedParams<Problem>, weight_gradients<true>, 2>()
                                      : make_entry<GroupedParams<Problem>, weight_gradients<false>, 2>(),
                         tensor_cores ? "weight_gradients tf32" : "weight_gradients fp32", problems);
  }

  /// Returns `sink` or, with split-K, a scratch buffer for the partial sums whose reduction into `sink` it queues.
  GradientSink select_sink(const GradientSink& sink, int count, int split_k_count, LaunchInfo& info) {
    const std::size_t floats = static_cast<std::size_t>(split_k_count) * count;
    const GradientSink selected =
        split_k_count == 1 ? sink : GradientSink{.gradient = builder_.allocate_scratch(floats)};
    if (split_k_count > 1) pending_reductions_.push_back({selected.gradient, split_k_count, count, sink});
    selected.count_traffic(info, floats);
    return selected;
  }

  template <class A, class B>
  GemmParams<A, B, WeightGradientEpilogue> plan_gemm(GemmKind kind, const A& a, const B& b, const GradientSink& sink,
                                                     GemmSize size, LaunchInfo& info) {
    const Tiling tiling = choose_tiling(kind, size, builder_.get_target(), builder_.get_tuning());
    const GemmParams<A, B, WeightGradientEpilogue> args{
        a, b, {select_sink(sink, size.groups * size.m * size.n, tiling.split_k_count, info)}, tiling};
    info.grid = tiling.count_blocks();
    info.shared_bytes = args.get_shared_bytes(builder_.uses_tensor_cores());
    return args;
  }

  void plan_conv_weight(const ConvWeightGradient& op) {
    const ConvShape& shape = op.shape;
    if (is_depthwise(shape)) return pending_reductions_.push_back(add_depthwise(builder_, op));
    if (op.dy.pool.area() > 1 && try_plan_argmax_wgrad(op)) return;
    const GemmSize size{.m = shape.out_channels / shape.groups,
                        .n = shape.patch(),
                        .k = shape.batch * shape.output().area(),
                        .groups = shape.groups};
    LaunchInfo info;
    info.add("conv_weight_gradient", shape.count_inputs() + shape.count_outputs());
    const Transposed<Matrix> dy{{unpool_gradient(builder_, shape, op.dy), size.k, size.m, shape.out_channels}};
    const ConvWgrad args = plan_gemm(GemmKind::conv_weight_gradient, dy,
                                     Transposed<FpropInputIterator>{{op.x, shape, {}}}, op.weight, size, info);
    problems_.push_back(
        {{Problem::Kind::conv, {.conv = args}}, std::move(info), list_accesses({op.x, dy.data}, args.epilogue.sink)});
  }

  bool try_plan_argmax_wgrad(const ConvWeightGradient& op) {
    std::optional<ArgmaxWgrad> problem = plan_argmax_wgrad(op, builder_.get_target());
    if (!problem) return false;
    LaunchInfo info{.grid = problem->count_blocks(), .shared_bytes = problem->get_shared_bytes()};
    info.add("max_pool_gradient").add("conv_weight_gradient", op.shape.count_inputs() + op.dy.count_words(op.shape));
    problem->sink = select_sink(op.weight, op.shape.out_channels * op.shape.patch(), problem->count_splits(), info);
    problems_.push_back({{Problem::Kind::argmax_conv, {.argmax_conv = *problem}},
                         std::move(info),
                         list_accesses({op.x, op.dy.values, op.dy.argmax_indices}, problem->sink)});
    return true;
  }

  void plan_bias(const float* dy, int rows, int columns, const GradientSink& sink) {
    if (!sink.is_needed()) return;
    ColumnSums problem = plan_column_sums(dy, rows, columns, sink, builder_.get_sm_count());
    LaunchInfo info{.grid = problem.count_blocks(), .shared_bytes = problem.get_shared_bytes()};
    info.add("bias_gradient");
    problem.sink = select_sink(sink, columns, problem.count_splits(), info);
    problems_.push_back({{Problem::Kind::bias, {.bias = problem}}, std::move(info), list_accesses({dy}, problem.sink)});
  }

  LaunchListBuilder& builder_;
  std::vector<GroupedProblem<Problem>> problems_;
  std::vector<SplitKGradient> pending_reductions_;
};

}  // namespace

template <>
void add_launches(LaunchListBuilder& builder, const WeightGradients& op) {
  WeightGradientPlanner planner{builder, op.updates};
  // Blocks are scheduled in order, so the slowest problems, convolutions, go first.
  for (const ConvWeightGradient& conv : op.convs) planner.plan(conv);
  for (const LinearWeightGradient& linear : op.linears) planner.plan(linear);
  planner.add_planned_launches();
}

}  // namespace wick::kernels::cuda
