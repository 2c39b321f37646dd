// Writes a run's files, except its reports. The order is checkpoint, model, metrics, reports, and a resumed run first
// removes the last two, so metrics.json is never stale after a kill.
#pragma once

#include "wick/apps/train/trainer.h"

namespace wick::train {

/// Executes a run outside a sweep: train_and_save(), or refresh_run_files() if it has a stored result.
void train_single_run(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer);

/// Trains from the directory's checkpoint, or else from `model`, and saves the result. Any error sets Status::failed.
void train_and_save(Run& run, nn::Module& model, const TrainerOptions& options, Observer& observer);

/// For a run with a stored result: updates the paths in its files, and computes the diagnostics for a missing report.
void refresh_run_files(Run& run, const TrainerOptions& options);

}  // namespace wick::train
