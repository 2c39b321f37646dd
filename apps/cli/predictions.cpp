#include "wick/apps/cli/predictions.h"

#include <algorithm>
#include <format>
#include <nlohmann/json.hpp>
#include <numeric>

#include "wick/apps/report/csv.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/table.h"

namespace wick::cli {

std::string Prediction::format_input() const { return row > 0 ? std::format("{}:{}", file, row) : file; }

int Prediction::get_top_class() const {
  return static_cast<int>(std::ranges::max_element(probabilities) - probabilities.begin());
}

std::string Predictions::format_text(int top) const {
  constexpr int max_path_width = 4096;
  top = std::min(top, static_cast<int>(classes.size()));
  std::vector<terminal::Column> columns{{.title = "input", .max_width = max_path_width}};
  for (int rank = 0; rank < top; ++rank) {
    columns.insert(columns.end(), {{rank == 0 ? "class" : "then"}, {"probability", terminal::Align::right}});
  }
  terminal::Table table{std::move(columns)};
  std::vector<int> order(classes.size());
  for (const Prediction& prediction : results) {
    std::ranges::iota(order, 0);
    std::ranges::partial_sort(order, order.begin() + top, {}, [&](int c) {
      return std::pair{-prediction.probabilities[c], c};
    });
    std::vector<std::string> cells{prediction.format_input()};
    for (int rank = 0; rank < top; ++rank) {
      cells.insert(cells.end(), {(order[rank] < std::ssize(class_names) ? class_names : classes)[order[rank]],
                                 terminal::format_percent(prediction.probabilities[order[rank]])});
    }
    table.add_row(std::move(cells));
  }
  return table.render();
}

train::Json Predictions::make_json() const {
  train::Json list = train::Json::array();
  for (const Prediction& prediction : results) {
    list.push_back({{"input", prediction.format_input()},
                    {"class", classes[prediction.get_top_class()]},
                    {"probabilities", prediction.probabilities}});
    if (prediction.id) list.back()["id"] = *prediction.id;
    if (prediction.row == 0)
      list.back().update({{"blank", prediction.blank}, {"foreground_extracted", prediction.is_extracted}});
  }
  train::Json json{{"classes", classes}, {"predictions", std::move(list)}};
  if (!class_names.empty()) json["class_names"] = class_names;
  return json;
}

std::string Predictions::format_csv_header(bool has_ids, bool has_probabilities) const {
  std::string text = has_ids && !id_header.empty() ? id_header : "ImageId,Label";
  for (const std::string& label : has_probabilities ? classes : std::vector<std::string>{})
    text += ',' + report::format_csv_field(label);
  return text + '\n';
}

std::string Predictions::format_csv(bool has_probabilities) const {
  const bool has_ids =
      std::ranges::all_of(results, [](const Prediction& prediction) { return prediction.id.has_value(); });
  std::string text = format_csv_header(has_ids, has_probabilities);
  int row_count = 0;
  for (const Prediction& prediction : results) {
    const std::string id = has_ids              ? prediction.id.value_or("")
                           : prediction.row > 0 ? std::to_string(++row_count)
                                                : prediction.file;
    text += report::format_csv_field(id) + ',' + report::format_csv_field(classes[prediction.get_top_class()]);
    if (has_probabilities)
      for (const float probability : prediction.probabilities) text += std::format(",{}", probability);
    text += '\n';
  }
  return text;
}

}  // namespace wick::cli
