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
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 600 LABELS ${name})
endfunction()

add_subdirectory(fuzz)
add_subdirectory(hip_double)
add_subdirectory(library_doubles)

tuner_test(common/data tuner_data)
tuner_test(common/expr tuner_expr)
tuner_test(common/device tuner_device)
add_dependencies(common_device_test hip_double)
add_subdirectory(common/device/abi)
tuner_test(server/search tuner_search)
tuner_library(tuner_operator_harness server/harness tuner_test_support tuner_tasks tuner_program)
add_dependencies(tuner_operator_harness hip_double)
tuner_test(server/operators tuner_operator_harness)
tuner_test(server/layers tuner_operator_harness)
tuner_test(server/graph tuner_operator_harness tuner_graph)
tuner_test(common/library tuner_program tuner_operators)
add_dependencies(common_library_test library_doubles)
tuner_test(common/package tuner_package)
tuner_test(server/store tuner_store)
tuner_test(server/jobs tuner_dispatch)
tuner_test(worker tuner_daemon tuner_operators)
add_dependencies(worker_test hip_double library_doubles tuner-child)
# A daemon looks for its child beside itself.
file(CREATE_LINK ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tuner-child ${PROJECT_BINARY_DIR}/tests/tuner-child
  SYMBOLIC)
tuner_test(client tuner_client)
tuner_test(end_to_end tuner_rpc tuner_formats PkgConfig::Seccomp SQLite::SQLite3)
add_dependencies(end_to_end_test hip_double library_doubles tuner_model
  tunectl tuner-server tuner-worker tuner-child)
add_test(NAME deploy COMMAND ${PROJECT_SOURCE_DIR}/deploy/check ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
# Debian's own Python, which has the packages that install-packages brings.
add_test(NAME job_schema COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/job_schema.py ${PROJECT_SOURCE_DIR})
if(NOT TUNER_SANITIZE AND PROJECT_BINARY_DIR STREQUAL ${PROJECT_SOURCE_DIR}/build)
  add_test(NAME install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install)
endif()
