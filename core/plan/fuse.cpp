// Each try_fuse() overload folds one instruction into its neighbours, and returns true if it can then be removed.
#include "wick/core/plan/fuse.h"

#include <algorithm>
#include <ranges>

namespace wick::plan {
namespace {

using namespace kernels;

NormShape get_output_shape(const ConvShape& conv) { return {conv.batch, conv.out_channels, conv.output()}; }
NormShape get_output_shape(const NormShape& norm) { return norm; }

/// Whether the pool's windows tile exactly the tensor that a layer writes; a reshape may lie between them.
bool tiles_output(const PoolShape& pool, const auto& layer) {
  return pool.window.tiles() && get_output_shape(layer) == NormShape{pool.batch, pool.channels, pool.input};
}

/// An ActivationBackward epilogue runs after the activation, so no activation can be fused into a kernel that has one.
bool has_activation_backward(const auto& /*forward*/) { return false; }
bool has_activation_backward(const BinaryElementwise& sum) { return sum.activation_backward != ActivationBackward{}; }

float* const& get_gradient_output(const auto& layer) { return layer.dx; }
float* const& get_gradient_output(const BinaryElementwise& sum) { return sum.y; }

bool has_residual(const Instruction& /*host*/, const ConvForward& /*conv*/) { return false; }
bool has_residual(const Instruction& target, const BatchNorm& norm) { return target[norm.residual] != no_array; }

/// Whether it adds two arrays without broadcasting. Ops have coalesced the dimensions already.
bool is_plain_sum(const BinaryElementwise& sum) {
  constexpr Strides contiguous{.along = {1}};
  return sum.binary_op == BinaryOp::add && sum.shape.rank == 1 && sum.a_strides == contiguous &&
         sum.b_strides == contiguous;
}

/// Calls `rule` with the kernel if it is one of Kinds, and otherwise returns false.
template <class... Kinds>
bool match(Instruction& instruction, const auto& rule) {
  return ((holds<Kinds>(instruction) && rule(std::get<Kinds>(instruction.descriptor))) || ...);
}

class Fuser {
 public:
  explicit Fuser(Graph& graph) : graph_{graph}, uses_{graph} {}

  void run() {
    std::vector<Instruction*> kept;
    for (Instruction& source : graph_.instructions) {
      const auto rule = [&](const auto& kernel) { return try_fuse(source, kernel); };
      if (!match<MaxPool, BinaryElementwise, Activate, ActivateGradient, MaxPoolGradient, ApplyUpdate>(source, rule))
        kept.push_back(&source);
    }
    const auto take = [](Instruction* instruction) -> Instruction&& { return std::move(*instruction); };
    graph_.instructions = {std::from_range, kept | std::views::transform(take)};
  }

 private:
  /// conv or batch norm, pool
  bool try_fuse(const Instruction& source, const MaxPool& pool) {
    return try_fuse_into_producer<ConvForward, BatchNorm>(source[pool.x], [&](Instruction& target, auto& layer) {
      const bool is_unfused = layer.pool == Extent{} && target[layer.argmax_indices] == no_array &&
                              layer.activation == Activation{} && !has_residual(target, layer);
      if (!is_unfused || !tiles_output(pool.shape, layer.shape)) return false;
      layer.pool = pool.shape.window.kernel;
      write(target, layer.y, Access::write, source[pool.y]);
      write(target, layer.argmax_indices, Access::write_if_needed, source[pool.argmax_indices]);
      return true;
    });
  }

  /// batch norm, residual sum; or a convolution's input gradient, its sum with another branch's
  bool try_fuse(const Instruction& source, const BinaryElementwise& sum) {
    if (!is_plain_sum(sum)) return false;
    // Only the later producer can read the other's result.
    ArrayId later = source[sum.a];
    ArrayId earlier = source[sum.b];
    if (uses_.writer[later] < uses_.writer[earlier]) std::swap(later, earlier);
    if (uses_.writer[earlier] == uses_.writer[later]) return false;
    const auto fuse_sum = [&](Instruction& target, const auto& addend_field, const auto& output) {
      if (target[addend_field] != no_array) return false;
      target.link(addend_field, Access::read, earlier);
      write(target, output, Access::write, source[sum.y]);
      return true;
    };
    const auto fuse_residual = [&](Instruction& target, BatchNorm& norm) {
      return target[norm.y] == later && norm.pool == Extent{} && target[norm.argmax_indices] == no_array &&
             norm.activation == Activation{} && fuse_sum(target, norm.residual, norm.y);
    };
    const auto fuse_addend = [&](Instruction& target, ConvInputGradient& conv) {
      return conv.activation_backward == ActivationBackward{} && fuse_sum(target, conv.addend, conv.dx);
    };
    return try_fuse_into_producer<BatchNorm>(later, fuse_residual) ||
           try_fuse_into_producer<ConvInputGradient>(later, fuse_addend);
  }

  /// conv, linear, batch norm or arithmetic, activation
  bool try_fuse(const Instruction& source, const Activate& activate) {
    return try_fuse_into_producer<ConvForward, LinearForward, BatchNorm, BinaryElementwise>(
        source[activate.x], [&](Instruction& target, auto& layer) {
          if (target[layer.y] != source[activate.x] || layer.activation != Activation{} ||
              has_activation_backward(layer))
            return false;
          layer.activation = activate.activation;
          write(target, layer.y, Access::write, source[activate.y]);
          return true;
        });
  }

