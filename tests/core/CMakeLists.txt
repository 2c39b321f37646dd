wick_device_test(core SOURCES autograd_test.cpp random_graph.cpp random_graph_test.cpp free_list_test.cpp
                 tensor_test.cpp LINK wick_portable)
