find_package(CURL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

wick_library(wick_fetch catalog.cpp download.cpp fetch.cpp)
target_link_libraries(wick_fetch PRIVATE wick_data CURL::libcurl OpenSSL::Crypto)
