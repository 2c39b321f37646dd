// A trial that has been checked against its data, and is ready to train.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "wick/apps/recipe/model.h"
#include "wick/apps/recipe/study.h"
#include "wick/data/dataset.h"
#include "wick/layers/nn/summary.h"
#include "wick/layers/train/epoch.h"

namespace wick::train {

struct Job {
  recipe::Recipe recipe;
  std::vector<recipe::TrialSetting> settings;  ///< the keys that its trial overrides
  data::Dataset data;
  recipe::Task task;
  std::vector<float> class_weights;        ///< one for each class, or none
  std::vector<std::string> data_warnings;  ///< listed while `data` is on the host, so they outlive a failed device
  ModelSummary model;                      ///< for one batch

  int count_batches() const { return kernels::ceil_div(data.train.size(), task.batch[0]); }

  /// The recipe's options for epoch 0, with the class weights on `device`.
  EpochOptions make_epoch_options(Device device, std::int64_t seed) const;

  /// The device memory of one run in training.
  std::int64_t estimate_memory_bytes() const;
  /// The device memory of one run in evaluation, whose batches may be much larger.
  std::int64_t estimate_evaluation_bytes() const;
  /// The multiply-adds of one run, for ordering jobs.
  double estimate_work() const;
  /// Equal for jobs whose models have the same layers and sizes.
  std::string get_architecture_key() const;
  /// Whether both jobs have equal step counts and tensor shapes, so that their runs can share launches.
  bool has_shapes_of(const Job& other) const;
  /// The labels of the training classes.
  std::vector<std::string> get_classes() const;
};

/// Reads each trial's data. Throws InputError if a key does not fit it.
std::vector<Job> load_jobs(std::vector<recipe::Trial> trials);

/// Fills in each job's `model`. Throws InputError if one does not fit its data, or the memory of `device`.
void check_models(std::vector<Job>& jobs, Device device);

}  // namespace wick::train
