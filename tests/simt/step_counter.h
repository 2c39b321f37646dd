#pragma once

#include <memory>
#include <vector>

#include "wick/kernels/backend.h"

namespace wick::simt {

/// A program whose result shows which steps ran: step s adds s + 1 to a sum, through an optimizer's step size.
class StepCounter {
 public:
  StepCounter(kernels::Backend& backend, int max_steps)
      : backend_{backend},
        sum_{upload(std::vector{0.0F})},
        gradient_{upload(std::vector{-1.0F})},
        rates_{upload(make_increasing_rates(max_steps))} {
    const kernels::Update update{.rates = {reinterpret_cast<const kernels::UpdateRates*>(rates_.get()), 1},
                                 .weight = reinterpret_cast<float*>(sum_.get())};
    const kernels::ApplyUpdate add{1, reinterpret_cast<const float*>(gradient_.get()), update};
    program_ = backend.compile({{kernels::Updates{{add}}, "step_counter"}}, {});
  }

  /// The amount that one run of `steps` steps adds.
  static int get_expected_sum(int steps) { return steps * (steps + 1) / 2; }

  void run(int steps, const kernels::Progress& progress = {}) { program_->run(steps, progress); }
  kernels::Program& get_program() const { return *program_; }
  int read_sum() const {
    float sum = 0;
    backend_.download(&sum, sum_.get(), sizeof sum);
    return static_cast<int>(sum);
  }

 private:
  static std::vector<kernels::UpdateRates> make_increasing_rates(int steps) {
    std::vector<kernels::UpdateRates> rates(steps);
    for (int step = 0; step < steps; ++step) rates[step].step_size = static_cast<float>(step + 1);
    return rates;
  }

  template <class T>
  kernels::Buffer upload(const std::vector<T>& values) const {
    kernels::Buffer buffer = backend_.allocate(values.size() * sizeof(T));
    backend_.upload(buffer.get(), values.data(), values.size() * sizeof(T));
    return buffer;
  }

  kernels::Backend& backend_;
  kernels::Buffer sum_;
  kernels::Buffer gradient_;
  kernels::Buffer rates_;
  std::unique_ptr<kernels::Program> program_;
};

}  // namespace wick::simt
