#include <algorithm>
#include <cmath>
#include <exception>
#include <format>
#include <nlohmann/json.hpp>

#include "wick/apps/cli/device.h"
#include "wick/apps/cli/inputs.h"
#include "wick/apps/cli/predictions.h"
#include "wick/apps/cli/result_file.h"
#include "wick/apps/cli/saved_run.h"
#include "wick/apps/plot/charts.h"
#include "wick/apps/report/csv.h"
#include "wick/apps/report/page.h"
#include "wick/apps/report/samples.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/json.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/data/dataset.h"
#include "wick/data/file.h"
#include "wick/data/parallel.h"
#include "wick/data/rearrange.h"
#include "wick/data/stream.h"
#include "wick/data/strings.h"
#include "wick/layers/nn/summary.h"
#include "wick/layers/saved_model.h"

namespace wick::cli {
namespace {

class Predictor {
 public:
  Predictor(const Arguments& arguments, const Hardware& hardware, terminal::Console& console)
      : classifier_{load_model(find_model(arguments.subject))},
        hardware_{hardware},
        console_{console},
        options_{.raw = arguments.raw},
        tile_limit_{arguments.show.empty() ? 0 : max_tiles},
        predictions_{.classes = classifier_.classes, .class_names = classifier_.class_names} {
    const data::TableSchema& table = classifier_.schema.table;
    if (table.find_id_column() < 0) return;
    std::string label_name = "Label";
    for (const int label : table.find_columns(data::ColumnRole::label))
      if (!table.columns[label].name.empty()) label_name = table.columns[label].name;
    predictions_.id_header = report::format_csv_field(table.columns[table.find_id_column()].name) + ',' +
                             report::format_csv_field(label_name);
  }

  void add_images(std::span<const Input> inputs, ErrorCollector& input_errors) {
    select_device(std::ssize(inputs));
    // Each thread decodes one full-size image at a time; preprocessed images go to the model in bounded batches.
    const auto max_batch_size =
        static_cast<std::size_t>(std::clamp<std::int64_t>((1 << 24) / classifier_.input.count(), 1, 4096));
    for (std::vector<data::PreprocessedImage> seen; !inputs.empty(); inputs = inputs.subspan(seen.size())) {
      seen.resize(std::min(max_batch_size, inputs.size()));
      std::vector<std::exception_ptr> errors(seen.size());
      data::for_each_index(seen.size(), [&](std::size_t i) {
        try {
          seen[i] = classifier_.see(inputs[i].file, options_);
        } catch (const InputError&) {
          errors[i] = std::current_exception();
        }
      });
      for (const std::exception_ptr& error : errors) {
        if (error) input_errors.run_and_catch([&] { std::rethrow_exception(error); });
      }
      if (input_errors.has_errors()) continue;
      const Tensor probabilities = classifier_.probabilities(seen);
      for (std::size_t i = 0; i < seen.size(); ++i) {
        add({inputs[i].file, 0, seen[i].blank, seen[i].is_extracted}, probabilities, i);
        if (std::ssize(grid_.tiles) < tile_limit_) add_tile(seen[i].image);
      }
    }
  }

  void add_rows(const std::filesystem::path& file) {
    const data::Samples content = data::load_unlabelled(file, classifier_.schema);
    for (const std::string& warning : content.warnings) console_.warn(warning);
    const Tensor& samples = content.images;
    const int count = samples.size(0);
    select_device(count);
    const Tensor probabilities = classifier_.probabilities(samples);
    for (int i = 0; i < count; ++i) {
      add({file, i + 1}, probabilities, i);
      if (!content.ids.empty()) predictions_.results.back().id = content.ids[i];
    }

    const int shown = std::min(count, tile_limit_ - static_cast<int>(grid_.tiles.size()));
    if (shown > 0) add_tiles(classifier_.transpose ? data::transpose_images(samples) : samples, shown);
  }

  const ModelInfo& model() const { return classifier_; }
  const Predictions& predictions() const { return predictions_; }

