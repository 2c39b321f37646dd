pkg_check_modules(png_decoder REQUIRED IMPORTED_TARGET stb)

wick_test(plot SOURCES axis_test.cpp canvas_test.cpp charts_test.cpp histogram_test.cpp labels_test.cpp layout_test.cpp
          LINK wick_plot PkgConfig::png_decoder)
