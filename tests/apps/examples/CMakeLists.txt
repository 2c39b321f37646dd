add_executable(write-set write_set.cpp)
wick_target(write-set)
target_link_libraries(write-set PRIVATE wick_test_data)

set(scratch ${CMAKE_CURRENT_BINARY_DIR}/scratch)
add_test(NAME examples.clear_scratch_directory COMMAND ${CMAKE_COMMAND} -E rm -rf ${scratch})
add_test(NAME examples.write_dataset COMMAND write-set ${scratch}/mnist)
set_tests_properties(examples.clear_scratch_directory examples.write_dataset PROPERTIES FIXTURES_SETUP mnist)
set_tests_properties(examples.write_dataset PROPERTIES DEPENDS examples.clear_scratch_directory)

# wick_example_test(name expected command...) passes if the command, which finds that data as "mnist", prints
# `expected`. CTest then ignores the exit status, so a sanitizer's report must be looked for too.
function(wick_example_test name expected)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES
    FIXTURES_REQUIRED mnist ENVIRONMENT WICK_DATA=${PROJECT_BINARY_DIR}/tests/apps/examples/scratch
    PASS_REGULAR_EXPRESSION "${expected}" FAIL_REGULAR_EXPRESSION "Sanitizer;runtime error")
endfunction()

wick_example_test(examples.perceptron_learns "accuracy (1|0\\.9[0-9]*)\n" example-perceptron)
wick_example_test(examples.lenet_learns "epoch 2 accuracy (1|0\\.9[0-9]*)\n" example-lenet ${scratch}/lenet.safetensors)
# The mean image would score 0.117, and the noise alone is 0.041.
wick_example_test(examples.autoencoder_learns "epoch 3 error 0\\.0[0-6]" example-autoencoder)

wick_example_test(examples.train_saved_model "accuracy"
                  wick train lenet --set normalize=auto --set epochs=3 --device cpu --out ${scratch}/run)
wick_example_test(examples.predict_names_the_classes "classes 0 1 2 3 4\n" example-predict ${scratch}/run)
set_tests_properties(examples.train_saved_model PROPERTIES FIXTURES_SETUP saved_model)
set_property(TEST examples.predict_names_the_classes APPEND PROPERTY FIXTURES_REQUIRED saved_model)
