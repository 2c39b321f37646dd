find_package(Iconv REQUIRED)
find_package(LibArchive REQUIRED)
pkg_check_modules(data_libraries REQUIRED IMPORTED_TARGET libisal libutf8proc)

add_subdirectory(image)

wick_library(wick_data
  archive.cpp cifar.cpp class_directories.cpp schema_conversion.cpp dataset.cpp file.cpp gzip.cpp placeholder_file.cpp labels.cpp listing.cpp
  locate.cpp memory.cpp parallel.cpp image_files.cpp rearrange.cpp select.cpp source.cpp split.cpp stream.cpp
  image_labels.cpp subset.cpp strings.cpp text_file.cpp
  array/array_file.cpp array/array_names.cpp array/array_search.cpp array/array_set.cpp array/elements.cpp
  array/class_arrays.cpp array/idx.cpp array/npy.cpp
  table/ambiguity.cpp table/cells.cpp table/column_sample.cpp table/encoder.cpp table/inference.cpp table/matching.cpp
  table/numeric_header.cpp table/rows.cpp table/schema.cpp table/table.cpp table/table_set.cpp table/values.cpp)
target_link_libraries(wick_data
  PUBLIC wick_core wick_image
  PRIVATE Iconv::Iconv LibArchive::LibArchive PkgConfig::data_libraries Threads::Threads)
