// A report.html and its chart files. Charts are queued and drawn later, in parallel.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "wick/apps/plot/chart.h"
#include "wick/apps/terminal/console.h"
#include "wick/apps/terminal/table.h"

namespace wick::report {

/// A metric that is displayed prominently, such as the accuracy.
struct Highlight {
  std::string label;
  std::string value;
  std::string detail;
};

/// Builds a self-contained page from top to bottom. All text is HTML-escaped.
class Page {
 public:
  Page(std::filesystem::path directory, std::string_view title, std::string_view subtitle);

  void add_section(std::string_view title);
  void add_paragraph(std::string_view text);
  void add_warning(std::string_view text);
  void add_highlights(const std::vector<Highlight>& items);
  /// Preformatted text. With a `summary` it is collapsible, and initially collapsed unless `open`.
  void add_listing(std::string_view text, std::string_view summary = {}, bool open = false);
  /// The first cell of row i links to the page in `directories[i]`, unless that is absent or empty.
  void add_table(const terminal::Table& table, const std::vector<std::string>& directories = {});
  /// Queues a chart, which is also written to `file`. The captures of `draw` must stay valid until write_pages().
  void add_chart(const char* file, std::function<plot::Chart()> draw);

 private:
  friend void write_pages(std::size_t count, const std::function<Page(std::size_t)>& make_page, int threads,
                          terminal::Console& console);

  struct PendingChart {
    std::size_t offset;  ///< in `body_`
    std::filesystem::path file;
    std::function<plot::Chart()> draw;
    std::string html;
    std::vector<plot::Alias> key;

    void write();
  };

  [[nodiscard]] std::set<plot::Alias> collect_key() const;
  void write();

  std::filesystem::path directory_;
  std::string title_;
  std::string body_;
  std::vector<PendingChart> pending_charts_;
};

/// Writes each page's charts and then its report.html, in batches to bound memory; the last page is written last. One
/// warning lists the names that no font could draw.
void write_pages(std::size_t count, const std::function<Page(std::size_t)>& make_page, int threads,
                 terminal::Console& console);

void write_chart(const std::filesystem::path& file, const plot::Chart& chart, terminal::Console& console);

}  // namespace wick::report
