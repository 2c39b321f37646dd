if(WICK_BUILD_BENCH)
  wick_test(tuner SOURCES tuner_test.cpp LINK wick_tuner wick_cuda_emulated)
endif()