  /// Saves a single image at its exact size, and anything else as a grid with the predictions.
  void save_inputs(const std::filesystem::path& file) {
    const std::vector<Prediction>& results = predictions_.results;
    if (results.size() == 1 && results.front().row == 0) {
      const data::Image image = convert_channels(last_shown_, 3);
      data::write_file(file, plot::encode_png({image.size.width, image.size.height, image.pixels}));
      return;
    }
    grid_.heading = {"Preprocessed inputs", results.size() > grid_.tiles.size()
                                                ? std::format("The first {} of {}", grid_.tiles.size(),
                                                              terminal::format_count(std::ssize(results)))
                                                : ""};
    grid_.classes = predictions_.classes;
    std::ranges::copy(predictions_.class_names, grid_.classes.begin());
    for (std::size_t i = 0; i < grid_.tiles.size(); ++i) {
      grid_.tiles[i].prediction = results[i].get_top_class();
      grid_.tiles[i].annotation = std::filesystem::path{results[i].format_input()}.filename();
    }
    report::write_chart(file, draw(grid_), console_);
  }

 private:
  static constexpr int max_tiles = 64;

  /// Called before `count` more samples. Auto stays on the CPU until the total work outweighs GPU initialization.
  void select_device(std::int64_t count) {
    constexpr double gpu_threshold = 1e11;  // multiply-adds: about a second on a few cores
    if (is_device_selected_) return;
    const bool first = sample_count_ == 0;
    sample_count_ += count;
    const Shape& input = classifier_.input;
    const auto work = [&] {
      const ModelSummary one = summarize(classifier_.model, data::get_input_shape({1, input[0], input[1], input[2]}));
      return static_cast<double>(one.multiply_adds) * static_cast<double>(sample_count_);
    };
    is_device_selected_ = hardware_.device || work() > gpu_threshold;
    if (!is_device_selected_) {
      if (first) console_.print("Device: cpu, since this job is too small to justify initializing a GPU");
      return;
    }
    const auto [device, description] = start_device(hardware_);
    console_.print(description);
    classifier_.model.to(classifier_.device = device);
  }

  void add(Prediction prediction, const Tensor& probabilities, std::size_t index) {
    std::vector<std::string>& labels = predictions_.classes;
    while (std::ssize(labels) < probabilities.size(1))
      labels.push_back(classifier_.get_label(static_cast<int>(labels.size())));
    const auto row = probabilities.view().subspan(index * labels.size(), labels.size());
    require(std::isfinite(row.front()),
            "{} has values so large that the model's output overflows.\nScale them as the training data was.",
            prediction.format_input());
    prediction.probabilities = {row.begin(), row.end()};
    predictions_.results.push_back(std::move(prediction));
  }

  /// Features are drawn normalized, so that they share a scale. Pixels are drawn unnormalized.
  void add_tiles(const Tensor& samples, int shown) {
    data::Split split{samples, Tensor::from(std::vector<std::int32_t>(samples.size(0)), {samples.size(0)})};
    if (grid_.is_drawn_as_bars()) {
      split.normalization = classifier_.normalization;
      grid_.notes = {"Each bar is a feature, after any normalization."};
      grid_.feature_names = report::list_bar_names(classifier_.schema.table);
    }
    const std::vector<float> values = split.batches({.size = shown})[0].images.to_vector();
    const auto length = std::ssize(values) / shown;
    for (auto first = values.begin(); first != values.end(); first += length)
      grid_.tiles.push_back({{first, first + length}});
  }

  void add_tile(const data::Image& image) {
    std::vector<std::uint8_t> planes(image.pixels.size());
    write_planes(image, planes);
    std::vector<float>& values = grid_.tiles.emplace_back().values;
    for (const int byte : planes) values.push_back(static_cast<float>(byte) / 255);
    last_shown_ = image;
  }

