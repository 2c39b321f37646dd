find_package(nlohmann_json REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)

wick_library(wick_layers
  io/classifier.cpp io/model_metadata.cpp io/safetensors.cpp io/saved_model.cpp
  nn/architecture.cpp nn/layers.cpp nn/module.cpp nn/summary.cpp
  optim/lr_schedule.cpp optim/optimizer.cpp
  train/epoch.cpp train/evaluate.cpp train/metrics.cpp train/replay.cpp)
target_link_libraries(wick_layers PUBLIC wick_data wick_core PRIVATE nlohmann_json::nlohmann_json PkgConfig::isal)
