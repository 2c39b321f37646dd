#include "wick/apps/report/page.h"

#include <openssl/evp.h>

#include <algorithm>
#include <format>
#include <utility>

#include "wick/apps/report/page_style.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/output_directory.h"
#include "wick/data/file.h"
#include "wick/data/parallel.h"

namespace wick::report {
namespace {

constexpr std::string_view missing_font_message =
    "the charts number names that no installed font can draw, or whose letters join or run from right to left.";

std::string escape_html(std::string_view text) {
  std::string html;
  for (const char character : terminal::make_printable_lines(text)) {
    const bool special = character == '&' || character == '<' || character == '>' || character == '"';
    html += special ? std::format("&#{};", int{character}) : std::string{character};
  }
  return html;
}

std::string encode_base64(const std::string& bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()), static_cast<int>(bytes.size())));
  return text;
}

const char* get_cell_class(const terminal::Column& column, std::string_view text) {
  if (column.align == terminal::Align::right) return " class=right";
  return terminal::get_display_width(text) > 40 ? " class=long" : "";
}

std::string format_key_lines(const std::set<plot::Alias>& key) {
  std::vector<plot::Alias> aliases{key.begin(), key.end()};
  std::ranges::stable_sort(aliases, [](const auto& a, const auto& b) { return a.label.size() < b.label.size(); });
  std::string lines;
  for (const auto& [label, name] : aliases) lines += std::format("\n{} is {}", label, terminal::make_printable(name));
  return lines;
}

/// With `several_pages`, omits the labels that are specific to one page.
void warn_of_aliases(std::set<plot::Alias> key, bool several_pages, terminal::Console& console) {
  if (key.empty()) return;
  if (several_pages)
    std::erase_if(key, [](const plot::Alias& alias) { return alias.label.starts_with(plot::generic_alias_prefix); });
  console.warn(std::format("{} For Chinese, Japanese or Korean, install fonts-noto-cjk.{}{}", missing_font_message,
                           several_pages ? " Each report.html has its key." : "", format_key_lines(key)));
}

}  // namespace

Page::Page(std::filesystem::path directory, std::string_view title, std::string_view subtitle)
    : directory_{std::move(directory)},
      title_{escape_html(terminal::make_printable(title))},
      body_{std::format("<header><h1>{}</h1><p>{}</p></header>\n", title_, escape_html(subtitle))} {}

void Page::add_section(std::string_view title) { body_ += std::format("<h2>{}</h2>\n", escape_html(title)); }

void Page::add_paragraph(std::string_view text) { body_ += std::format("<p>{}</p>\n", escape_html(text)); }

void Page::add_warning(std::string_view text) { body_ += std::format("<p class=warning>{}</p>\n", escape_html(text)); }

void Page::add_highlights(const std::vector<Highlight>& items) {
  body_ += "<dl>\n";
  for (const auto& [label, value, detail] : items) {
    body_ += std::format("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>\n", escape_html(label), escape_html(value),
                         escape_html(detail));
  }
  body_ += "</dl>\n";
}

void Page::add_listing(std::string_view text, std::string_view summary, bool open) {
  const std::string lines = std::format("<pre>{}</pre>\n", escape_html(text));
  body_ += summary.empty() ? lines
                           : std::format("<details{}><summary>{}</summary>{}</details>\n", open ? " open" : "",
                                         escape_html(terminal::make_printable(summary)), lines);
}

void Page::add_table(const terminal::Table& table, const std::vector<std::string>& directories) {
  body_ += "<div class=scroll><table><thead><tr>";
  for (const terminal::Column& column : table.columns()) {
    body_ += std::format("<th{}>{}</th>", get_cell_class(column, ""), escape_html(column.title));
  }
  body_ += "</tr></thead><tbody>\n";
  for (std::size_t r = 0; r < table.rows().size(); ++r) {
    const std::vector<std::string>& row = table.rows()[r];
    body_ += row.empty() ? "</tbody><tbody>" : "<tr>";
    for (std::size_t c = 0; c < row.size(); ++c) {
      std::string cell = escape_html(row[c]);
      if (c == 0 && r < directories.size() && !directories[r].empty()) {
        cell = std::format("<a href=\"./{}/{}\">{}</a>", escape_html(directories[r]), train::files::report, cell);
      }
      body_ += std::format("<td{}>{}</td>", get_cell_class(table.columns()[c], row[c]), cell);
    }
    body_ += row.empty() ? "\n" : "</tr>\n";
  }
  body_ += "</tbody></table></div>\n";
}

void Page::add_chart(const char* file, std::function<plot::Chart()> draw) {
  pending_charts_.push_back({.offset = body_.size(), .file = directory_ / file, .draw = std::move(draw)});
}

void Page::PendingChart::write() {
  plot::Chart chart = draw();
  const std::string png = encode_png(chart.image);
  data::write_file(file, png);
  // Below `min_width` the text would be illegible, so the chart scrolls. The widest charts have the smallest text.
  const int min_width = chart.image.width > 1700 ? chart.image.width : chart.image.width * 3 / 5;
  html = std::format(R"(<figure><img alt="{}" style="min-width: {}px" src="data:image/png;base64,{}"></figure>)",
                     escape_html(chart.captions.front().text), min_width, encode_base64(png)) +
         '\n';
  key = std::move(chart.aliases);
}

std::set<plot::Alias> Page::collect_key() const {
  std::set<plot::Alias> all;
  for (const PendingChart& pending : pending_charts_) all.insert(pending.key.begin(), pending.key.end());
  return all;
}

void Page::write() {
  if (const std::set<plot::Alias> aliases = collect_key(); !aliases.empty()) {
    add_section("Key to the charts");
    add_paragraph(std::format("Where this was made, {}{}", missing_font_message, format_key_lines(aliases)));
  }
  std::string html = std::format(
      "<!doctype html>\n<html lang=en>\n<head>\n<meta charset=utf-8>\n"
      "<meta name=viewport content=\"width=device-width, initial-scale=1\">\n"
      "<title>{}</title>\n<style>{}</style>\n</head>\n<body>\n",
      title_, page_style);
  std::size_t done = 0;
  for (const PendingChart& pending : pending_charts_) {
    html.append(body_, done, pending.offset - done).append(pending.html);
    done = pending.offset;
  }
  data::write_file(directory_ / train::files::report, html.append(body_, done).append("</body>\n</html>\n"));
}

void write_pages(std::size_t count, const std::function<Page(std::size_t)>& make_page, int threads,
                 terminal::Console& console) {
  const std::size_t batch_size = std::max(16, 2 * threads);
  std::set<plot::Alias> key;
  for (std::size_t next = 0; next < count;) {
    std::vector<Page> pages;
    while (next < count && pages.size() < batch_size) pages.push_back(make_page(next++));
    std::vector<Page::PendingChart*> pending_charts;
    for (Page& page : pages) {
      for (Page::PendingChart& pending : page.pending_charts_) pending_charts.push_back(&pending);
    }
    data::for_each_index(pending_charts.size(), threads, [&](std::size_t i) { pending_charts[i]->write(); });
    data::for_each_index(pages.size() - 1, threads, [&](std::size_t i) { pages[i].write(); });
    pages.back().write();
    for (const Page& page : pages) key.merge(page.collect_key());
  }
  warn_of_aliases(std::move(key), count > 1, console);
}

void write_chart(const std::filesystem::path& file, const plot::Chart& chart, terminal::Console& console) {
  data::write_file(file, encode_png(chart.image));
  warn_of_aliases({chart.aliases.begin(), chart.aliases.end()}, false, console);
}

}  // namespace wick::report
