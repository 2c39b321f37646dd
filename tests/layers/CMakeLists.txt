wick_test(saved
  SOURCES safetensors_test.cpp saved_model_test.cpp summary_test.cpp
  LINK wick::wick wick_test_data)
wick_device_test(layers SOURCES epoch_test.cpp loop_test.cpp plan_test.cpp pytorch_test.cpp replay_test.cpp
                 LINK wick_portable)
wick_test(stream-order SOURCES stream_order_test.cpp LINK wick_portable wick_cuda_emulated)
set_source_files_properties(pytorch_test.cpp PROPERTIES
                            COMPILE_DEFINITIONS WICK_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