  /// input gradient or sum of gradients, activation gradient
  bool try_fuse(const Instruction& source, const ActivateGradient& backward) {
    return try_fuse_into_producer<ConvInputGradient, LinearInputGradient, BatchNormGradient, AveragePoolGradient,
                                  BinaryElementwise>(source[backward.dy], [&](Instruction& target, auto& layer) {
      if (target[get_gradient_output(layer)] != source[backward.dy] ||
          layer.activation_backward != ActivationBackward{} ||
          uses_.writer[source[backward.activation_backward.saved]] >= get_index(target))
        return false;
      layer.activation_backward = backward.activation_backward;
      target.link(layer.activation_backward.saved, Access::read, source[backward.activation_backward.saved]);
      write(target, get_gradient_output(layer), Access::write, source[backward.dx]);
      return true;
    });
  }

  /// max-pool gradient, the gradients of the layer before the pool: they visit only the argmax elements
  bool try_fuse(const Instruction& source, const MaxPoolGradient& pool) {
    const ArrayId dx = source[pool.dx];
    const auto for_all_readers = [&](const auto& rule) {
      return std::ranges::all_of(uses_.readers[dx], [&](int reader) {
        Instruction& target = graph_.instructions[reader];
        return match<ConvInputGradient, ConvWeightGradient, BatchNormGradient>(
            target, [&](auto& layer) { return rule(target, layer); });
      });
    };
    const auto is_fusable = [&](Instruction& target, auto& layer) {
      return target[layer.dy.values] == dx && tiles_output(pool.shape, layer.shape);
    };
    if (!is_temporary(dx) || !for_all_readers(is_fusable)) return false;
    return for_all_readers([&](Instruction& target, auto& layer) {
      layer.dy.pool = pool.shape.window.kernel;
      target.link(layer.dy.values, Access::read, source[pool.dy]);
      target.link(layer.dy.argmax_indices, Access::read, source[pool.argmax_indices]);
      return true;
    });
  }

  /// weight gradient, update. The gradient is still written if it is reachable.
  bool try_fuse(const Instruction& source, const ApplyUpdate& apply) {
    const ArrayId gradient = source[apply.gradient];
    if (uses_.writer[gradient] < 0) return false;
    Instruction& target = graph_.instructions[uses_.writer[gradient]];
    if (!is_read_only_by_updates(target) || is_read_by_weight_gradient(source[apply.update.weight])) return false;
    return match<ConvWeightGradient, LinearWeightGradient>(target, [&](auto& layer) {
      Update& update = (target[layer.weight.gradient] == gradient ? layer.weight : layer.bias).update;
      update = apply.update;
      target.link(update.rates, Access::read, source[apply.update.rates]);
      target.link(update.weight, Access::update, source[apply.update.weight]);
      target.link(update.exp_avg, Access::update, source[apply.update.exp_avg]);
      target.link(update.exp_avg_sq, Access::update, source[apply.update.exp_avg_sq]);
      return true;
    });
  }

  /// Calls `rule` with the producer of `array`, if that is one of Kinds and the array is a temporary with one reader.
  template <class... Kinds>
  bool try_fuse_into_producer(ArrayId array, const auto& rule) {
    if (!is_temporary(array) || uses_.readers[array].size() != 1) return false;
    Instruction& target = graph_.instructions[uses_.writer[array]];
    return match<Kinds...>(target, [&](auto& kernel) { return rule(target, kernel); });
  }

  void write(Instruction& target, const auto& pointer, Access access, ArrayId array) {
    target.link(pointer, access, array);
    uses_.writer[array] = get_index(target);
  }

  /// Only such an instruction can be deferred to the end of the step, after the last read of the old weights.
  bool is_read_only_by_updates(const Instruction& target) const {
    return std::ranges::all_of(target.operands, [&](const Operand& operand) {
      const auto& readers = uses_.readers[operand.array];
      return !operand.writes() || readers.empty() ||
             (readers.size() == 1 && holds<ApplyUpdate>(graph_.instructions[readers[0]]));
    });
  }

  /// Weight gradients run concurrently, so none may update what another reads.
  bool is_read_by_weight_gradient(ArrayId array) const {
    return std::ranges::any_of(uses_.readers[array], [&](int reader) {
      return holds<ConvWeightGradient, LinearWeightGradient>(graph_.instructions[reader]);
    });
  }

  bool is_temporary(ArrayId array) const { return graph_.arrays[array].role == Array::Role::temporary; }
  int get_index(const Instruction& instruction) const {
    return static_cast<int>(&instruction - graph_.instructions.data());
  }

  Graph& graph_;
  Uses uses_;
};

}  // namespace

void fuse(Graph& graph) { Fuser{graph}.run(); }

void drop_unneeded_outputs(Graph& graph) {
  const Uses uses{graph};
  for (Instruction& instruction : graph.instructions) {
    std::erase_if(instruction.operands, [&](const Operand& operand) {
      return operand.access == Access::write_if_needed && uses.readers[operand.array].empty() &&
             graph.arrays[operand.array].role == Array::Role::temporary;
    });
  }
}

}  // namespace wick::plan
