find_package(tomlplusplus REQUIRED)

# The built-in recipes become string literals, so that the program needs no file beside it.
file(GLOB recipes CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/apps/recipes/*.toml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${recipes})
set(WICK_BUILT_IN_RECIPES "")
foreach(file ${recipes})
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND WICK_BUILT_IN_RECIPES "      {\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
configure_file(built_ins.cpp.in built_ins.cpp @ONLY)

wick_library(wick_recipe
  layers.cpp model.cpp node.cpp recipe.cpp schedule.cpp source.cpp spelling.cpp study.cpp toml.cpp values.cpp
  variables.cpp ${CMAKE_CURRENT_BINARY_DIR}/built_ins.cpp)
target_link_libraries(wick_recipe
  PUBLIC wick_portable PRIVATE wick_terminal tomlplusplus::tomlplusplus)
