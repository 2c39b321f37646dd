wick_library(wick_test_data samples.cpp)

find_package(LibArchive REQUIRED)
wick_library(wick_test_packing packing.cpp)
target_link_libraries(wick_test_packing PUBLIC wick_test_data PRIVATE LibArchive::LibArchive)

wick_test(data
  SOURCES class_directories_test.cpp dataset_test.cpp file_test.cpp gzip_test.cpp idx_search_test.cpp idx_test.cpp
          foreground_test.cpp image_sets_test.cpp
          npy_test.cpp other_tables_test.cpp table_schema_test.cpp table_test.cpp
  LINK wick::wick wick_test_packing GTest::gmock)
target_compile_definitions(test-data PRIVATE WICK_TEST_DIRECTORY="${CMAKE_CURRENT_SOURCE_DIR}")
wick_test(formats SOURCES training_test.cpp LINK wick_cli_fixture wick_cuda wick_test_packing)