  Classifier classifier_;
  Hardware hardware_;
  terminal::Console& console_;
  PreprocessOptions options_;
  int tile_limit_;
  Predictions predictions_;
  plot::ImageGrid grid_{
      .channels = classifier_.input[0], .height = classifier_.input[1], .width = classifier_.input[2]};
  data::Image last_shown_;
  std::int64_t sample_count_ = 0;
  bool is_device_selected_ = false;
};

void warn_of_blank_images(const std::vector<Prediction>& results, terminal::Console& console) {
  constexpr int max_named = 10;
  int blank_count = 0;
  for (const Prediction& prediction : results) {
    if (prediction.blank && ++blank_count <= max_named)
      console.warn(prediction.file + " looks blank, so its prediction is meaningless.");
  }
  if (blank_count > max_named) console.warn(std::format("{} more images look blank.", blank_count - max_named));
}

void log_extracted_images(const std::vector<Prediction>& results, terminal::Console& console) {
  std::vector<std::string> files;
  for (const Prediction& prediction : results) {
    if (prediction.is_extracted) files.push_back(prediction.file);
  }
  if (!files.empty())
    console.print(std::format("Extracted and normalized the foreground, which --raw turns off, in {}.",
                              data::format_truncated_list(files)));
}

/// Returns the header that identifies `file` as a previous result, with or without IDs and probabilities.
std::string find_csv_header(const Predictions& predictions, const std::filesystem::path& file) {
  std::error_code ignored_error;
  for (const bool has_ids : {false, true}) {
    for (const bool has_probabilities : {false, true}) {
      std::string header = predictions.format_csv_header(has_ids, has_probabilities);
      if (is_regular_file(file, ignored_error) && data::open_file(file)->peek(header.size()) == header) return header;
    }
  }
  return predictions.format_csv_header(false, false);
}

int predict_inputs(const Arguments& arguments, const Output& output) {
  require(!arguments.probabilities || !arguments.csv.empty(), "--probabilities has no effect without --csv.");
  const Hardware hardware = read_hardware(arguments);
  const Scoped backend{settings().backend, {.threads = hardware.threads, .kernels = hardware.kernels}};
  Predictor predictor{arguments, hardware, output.console};
  ErrorCollector input_errors;
  const std::vector<Input> inputs = list_inputs(arguments.inputs, input_errors, output.console);
  std::vector<std::filesystem::path> sources{resolve_model_file(arguments.subject)};
  for (const Input& input : inputs) sources.push_back(input.file);
  const std::filesystem::path csv =
      resolve_result_file("--csv", arguments.csv, find_csv_header(predictor.predictions(), arguments.csv), sources);
  if (!arguments.show.empty()) {  // --show must not overwrite a training image either.
    const recipe::Recipe recipe = read_saved_recipe(predictor.model(), sources.front());
    sources.insert(sources.end(), {recipe.data, recipe.loading.test_data});
  }
  const std::filesystem::path show =
      resolve_result_file("--show", arguments.show, plot::png_software_chunk, sources, plot::png_software_chunk_offset);

  for (auto next = inputs.begin(); next != inputs.end();) {
    const auto images_end = std::find_if(next, inputs.end(), [](const Input& input) { return !input.is_image; });
    if (next == images_end) {
      input_errors.run_and_catch([&] { predictor.add_rows(next++->file); });
    } else {
      predictor.add_images({std::exchange(next, images_end), images_end}, input_errors);
    }
  }
  input_errors.throw_if_any();
  const Predictions& predictions = predictor.predictions();
  log_extracted_images(predictions.results, output.console);
  warn_of_blank_images(predictions.results, output.console);

  if (!show.empty()) {
    predictor.save_inputs(show);
    output.console.print("The preprocessed input is in " + arguments.show);
  }
  if (!csv.empty()) data::write_file(csv, predictions.format_csv(arguments.probabilities));
  if (arguments.json) {
    output.write(train::format_json(predictions.make_json()));
    return exit_success;
  }
  constexpr int max_listed_with_csv = 50;
  const auto count = std::ssize(predictions.results);
  if (csv.empty() || count <= max_listed_with_csv) output.write(predictions.format_text(arguments.top));
  if (!csv.empty()) {
    output.write(std::format("Wrote {} prediction{} to {}\n", terminal::format_count(count), count == 1 ? "" : "s",
                             terminal::make_printable(arguments.csv)));
  }
  return exit_success;
}

}  // namespace

Command make_predict_command() {
  return {"predict",
          "Classify images, or the rows of a data file",
          "wick predict runs/lenet-1 my-digit.jpg --show seen.png",
          {option::model,
           {"INPUT", "", "Images, directories of them, or data files", &Arguments::inputs, 0, true},
           option::raw,
           {"--top", "N", "List N classes for each input (3)", &Arguments::top, 100},
           {"--csv", "FILE", "Write a table's ID and label columns, or else ImageId,Label", &Arguments::csv},
           {"--probabilities", "", "Add a column for each class to --csv", &Arguments::probabilities},
           {"--show", "PNG", "Save the preprocessed input", &Arguments::show},
           option::device,
           option::threads,
           option::kernels,
           option::json,
           option::quiet},
          predict_inputs};
}

}  // namespace wick::cli
