find_package(OpenSSL REQUIRED COMPONENTS SSL)
wick_test(fetch SOURCES fetch_test.cpp server.cpp LINK wick_fetch wick::wick wick_test_packing OpenSSL::SSL)
