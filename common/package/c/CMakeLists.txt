add_library(tuner_model SHARED tuner_model.cc)
target_link_libraries(tuner_model PRIVATE tuner_package)
target_include_directories(tuner_model INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>)
target_link_options(tuner_model PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map
  # Protobuf keeps pointers into it for as long as the process lives.
  LINKER:-z,nodelete)
set_target_properties(tuner_model PROPERTIES SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
