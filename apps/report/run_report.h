#pragma once

#include <optional>
#include <string>
#include <vector>

#include "wick/apps/report/page.h"
#include "wick/apps/terminal/console.h"
#include "wick/apps/train/run.h"

namespace wick::report {

inline constexpr const char* unscored_note =
    "There is no accuracy.png, since no test or validation samples were scored. test_fraction or validation holds some "
    "out.";

std::string format_run(const train::Run& run);

/// False for a run that never started, and for a failed one, whose directory may not be writable.
bool has_page(const train::Run& run);

/// Writes each run's charts and then its report.html, and finally the page `last`.
void write_run_reports(std::vector<const train::Run*> runs, int threads, terminal::Console& console,
                       const std::optional<Page>& last = std::nullopt);

}  // namespace wick::report
