pkg_check_modules(plot_libraries REQUIRED IMPORTED_TARGET fontconfig stb zlib)
find_file(WICK_FONT DejaVuSans.ttf REQUIRED
          DOC "The TrueType font built into the program (Debian's fonts-dejavu-core has the default)"
          PATHS /usr/share/fonts PATH_SUFFIXES truetype/dejavu dejavu-sans-fonts dejavu TTF)

wick_library(wick_plot
  axis.cpp bars.cpp canvas.cpp confusion.cpp curves.cpp difference_panel.cpp figure.cpp fonts.cpp heat_map.cpp
  histogram.cpp histogram_grid.cpp image_grid.cpp labels.cpp line_ends.cpp matrix.cpp panel.cpp png.cpp scores.cpp
  typesetting.cpp)
target_link_libraries(wick_plot PRIVATE wick_terminal PkgConfig::plot_libraries)
set_source_files_properties(fonts.cpp PROPERTIES COMPILE_DEFINITIONS WICK_FONT="${WICK_FONT}" OBJECT_DEPENDS ${WICK_FONT})
