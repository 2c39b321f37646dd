wick_device_test(report SOURCES files_test.cpp metrics_test.cpp sweep_ranking_test.cpp LINK wick_cli_fixture)
