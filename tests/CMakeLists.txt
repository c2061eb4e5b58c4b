find_package(GTest REQUIRED)
include(GoogleTest)

tuner_library(tuner_test_support support tuner_base GTest::gmock nlohmann_json::nlohmann_json)
target_compile_options(tuner_test_support PUBLIC -O0)
target_compile_definitions(tuner_test_support PUBLIC
  TUNER_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TUNER_BINARY_DIR="${PROJECT_BINARY_DIR}")

# tuner_test(DIRECTORY [DEPENDENCY...]): one test program from the directory's .cc files.
function(tuner_test directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cc)
  string(REPLACE "/" "_" name ${directory}_test)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE tuner_test_support GTest::gmock_main ${ARGN})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600)
endfunction()

add_subdirectory(hip_double)

tuner_test(common/data tuner_data)
tuner_test(common/expr tuner_expr)
tuner_test(common/device tuner_device)
add_dependencies(common_device_test hip_double)
add_subdirectory(common/device/abi)
tuner_test(server/search tuner_search)
tuner_test(server/tasks tuner_tasks tuner_program)
add_dependencies(server_tasks_test hip_double)
tuner_test(server/jobs tuner_jobs)
tuner_test(worker tuner_daemon)
tuner_test(client tuner_client)
tuner_test(end_to_end SQLite::SQLite3)
add_dependencies(end_to_end_test hip_double tunectl tuner-server tuner-worker tuner-child)
