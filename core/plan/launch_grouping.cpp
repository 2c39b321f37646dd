#include "wick/core/plan/launch_grouping.h"

#include <algorithm>
#include <set>
#include <type_traits>

namespace wick::plan {
namespace {

using namespace kernels;

class LaunchGrouper {
 public:
  LaunchGrouper(const Graph& graph, bool grouped)
      : instructions_{graph.instructions}, uses_{graph}, grouped_{grouped}, is_grouped_(instructions_.size()) {}

  std::vector<Group> run() && {
    Group weight_gradients;
    Group updates;
    for (int i = 0; i < std::ssize(instructions_); ++i) {
      if (is_grouped_[i]) continue;
      if (holds<ApplyUpdate>(instructions_[i])) {
        updates.push_back(instructions_[i]);
      } else if (holds<ConvWeightGradient, LinearWeightGradient>(instructions_[i]) && is_deferrable(instructions_[i])) {
        weight_gradients.push_back(instructions_[i]);
      } else {
        groups_.push_back({instructions_[i]});
        if (grouped_) {
          append_loss(i, groups_.back());
          append_batch_norm(i, groups_.back());
        }
      }
    }
    if (grouped_ && !weight_gradients.empty()) move_independent_updates(updates, weight_gradients);
    append(std::move(weight_gradients));
    append(std::move(updates));
    return std::move(groups_);
  }

 private:
  bool is_deferrable(const Instruction& instruction) const {
    return std::ranges::all_of(instruction.operands, [&](const Operand& operand) {
      const auto& readers = uses_.readers[operand.array];
      return !operand.writes() ||
             std::ranges::all_of(readers, [&](int reader) { return holds<ApplyUpdate>(instructions_[reader]); });
    });
  }

  /// If instruction `first` computes at most max_classes logits, hoists their loss and its input gradient into `group`.
  void append_loss(int first, Group& group) {
    const auto* logits = std::get_if<LinearForward>(&instructions_[first].descriptor);
    if (logits == nullptr || logits->shape.out > FusedLinearCrossEntropy::max_classes ||
        logits->activation != Activation{})
      return;

    const Instruction* loss =
        claim_reader<CrossEntropy>(instructions_[first][logits->y], first,
                                   [&](auto&, auto& descriptor) { return descriptor.classes == logits->shape.out; });
    if (loss == nullptr) return;
    group.push_back(*loss);

    const ArrayId gradient = (*loss)[std::get<CrossEntropy>(loss->descriptor).gradient];
    if (gradient == no_array) return;
    const Instruction* back = claim_reader<LinearInputGradient>(gradient, first, [&](auto& reader, auto& descriptor) {
      return descriptor.shape == logits->shape && reader[descriptor.dy] == gradient &&
             reader[descriptor.weight] == instructions_[first][logits->weight];
    });
    if (back != nullptr) group.push_back(*back);
  }

  /// If instruction `first` is a convolution pass, hoists the batch norm that reduces over its result into `group`.
  void append_batch_norm(int first, Group& group) {
    const Instruction& producer = instructions_[first];
    const Instruction* norm = nullptr;
    if (const auto* conv = std::get_if<ConvForward>(&producer.descriptor)) {
      norm = claim_reader<BatchNorm>(producer[conv->y], first, [&](auto& reader, auto& descriptor) {
        return descriptor.training && reader[descriptor.x] == producer[conv->y] &&
               descriptor.shape.channels == conv->shape.out_channels;
      });
    } else if (const auto* back = std::get_if<ConvInputGradient>(&producer.descriptor)) {
      norm = claim_reader<BatchNormGradient>(producer[back->dx], first, [&](auto& reader, auto& descriptor) {
        return reader[descriptor.dy.values] == producer[back->dx] && reader[descriptor.x] != producer[back->dx] &&
               descriptor.shape.channels == back->shape.in_channels;
      });
    }
    if (norm != nullptr) group.push_back(*norm);
  }

