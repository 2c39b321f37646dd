pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

wick_library(wick_terminal console.cpp numbers.cpp progress.cpp table.cpp text.cpp)
target_link_libraries(wick_terminal PRIVATE PkgConfig::utf8proc Threads::Threads)
