#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>

#include "wick/apps/cli/device.h"
#include "wick/apps/cli/prepare.h"
#include "wick/apps/cli/result_file.h"
#include "wick/apps/report/page.h"
#include "wick/apps/report/samples.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/data_summary.h"
#include "wick/apps/train/json.h"
#include "wick/apps/train/output_directory.h"
#include "wick/core/require.h"
#include "wick/core/settings.h"
#include "wick/data/rearrange.h"

namespace wick::cli {
namespace {

using terminal::format_count;

struct SplitCount {
  const char* name;
  int samples;
  std::vector<int> per_class;
};

struct DatasetStatistics {
  data::Dataset dataset;
  Shape shape;
  std::vector<SplitCount> splits;  ///< the training split, then the other non-empty splits
  data::Normalization moments;     ///< of the training split
  std::vector<std::string> warnings;
};

/// Parses --set through a stub recipe, so the keys mean the same as in training.
data::Dataset load_dataset(const Arguments& arguments, const Output& output) {
  const recipe::Source source{"data = 'mnist'\ntest_fraction = 0\nlayers = [{type = 'flatten'}]\n", "data show"};
  const recipe::Recipe recipe = read_study(source, arguments, output).trials.front().recipe;
  data::Selection selection = recipe.selection;
  selection.auto_normalize = true;
  return select(data::load(arguments.subject, recipe.loading), selection);
}

bool is_constant(const Tensor& images, int channel) {
  const auto plane = static_cast<std::size_t>(images.size(2)) * images.size(3);
  return data::visit_pixels(images, [&](auto values) {
    for (std::size_t first = channel * plane; first < values.size(); first += images.size(1) * plane) {
      if (std::ranges::count(values.subspan(first, plane), values[channel * plane]) !=
          std::ssize(values.first(plane))) {
        return false;
      }
    }
    return true;
  });
}

void add_warnings(DatasetStatistics& stats) {
  const data::Dataset& dataset = stats.dataset;
  stats.warnings = train::list_data_warnings(dataset);
  const auto counts = std::span{stats.splits.front().per_class}.first(dataset.train.classes);
  const auto [smallest_class, largest_class] = std::ranges::minmax_element(counts);
  if (*largest_class / 5 >= *smallest_class) {
    stats.warnings.push_back(
        std::format("the classes are unbalanced: training has {} samples of {}, and {} of {}.\nConsider class_weights "
                    "= \"balanced\".",
                    format_count(*largest_class), dataset.classes[largest_class - counts.begin()],
                    format_count(*smallest_class), dataset.classes[smallest_class - counts.begin()]));
  }
  if (counts.size() == 1) stats.warnings.emplace_back("training has only one class, so there is nothing to classify.");
}

DatasetStatistics compute_statistics(const data::Dataset& dataset) {
  DatasetStatistics stats{dataset, data::get_sample_shape(dataset.train.images), {}, dataset.train.normalization};
  for (const auto& [name, split] : {std::pair{"train", &dataset.train}, std::pair{"validation", &dataset.validation},
                                    std::pair{"test", &dataset.test}}) {
    if (split->size() == 0) continue;
    std::vector<int> counts = split->class_counts();
    counts.resize(dataset.classes.size());
    stats.splits.push_back({name, split->size(), std::move(counts)});
  }
  for (int channel = 0; channel < stats.shape[0]; ++channel) {
    double& deviation = stats.moments.std[channel];  // Normalization stores 1 for a std of 0.
    if (deviation == 1 && is_constant(dataset.train.images, channel)) deviation = 0;
  }
  add_warnings(stats);
  return stats;
}

/// Evenly spaced samples of each class: `columns` per class, or fewer if there are many classes.
plot::ImageGrid make_statistics_grid(const DatasetStatistics& stats) {
  constexpr int columns = 10;
  constexpr int max_tiles = 120;
  const data::Split& train = stats.dataset.train;
  std::vector<std::vector<std::int32_t>> members(train.classes);
  const auto labels = train.labels.view<std::int32_t>();
  for (int row = 0; row < train.size(); ++row) members[labels[row]].push_back(row);
  members.resize(std::min(train.classes, max_tiles));
  const std::size_t tiles_per_class = std::clamp(max_tiles / train.classes, 1, columns);
  std::vector<std::int32_t> rows;
  for (const std::vector<std::int32_t>& all : members) {
    const std::size_t count = std::min(tiles_per_class, all.size());
    for (std::size_t i = 0; i < count; ++i) rows.push_back(all[i * all.size() / count]);
  }
  plot::ImageGrid grid = report::make_sample_grid(train, rows, stats.dataset.get_display_names(stats.dataset.classes),
                                                  stats.dataset.schema.table);
  grid.heading = {"Training samples", stats.dataset.name};
  grid.columns = columns;
  if (train.classes > max_tiles)
    grid.notes.push_back(std::format("The first {} of {} classes.", max_tiles, train.classes));
  return grid;
}

train::Json make_statistics_json(const DatasetStatistics& stats, const std::string& grid) {
  train::Json samples{{"train", 0}, {"validation", 0}, {"test", 0}};
  for (const SplitCount& split : stats.splits) samples[split.name] = split.samples;
  train::Json per_class = train::Json::array();
  for (std::size_t c = 0; c < stats.dataset.classes.size(); ++c) {
    per_class.push_back({{"class", stats.dataset.classes[c]}});
    for (const SplitCount& split : stats.splits) per_class.back()[split.name] = split.per_class[c];
  }
  return {{"name", stats.dataset.name},
          {"samples", std::move(samples)},
          {"shape", std::vector<int>(stats.shape.begin(), stats.shape.end())},
          {"dtype", to_string(stats.dataset.train.images.dtype())},
          {"classes", stats.dataset.classes},
          {"per_class", std::move(per_class)},
          {"mean", stats.moments.mean},
          {"std", stats.moments.std},
          {"warnings", stats.warnings},
          {"data", train::make_data_json(stats.dataset, stats.warnings)},
          {"sheet", grid}};
}

std::string format_class_balance(const DatasetStatistics& stats) {
  constexpr terminal::Align right = terminal::Align::right;
  std::vector<terminal::Column> columns{{"class"}};
  std::vector<std::string> totals{"total"};
  for (const SplitCount& split : stats.splits) {
    columns.insert(columns.end(), {{split.name, right}, {"share", right}});
    totals.insert(totals.end(), {format_count(split.samples), ""});
  }
  terminal::Table table{std::move(columns)};
  for (std::size_t c = 0; c < stats.dataset.classes.size(); ++c) {
    std::vector<std::string> row = stats.dataset.get_display_names({stats.dataset.classes[c]});
    for (const SplitCount& split : stats.splits) {
      const int count = split.per_class[c];
      row.insert(row.end(), {format_count(count), terminal::format_percent(1.0 * count / split.samples)});
    }
    table.add_row(std::move(row));
  }
  table.add_rule();
  table.add_row(std::move(totals));
  return table.render();
}

/// The table's column names, or else the channel indices.
std::vector<std::string> get_channel_names(const DatasetStatistics& stats) {
  std::vector<std::string> names = stats.dataset.schema.table.list_feature_names();
  if (std::ssize(names) != stats.shape[0]) names.assign(stats.shape[0], "");
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (names[i].empty()) names[i] = std::to_string(i);
  }
  return names;
}

std::string format_statistics(const DatasetStatistics& stats, const std::string& grid) {
  constexpr terminal::Align right = terminal::Align::right;
  constexpr int max_channels = 40;
  const Shape& shape = stats.shape;
  const bool features = data::is_feature_shape(shape);
  const bool bytes = stats.dataset.train.images.dtype() == DType::uint8;
  int samples = 0;
  for (const SplitCount& split : stats.splits) samples += split.samples;

  terminal::Table moments{{{features ? "feature" : "channel"}, {"mean", right}, {"deviation", right}}};
  const std::vector<std::string> names = get_channel_names(stats);
  for (int c = 0; c < std::min(shape[0], max_channels); ++c) {
    moments.add_row(
        {names[c], std::format("{:#.4g}", stats.moments.mean[c]), std::format("{:#.4g}", stats.moments.std[c])});
  }
  if (shape[0] > max_channels) moments.add_row({std::format("and {} more", shape[0] - max_channels)});
  return std::format(
      "{}: {} samples of {} {}, in {} classes\n\n{}\nOf the training samples{}\n{}\nA grid of samples is in {}\n",
      terminal::make_printable(stats.dataset.name), format_count(samples),
      features ? std::to_string(shape[0]) : std::format("{}x{}x{}", shape[0], shape[1], shape[2]),
      features ? "features" : (bytes ? "bytes" : "floats"), stats.dataset.classes.size(), format_class_balance(stats),
      bytes ? ", scaled to 0..1" : "", moments.render(), terminal::make_printable(grid));
}

int show_dataset(const Arguments& arguments, const Output& output) {
  const Scoped threads{settings().backend.threads, read_hardware(arguments).threads};
  const DatasetStatistics stats = compute_statistics(load_dataset(arguments, output));
  const train::OutputDirectory directory{arguments.out, stats.dataset.name + "-samples"};
  for (const std::string& note : stats.dataset.notes) output.console.print(note);
  if (const data::TableSchema& schema = stats.dataset.schema.table; !schema.columns.empty())
    output.console.print("\n" + train::make_schema_table(schema, 200).render());
  for (const std::string& warning : stats.warnings) output.console.warn(warning);
  const std::string grid = resolve_result_file("--out", directory.path() / "samples.png", plot::png_software_chunk, {},
                                               plot::png_software_chunk_offset);
  report::write_chart(grid, draw(make_statistics_grid(stats)), output.console);
  output.write(arguments.json ? train::format_json(make_statistics_json(stats, grid)) : format_statistics(stats, grid));
  return exit_success;
}

}  // namespace

Command make_data_show_command() {
  return {
      "show",
      "Count a dataset's samples and classes, and draw some of them",
      "wick data show mnist",
      {{"SOURCE", "", "A known name or a path", &Arguments::subject, 0, true},
       {"--set", "KEY=VALUE", "A recipe's key for reading data, such as image_size; may be repeated", &Arguments::set},
       {"--out", "DIR", "Where samples.png goes (a new directory under runs/)", &Arguments::out},
       option::threads,
       option::json,
       option::quiet},
      show_dataset};
}

}  // namespace wick::cli
