add_custom_target(library_doubles)
if(NOT TUNER_HIP_HEADERS)
  return()
endif()

add_library(library_doubles_common OBJECT arithmetic.cc solutions.cc)
target_link_libraries(library_doubles_common PUBLIC tuner_settings)

foreach(library IN ITEMS hipblaslt rocblas MIOpen)
  string(TOLOWER ${library} name)
  add_library(${name}_double SHARED ${name}.cc)
  set_target_properties(${name}_double PROPERTIES OUTPUT_NAME ${library})
  target_link_libraries(${name}_double PRIVATE library_doubles_common hip_double)
  add_dependencies(library_doubles ${name}_double)
endforeach()

if(TUNER_SANITIZE)
  # They stand for a vendor's libraries, as the double of HIP does.
  foreach(target IN ITEMS library_doubles_common hipblaslt_double rocblas_double miopen_double)
    target_compile_options(${target} PRIVATE -fno-sanitize=all)
    target_link_options(${target} PRIVATE -fno-sanitize=all)
  endforeach()
endif()
