#include "wick/tests/apps/resume/resume_fixture.h"

#include "wick/tests/apps/resume/fault_injector.h"

namespace wick::test {

ResumeFixture::ResumeFixture() {
  // The validation labels are wrong, so their loss soon rises.
  write_idx_set("misled", {.train = 90, .test = 30, .labels = {3, 5, 7}, .height = 8, .width = 8});
  std::filesystem::copy("misled/train-images-idx3-ubyte", "misled/val-images-idx3-ubyte");
  directory.write("misled/val-labels-idx1-ubyte", make_idx_file({90}, std::string(90, 3)));
  directory.write("rich.toml", R"(data = "misled"
lr = 0.02
batch_size = 8
epochs = 12
patience = 20
augment = { shift = 1, flip = true }
schedule = { type = "one_cycle", total_steps = 200 }
layers = [
  { type = "conv2d", out = 3, kernel = 3, stride = 2 },
  { type = "batch_norm2d" },
  { type = "residual", layers = [{ type = "relu" }, { type = "dropout", p = 0.2 }] },
  { type = "flatten" },
  { type = "linear", out = "$classes" },
]
)");
}

Result ResumeFixture::interrupt(const std::string& line, int reading, int signal) {
  const FaultInjector scope{[&](SystemCall call) {
    struct sigaction now {};
    sigaction(SIGTERM, nullptr, &now);
    if (call == SystemCall::read_clock && now.sa_handler != SIG_DFL && --reading == 0) std::raise(signal);
    return true;
  }};
  return wick(line);
}

}  // namespace wick::test
