#include "wick/apps/report/sweep_report.h"

#include <format>
#include <ranges>
#include <set>

#include "wick/apps/report/job_report.h"
#include "wick/apps/report/run_report.h"
#include "wick/apps/report/sweep_charts.h"
#include "wick/apps/report/sweep_tables.h"
#include "wick/apps/terminal/numbers.h"
#include "wick/apps/terminal/text.h"
#include "wick/apps/train/output_directory.h"
#include "wick/data/file.h"

namespace wick::report {
namespace {

/// Above this trial count, reports add a summary by setting, and the terminal lists only summary_trial_count trials.
constexpr std::size_t summary_threshold = 50;
constexpr std::size_t summary_trial_count = 20;

std::string format_order_note(const SweepRanking& ranking) {
  if (ranking.ranked) {
    const bool all = ranking.trials[ranking.order.back()].rank > 0;
    return all ? "Ranked by validation accuracy."
               : "Ranked by validation accuracy, where every run of a trial gave one.";
  }
  if (!ranking.same_validation) return unranked_note;
  if (ranking.trials.front().get_job().data.validation.size() > 0) return "In recipe order.";
  return "In recipe order: only a validation split may rank trials. --set validation=0.1 makes one.";
}

std::string format_verdict_counts(const SweepRanking& ranking) {
  std::string text;
  for (const Verdict verdict : {Verdict::higher, Verdict::maybe_higher, Verdict::within_noise, Verdict::maybe_lower,
                                Verdict::lower, Verdict::inconclusive, Verdict::other_samples}) {
    const int count = ranking.count_verdicts(verdict);
    if (count > 0)
      text += std::format("{}{} {}", text.empty() ? "Against the first trial: " : ", ", count, to_string(verdict));
  }
  return text + ".";
}

std::string format_table_notes(const train::Sweep& sweep, const SweepRanking& ranking) {
  std::string text = ranking.trials.size() > 1 ? format_order_note(ranking) + "\n" : "";
  if (sweep.repeats > 1)
    text +=
        std::format("{} are means over {} seeds.\n", ranking.has_accuracy() ? "Accuracies" : "Losses", sweep.repeats);
  if (sweep.repeats > 1 && ranking.tested && ranking.trials.size() > summary_threshold)
    text += format_verdict_counts(ranking) + "\n";
  for (const std::string& line : ranking.explain_differences()) text += line + "\n";
  return text;
}

void add_trial_section(Page& page, const train::Sweep& sweep, const SweepRanking& ranking) {
  page.add_section("Trials");
  page.add_table(make_trial_table(ranking, ranking.order, false));
  page.add_paragraph(format_table_notes(sweep, ranking));
  if (const std::optional<TrialGrid> grid = find_trial_grid(ranking); grid && ranking.has_accuracy()) {
    page.add_chart(train::files::heat_map, [&, cells = *grid] { return draw_heat_map(ranking, sweep.name, cells); });
    if (const terminal::Table key = make_grid_key(*grid); !key.rows().empty()) page.add_table(key);
  }
  if (ranking.trials.size() > summary_threshold && ranking.has_accuracy()) {
    if (const terminal::Table table = make_setting_table(ranking); !table.rows().empty()) page.add_table(table);
  }
  page.add_chart(train::files::comparison, [&] { return draw_comparison(ranking, sweep.name); });
}

void add_run_section(Page& page, const train::Sweep& sweep, const SweepRanking& ranking) {
  page.add_section("Runs");
  if (ranking.has_accuracy()) {
    const char* label = ranking.tested ? "Test accuracy" : "Validation accuracy";
    const auto metric = ranking.tested ? &train::Epoch::test_accuracy : &train::Epoch::validation_accuracy;
    page.add_chart(train::files::accuracy,
                   [&, label, metric] { return draw_trials_by_epoch(ranking, sweep.name, label, metric); });
  } else {
    page.add_paragraph(unscored_note);
  }
  page.add_chart(train::files::loss,
                 [&] { return draw_trials_by_epoch(ranking, sweep.name, "Training loss", &train::Epoch::train_loss); });
  std::vector<std::string> directories;
  directories.reserve(sweep.runs.size());
  for (const train::Run& run : sweep.runs)
    directories.push_back(has_page(run) ? run.directory.filename().string() : "");
  page.add_table(make_run_table(ranking), directories);
}

// Each run's page has its own model and recipe, so a large sweep need not repeat them all.
void add_model_sections(Page& page, const SweepRanking& ranking) {
  page.add_section("Models");
  std::set<std::string> shown;
  for (const TrialResult& trial : ranking.trials) {
    if (shown.size() == summary_threshold || !shown.insert(trial.get_job().get_architecture_key()).second) continue;
    page.add_listing(format_model(trial.get_job()), "The model of " + ranking.get_label(trial), shown.size() == 1);
  }
  page.add_section("Recipes");
  const std::size_t recipes = ranking.trials.size() > summary_threshold ? summary_trial_count : ranking.trials.size();
  for (std::size_t i = 0; i < recipes; ++i) {
    const TrialResult& trial = ranking.trials[ranking.order[i]];
    page.add_listing(write_recipe(trial.get_job().recipe), ranking.get_label(trial), i == 0);
  }
  if (recipes < ranking.trials.size()) page.add_paragraph("The other recipes are on the pages of their runs.");
}

Page make_sweep_page(const train::Sweep& sweep, const SweepRanking& ranking) {
  Page page{sweep.directory, sweep.name,
            std::format("Trials: {}. Seeds of each: {}. The sweep took {} on {}.", ranking.trials.size(), sweep.repeats,
                        terminal::format_duration(sweep.seconds), to_string(sweep.runs.front().device))};
  if (const std::string remark = TrialResult{.runs = sweep.runs}.format_unfinished_runs(); !remark.empty()) {
    page.add_warning(std::format("Not all runs finished ({}). The means leave those out.", remark));
  }
  const auto get_job = [](const TrialResult& trial) { return &trial.get_job(); };
  describe_data(std::vector{std::from_range, ranking.trials | std::views::transform(get_job)}, page);
  add_trial_section(page, sweep, ranking);
  add_run_section(page, sweep, ranking);
  add_model_sections(page, ranking);
  return page;
}

}  // namespace

std::string format_sweep(const train::Sweep& sweep) {
  const SweepRanking ranking{sweep};
  const std::span<const std::size_t> order = ranking.order;
  const bool many = order.size() > summary_threshold;
  std::string text = make_trial_table(ranking, many ? order.first(summary_trial_count) : order, true).render();
  if (many)
    text += std::format("and {} more, which report.html and sweep.csv list.\n", order.size() - summary_trial_count);
  text += format_table_notes(sweep, ranking);
  if (many && ranking.has_accuracy()) {
    if (const terminal::Table table = make_setting_table(ranking); !table.rows().empty())
      text += "\n" + table.render() + "\n";
  }
  return text + std::format("The sweep took {}. Its files and charts are in {}\n",
                            terminal::format_duration(sweep.seconds),
                            terminal::make_printable(sweep.directory.string()));
}

void write_sweep_report(const train::Sweep& sweep, int threads, terminal::Console& console) {
  data::write_file(sweep.directory / train::files::sweep_json, format_sweep_json(sweep));
  data::write_file(sweep.directory / train::files::sweep_csv, format_sweep_csv(sweep));
  const SweepRanking ranking{sweep};
  const std::vector runs{std::from_range, sweep.runs | std::views::transform([](const auto& run) { return &run; })};
  write_run_reports(runs, threads, console, make_sweep_page(sweep, ranking));
}

}  // namespace wick::report
