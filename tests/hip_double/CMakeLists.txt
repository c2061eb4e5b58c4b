find_path(TUNER_HIP_HEADERS hip/hip_runtime_api.h PATHS /opt/rocm/include)
if(NOT TUNER_HIP_HEADERS)
  message(WARNING "HIP's headers are missing, so the tests that use its double will fail")
  add_custom_target(hip_double)
  return()
endif()

find_package(Boost REQUIRED COMPONENTS context)
find_program(TUNER_DOUBLE_COMPILER NAMES clang++-16 clang++)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
# The product's own libraries are not position-independent.
set(base ${PROJECT_SOURCE_DIR}/common/base)
add_library(hip_double SHARED ${sources} ${base}/error.cc ${base}/files.cc ${base}/process.cc)
set_target_properties(hip_double PROPERTIES OUTPUT_NAME amdhip64 CXX_VISIBILITY_PRESET hidden)
target_include_directories(hip_double SYSTEM PRIVATE ${TUNER_HIP_HEADERS})
target_compile_definitions(hip_double PRIVATE __HIP_PLATFORM_AMD__
  DOUBLE_COMPILER="${TUNER_DOUBLE_COMPILER}"
  DOUBLE_BUILTINS="${CMAKE_CURRENT_SOURCE_DIR}/kernel/builtins.h")
# A fault leaves a fiber by longjmp, which the fortified one takes for an attack.
target_compile_options(hip_double PRIVATE -U_FORTIFY_SOURCE)
target_link_options(hip_double PRIVATE LINKER:--no-undefined)
target_link_libraries(hip_double PRIVATE
  tuner_settings Boost::context PkgConfig::Elf fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
if(TUNER_SANITIZE)
  # It stands for a vendor's library, and makes wild accesses on purpose.
  target_compile_options(hip_double PRIVATE -fno-sanitize=all)
  target_link_options(hip_double PRIVATE -fno-sanitize=all)
endif()
