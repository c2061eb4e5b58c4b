# Every build compiles it, so that it keeps up with the parsers. Only scripts/fuzz links it.
add_library(fuzz_parsers OBJECT parsers.cc)
target_link_libraries(fuzz_parsers PUBLIC
  tuner_formats tuner_expr tuner_sandbox nlohmann_json::nlohmann_json)

if(TUNER_SANITIZE MATCHES fuzzer)
  # Not their whole libraries, which would bring gRPC and the devices.
  set(common ${PROJECT_SOURCE_DIR}/common)
  add_executable(fuzz ${PROJECT_SOURCE_DIR}/client/option_values.cc
    ${common}/device/amd_kernels.cc ${common}/device/ptxas_kernels.cc
    ${common}/rpc/address.cc ${common}/rpc/cluster.cc)
  target_link_libraries(fuzz PRIVATE fuzz_parsers PkgConfig::Elf)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
