pkg_check_modules(image_libraries REQUIRED IMPORTED_TARGET libexif libisal libjpeg)
pkg_check_modules(stb REQUIRED stb)
pkg_check_modules(loaded_codecs REQUIRED libtiff-4>=4.5 libwebp) # Only their headers; see webp_tiff.cpp.

wick_library(wick_image
  decode.cpp filters.cpp foreground_geometry.cpp foreground_mask.cpp image.cpp jpeg.cpp png_bmp_gif.cpp preprocess.cpp
  resample.cpp statistics.cpp webp_tiff.cpp)
target_link_libraries(wick_image PUBLIC wick_core PRIVATE PkgConfig::image_libraries ${CMAKE_DL_LIBS})
# stb is compiled in as static functions, which cannot clash with a program's own copy.
target_include_directories(wick_image SYSTEM PRIVATE ${stb_INCLUDE_DIRS} ${loaded_codecs_INCLUDE_DIRS})
set_source_files_properties(png_bmp_gif.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O2)
target_compile_options(wick_image PRIVATE $<$<NOT:$<CONFIG:Debug>>:-O3>) # GCC vectorises loops over pixels only at this level.
