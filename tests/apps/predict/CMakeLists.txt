pkg_check_modules(image_writers REQUIRED IMPORTED_TARGET stb zlib)
wick_library(wick_test_glyph_images glyph_images.cpp)
target_link_libraries(wick_test_glyph_images PUBLIC wick_image PRIVATE PkgConfig::image_writers)

wick_device_test(predict
  SOURCES data_show_test.cpp eval_test.cpp image_test.cpp predict_test.cpp preprocess_test.cpp tabular_test.cpp
  LINK wick_cli_fixture wick_test_glyph_images)
