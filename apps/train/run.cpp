#include "wick/apps/train/run.h"

#include <array>

#include "wick/apps/train/run_result.h"

namespace wick::train {

void Run::run_and_catch(const std::function<void()>& work) {
  try {
    work();
  } catch (const std::exception& error) {
    if (status != Status::failed) error_message = error.what();
    status = Status::failed;
    stored_json.clear();
  }
}

recipe::Recipe Run::make_recipe() const {
  recipe::Recipe copy = job->recipe;
  copy.seed = get_seed();
  return copy;
}

std::vector<std::string> Run::get_test_classes() const {
  return test ? make_row_labels(*test, job->data.classes) : std::vector<std::string>{};
}

std::string to_string(Status status) {
  constexpr std::array names{"finished", "diverged", "failed", "interrupted"};
  return names.at(static_cast<std::size_t>(status));
}

}  // namespace wick::train
