#include "wick/apps/train/job.h"

#include <algorithm>
#include <cmath>
#include <format>
#include <map>
#include <tuple>

#include "wick/apps/train/data_summary.h"
#include "wick/apps/train/datasets.h"
#include "wick/core/require.h"
#include "wick/layers/train/replay.h"

namespace wick::train {
namespace {

// A model is built on the host before it moves to its device, so it has to fit both.
recipe::MemoryLimit get_memory_limit(Device device) {
  const auto host = static_cast<double>(Device::cpu().backend().capacity());
  const auto own = static_cast<double>(device.backend().capacity());
  return own < host ? recipe::MemoryLimit{own, to_string(device)} : recipe::MemoryLimit{host, "this machine"};
}

ModelSummary check_model(const Job& job, const recipe::MemoryLimit& limit) {
  const nn::Sequential model = build_model(job.recipe, job.task, limit);
  try {
    return summarize(model, data::get_input_shape(job.task.batch));
  } catch (const InputError& error) {
    reject("{}: {}\nUse a smaller batch_size.", job.recipe.layers.front().location, error.what());
  }
}

void check_keys(const recipe::Recipe& recipe, const data::Dataset& data) {
  const int side = std::min(data.train.images.size(2), data.train.images.size(3));
  require(recipe.augment == data::Augmentation{} || data::get_input_shape(data.train.images.shape()).rank() == 4,
          "{}: augment moves images, but {} has rows of features.\nRemove it.", recipe.get_location("augment"),
          data.name);
  require(recipe.augment.shift < side, "{}: a shift of {} would move images of {} out of the frame.\nUse at most {}.",
          recipe.get_location("augment"), recipe.augment.shift, data.name, side - 1);
  require(!recipe.patience || data.validation.size() > 0,
          "{}: patience needs a validation split, since the test split must not decide when to stop.\n"
          "Add validation = 0.1.",
          recipe.get_location("patience"));
  require(recipe.class_weights.empty() || std::ssize(recipe.class_weights) == data.train.classes,
          "{}: class_weights has {} numbers, but {} has {} classes.\nGive one for each, in ascending order of label.",
          recipe.get_location("class_weights"), recipe.class_weights.size(), data.name, data.train.classes);
}

// Balanced weights are scikit-learn's: each class has the same total, and the samples' mean is 1.
std::vector<float> make_class_weights(const recipe::Recipe& recipe, const data::Split& train) {
  std::vector<double> weights = recipe.class_weights;
  if (recipe.balance_classes) {
    const std::vector<int> counts = train.class_counts();
    weights.assign(counts.begin(), counts.end());
    for (double& weight : weights) weight = train.size() / (train.classes * weight);
  }
  return {weights.begin(), weights.end()};
}

}  // namespace

EpochOptions Job::make_epoch_options(Device device, std::int64_t seed) const {
  const data::BatchOptions batches{
      .size = task.batch[0], .shuffle = recipe.shuffle, .seed = seed, .augment = recipe.augment};
  EpochOptions options{batches, {.label_smoothing = recipe.label_smoothing}, recipe.clip_norm};
  if (recipe.balance_classes || !recipe.class_weights.empty()) {
    std::vector<float> weights = class_weights;
    weights.resize(model.output[1], 1);  // The weights of spare outputs affect only label smoothing.
    options.loss.class_weights = Tensor::from(weights, {model.output[1]}).to(device);
  }
  return options;
}

std::int64_t Job::estimate_memory_bytes() const {
  const double activations = static_cast<double>(model.activation_bytes) / sizeof(float);
  return std::llround(estimate_training_bytes(recipe, static_cast<double>(model.parameters), activations));
}

std::int64_t Job::estimate_evaluation_bytes() const {
  const int batch_size =
      std::min(choose_evaluation_batch_size(data.train), std::max(data.validation.size(), data.test.size()));
  return std::llround(estimate_training_bytes(recipe, static_cast<double>(model.parameters), 0)) +
         model.activation_bytes / task.batch[0] * batch_size;
}

double Job::estimate_work() const {
  // A step costs one forward and two backward GEMMs, plus about `update` multiply-adds per parameter.
  const double update = recipe.optimizer == recipe::OptimizerKind::sgd ? 8 : 24;
  const double step = 3 * static_cast<double>(model.multiply_adds) + update * static_cast<double>(model.parameters);
  const double test = static_cast<double>(model.multiply_adds) * (data.validation.size() + data.test.size());
  return recipe.epochs * (step * data.train.size() + test) / task.batch[0];
}

std::string Job::get_architecture_key() const {
  return std::format("{} {} {}", task.batch.with(0, 1), task.classes, recipe::format_layers(recipe.layers));
}

bool Job::has_shapes_of(const Job& other) const {
  const auto get_sizes = [](const Job& job) {
    return std::tuple{job.task.batch,       job.data.train.size(), job.data.validation.size(),
                      job.data.test.size(), job.recipe.precision,  job.recipe.clip_norm.has_value()};
  };
  const auto get_layer_sizes = [](const LayerSummary& layer) { return std::tie(layer.output, layer.parameters); };
  return get_sizes(*this) == get_sizes(other) &&
         std::ranges::equal(model.layers, other.model.layers, {}, get_layer_sizes, get_layer_sizes);
}

std::vector<std::string> Job::get_classes() const {
  return {data.classes.begin(), data.classes.begin() + task.classes};
}

std::vector<Job> load_jobs(std::vector<recipe::Trial> trials) {
  DatasetCache datasets;
  std::vector<Job> jobs;
  for (recipe::Trial& trial : trials) {
    data::Dataset data = datasets.get(trial.recipe);
    check_keys(trial.recipe, data);
    data::record_table_schema(data.schema.table, trial.recipe.loading);
    std::vector<float> weights = make_class_weights(trial.recipe, data.train);
    const Shape batch = data.train.images.shape().with(0, std::min(trial.recipe.batch_size, data.train.size()));
    recipe::Task task{data.name, batch, data.train.classes};
    std::vector<std::string> warnings = list_data_warnings(data);
    jobs.push_back({std::move(trial.recipe), std::move(trial.settings), std::move(data), std::move(task),
                    std::move(weights), std::move(warnings)});
  }
  return jobs;
}

void check_models(std::vector<Job>& jobs, Device device) {
  const recipe::MemoryLimit limit = get_memory_limit(device);
  // Cached, since building a model initializes all its weights, and many trials share an architecture.
  std::map<std::string, ModelSummary> checked;
  for (Job& job : jobs) {
    const std::string key = std::format("{} {} {}", job.task.batch[0], estimate_training_bytes(job.recipe, 1, 0),
                                        job.get_architecture_key());
    try {
      if (!checked.contains(key)) checked[key] = check_model(job, limit);
    } catch (const InputError& error) {
      if (jobs.size() == 1) throw;
      reject("{}\nThis is in the trial \"{}\".", error.what(), job.recipe.name);
    }
    job.model = checked[key];
  }
}

}  // namespace wick::train
