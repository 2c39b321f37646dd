#include "wick/apps/report/run_report.h"

#include <format>
#include <ranges>
#include <utility>

#include "wick/apps/plot/charts.h"
#include "wick/apps/report/job_report.h"
#include "wick/apps/report/test_report.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/output_directory.h"
#include "wick/apps/train/run_result.h"

namespace wick::report {
namespace {

using terminal::format_percent;
using train::Epoch;
using train::Run;

std::vector<double> collect_by_epoch(const Run& run, double Epoch::*metric) {
  return {std::from_range, run.epochs | std::views::transform(metric)};
}

void add_series(plot::Curves& curves, const Run& run, double Epoch::*validation, double Epoch::*test) {
  if (run.job->data.test.size() > 0) curves.series.push_back({"test", collect_by_epoch(run, test)});
  if (run.job->data.validation.size() > 0) curves.series.push_back({"validation", collect_by_epoch(run, validation)});
}

// The training loss comes last, so that the other splits have the colours that they have in the accuracy chart.
plot::Chart draw_loss_chart(const Run& run) {
  plot::Curves curves{{"Loss by epoch", run.job->recipe.name}, "Loss", plot::Quantity::loss};
  add_series(curves, run, &Epoch::validation_loss, &Epoch::test_loss);
  curves.series.push_back({"train", collect_by_epoch(run, &Epoch::train_loss)});
  return draw(curves);
}

plot::Chart draw_accuracy_chart(const Run& run) {
  const bool only_test = run.job->data.validation.size() == 0;
  plot::Curves curves{
      {"Accuracy by epoch", run.job->recipe.name}, only_test ? "Test accuracy" : "Accuracy", plot::Quantity::rate};
  add_series(curves, run, &Epoch::validation_accuracy, &Epoch::test_accuracy);
  return draw(curves);
}

terminal::Table make_epoch_table(const Run& run) {
  using terminal::format_loss;
  constexpr terminal::Align right = terminal::Align::right;
  const bool validated = run.job->data.validation.size() > 0;
  const bool tested = run.job->data.test.size() > 0;
  std::vector<terminal::Column> columns{{"epoch", right}, {"train loss", right}};
  if (validated) columns.insert(columns.end(), {{"validation loss", right}, {"validation accuracy", right}});
  if (tested) columns.insert(columns.end(), {{"test loss", right}, {"test accuracy", right}});
  columns.push_back({"time", right});
  terminal::Table table{std::move(columns)};
  for (const Epoch& epoch : run.epochs) {
    std::vector<std::string> row{std::to_string(table.rows().size() + 1), format_loss(epoch.train_loss)};
    if (validated)
      row.insert(row.end(), {format_loss(epoch.validation_loss), format_percent(epoch.validation_accuracy)});
    if (tested) row.insert(row.end(), {format_loss(epoch.test_loss), format_percent(epoch.test_accuracy)});
    row.push_back(terminal::format_duration(epoch.seconds));
    table.add_row(std::move(row));
  }
  return table;
}

std::string format_run_status(const Run& run) {
  return std::format("Run {} after {} of {} epochs in {}", to_string(run.status), run.epochs.size(),
                     run.job->recipe.epochs, terminal::format_duration(run.seconds));
}

std::string format_best_epoch(const Run& run) {
  return std::format("Kept the weights of epoch {}, which had the lowest validation loss", run.best_epoch);
}

void add_training_section(Page& page, const Run& run) {
  page.add_section("Training");
  if (run.best_epoch > 0) page.add_paragraph(format_best_epoch(run) + ".");
  if (run.job->data.validation.size() + run.job->data.test.size() > 0) {
    page.add_chart(train::files::accuracy, [&run] { return draw_accuracy_chart(run); });
  } else {
    page.add_paragraph(unscored_note);
  }
  page.add_chart(train::files::loss, [&run] { return draw_loss_chart(run); });
  page.add_table(make_epoch_table(run));
}

Page make_run_page(const Run& run) {
  const train::Job& job = *run.job;
  Page page{run.directory, job.recipe.name,
            std::format("{}, on {}, with seed {}.", format_run_status(run), to_string(run.device), run.get_seed())};
  if (!run.is_usable()) page.add_warning(format_run_error(run));
  if (run.status == train::Status::interrupted) page.add_warning("This run was interrupted. --resume continues it.");
  if (run.test) page.add_highlights(make_test_highlights(*run.test));
  describe_data({&job}, page);
  if (!run.epochs.empty()) add_training_section(page, run);
  if (run.test) {
    TestResult result{job.recipe.name, *run.test, job.data.get_display_names(run.get_test_classes()), job.data.test,
                      job.data.schema.table};
    result.metrics.mistakes = run.diagnostics.mistakes;
    add_test_sections(page, std::move(result));
  }
  page.add_section("Model");
  page.add_listing(format_model(job));
  if (!run.diagnostics.weights.empty()) {
    page.add_chart(train::files::weights, [&run] {
      return draw(plot::Histograms{{"Weights", run.job->recipe.name}, run.diagnostics.weights});
    });
  }
  page.add_section("Recipe");
  page.add_listing(write_recipe(run.make_recipe()));
  return page;
}

}  // namespace

std::string format_run(const Run& run) {
  std::string text = run.best_epoch > 0 ? format_best_epoch(run) + "\n" : "";
  if (run.test) {
    const Rates& rates = run.test->weighted;
    text += std::format("Test accuracy {}\nWeighted precision {}, recall {}, F1 {}\n", format_accuracy(*run.test),
                        format_percent(rates.precision), format_percent(rates.recall), format_percent(rates.f1));
  }
  return text + std::format("{}. Its files are in {}\n", format_run_status(run),
                            terminal::make_printable(run.directory.string()));
}

bool has_page(const Run& run) { return !run.directory.empty() && run.status != train::Status::failed; }

void write_run_reports(std::vector<const Run*> runs, int threads, terminal::Console& console,
                       const std::optional<Page>& last) {
  std::erase_if(runs, [](const Run* run) { return !has_page(*run) || run->has_report; });
  const auto make_page = [&](std::size_t i) { return i < runs.size() ? make_run_page(*runs[i]) : *last; };
  write_pages(runs.size() + (last ? 1 : 0), make_page, threads, console);
}

}  // namespace wick::report
