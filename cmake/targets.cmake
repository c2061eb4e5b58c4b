# What every target of the project shares. Includes are written from the repository's root.
add_library(tuner_settings INTERFACE)
target_include_directories(tuner_settings INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR}/embedded)
target_compile_options(tuner_settings INTERFACE
  -Wall -Wextra -Werror -Wno-missing-field-initializers
  # GCC 12 reports overlaps inside std::string that cannot happen (GCC bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
target_link_options(tuner_settings INTERFACE LINKER:--as-needed)

# tuner_library(NAME DIRECTORY [DEPENDENCY...]): every .cc file of one directory but its main.cc.
function(tuner_library name directory)
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.cc)
  list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC tuner_settings ${ARGN})
endfunction()

# tuner_program(NAME SOURCE [DEPENDENCY...])
function(tuner_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE tuner_settings ${ARGN})
endfunction()

# tuner_embed(GLOB...): lets C++ read a text file as a string literal, by #include "PATH.inc".
function(tuner_embed)
  file(GLOB files CONFIGURE_DEPENDS ${ARGN})
  foreach(file IN LISTS files)
    file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${file})
    file(READ ${file} text)
    file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/embedded/${name}.inc
      CONTENT "R\"embedded(@text@)embedded\"\n" @ONLY)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
  endforeach()
endfunction()