  /// An update that shares no array with the weight gradients, such as a batch norm's, needs no launch after theirs.
  static void move_independent_updates(Group& updates, Group& weight_gradients) {
    std::set<ArrayId> used;
    std::set<ArrayId> written;
    for (const Instruction& instruction : weight_gradients) {
      for (const Operand& operand : instruction.operands) {
        used.insert(operand.array);
        if (operand.access != Access::read) written.insert(operand.array);
      }
    }
    std::erase_if(updates, [&](const Instruction& update) {
      const bool independent = std::ranges::none_of(update.operands, [&](const Operand& operand) {
        return (operand.access == Access::read ? written : used).contains(operand.array);
      });
      if (independent) weight_gradients.push_back(update);
      return independent;
    });
  }

  /// A reader of `array` that is a Kind, satisfies `predicate`, and has its other inputs before instruction `position`.
  template <class Kind>
  const Instruction* claim_reader(ArrayId array, int position, const auto& predicate) {
    for (const int index : uses_.readers[array]) {
      const Instruction& reader = instructions_[index];
      const bool ready = std::ranges::all_of(reader.operands, [&](const Operand& operand) {
        return operand.writes() || operand.array == array || uses_.writer[operand.array] < position;
      });
      if (ready && !is_grouped_[index] && holds<Kind>(reader) && predicate(reader, std::get<Kind>(reader.descriptor))) {
        is_grouped_[index] = true;
        return &reader;
      }
    }
    return nullptr;
  }

  void append(Group independent) {
    if (independent.empty()) return;
    if (grouped_) return groups_.push_back(std::move(independent));
    for (Instruction& instruction : independent) groups_.push_back({std::move(instruction)});
  }

  const PooledVector<Instruction>& instructions_;
  Uses uses_;
  bool grouped_;
  std::vector<bool> is_grouped_;
  std::vector<Group> groups_;
};

template <class Kind>
std::vector<Kind> filter_descriptors(const Group& group) {
  std::vector<Kind> kernels;
  for (const Instruction& instruction : group) {
    if (holds<Kind>(instruction)) kernels.push_back(std::get<Kind>(instruction.descriptor));
  }
  return kernels;
}

LaunchDescriptor to_descriptor(const Group& group) {
  if (holds<LinearForward>(group[0]) && group.size() > 1) {
    FusedLinearCrossEntropy fused{std::get<LinearForward>(group[0].descriptor),
                                  std::get<CrossEntropy>(group[1].descriptor)};
    if (group.size() > 2) fused.back = std::get<LinearInputGradient>(group[2].descriptor);
    return fused;
  }
  if (holds<ConvForward>(group[0]) && group.size() > 1) {
    return ConvBatchNorm{std::get<ConvForward>(group[0].descriptor), std::get<BatchNorm>(group[1].descriptor)};
  }
  if (holds<ConvInputGradient>(group[0]) && group.size() > 1) {
    return ConvBatchNormGradient{std::get<ConvInputGradient>(group[0].descriptor),
                                 std::get<BatchNormGradient>(group[1].descriptor)};
  }
  return std::visit(
      [&]<class Kind>(const Kind& descriptor) -> LaunchDescriptor {
        if constexpr (std::is_same_v<Kind, ApplyUpdate>) {
          return Updates{filter_descriptors<ApplyUpdate>(group)};
        } else if constexpr (std::is_same_v<Kind, ConvWeightGradient> || std::is_same_v<Kind, LinearWeightGradient>) {
          return WeightGradients{filter_descriptors<ConvWeightGradient>(group),
                                 filter_descriptors<LinearWeightGradient>(group),
                                 filter_descriptors<ApplyUpdate>(group)};
        } else {
          return descriptor;
        }
      },
      group[0].descriptor);
}

}  // namespace

std::vector<Group> group_into_launches(const Graph& graph, bool grouped) { return LaunchGrouper{graph, grouped}.run(); }

Launch to_launch(const Group& group) {
  std::string label;
  for (auto instruction = group.begin(); instruction != group.end(); ++instruction) {
    const auto same = [&](const Instruction& other) { return other.label == instruction->label; };
    if (instruction->label.empty() || std::any_of(group.begin(), instruction, same)) continue;
    label += (label.empty() ? "" : ", ") + instruction->label;
  }
  return {to_descriptor(group), std::move(label)};
}

}  // namespace wick::plan
