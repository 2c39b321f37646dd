wick_test(terminal SOURCES console_test.cpp numbers_test.cpp progress_test.cpp table_test.cpp text_test.cpp
          LINK wick_terminal)
