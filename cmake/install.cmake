# `cmake --install`, and through cpack a .deb.
include(CMakePackageConfigHelpers)
# One place on every system, which a bundle relies on.
set(CMAKE_INSTALL_LIBDIR lib)
include(GNUInstallDirs)

# The programs find each other by lying side by side.
install(TARGETS tunectl tuner-server tuner-worker tuner-child)

install(TARGETS tuner_model EXPORT tuner INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES common/package/c/tuner_model.h TYPE INCLUDE)
set_target_properties(tuner_model PROPERTIES EXPORT_NAME model)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tuner)
install(EXPORT tuner NAMESPACE tuner:: FILE tunerConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(tunerConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/tunerConfigVersion.cmake DESTINATION ${package_folder})

install(DIRECTORY examples DESTINATION ${CMAKE_INSTALL_DATADIR}/tuner USE_SOURCE_PERMISSIONS)
install(FILES docs/job.schema.json DESTINATION ${CMAKE_INSTALL_DATADIR}/tuner)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

foreach(entry bash:bash-completion/completions/tunectl fish:fish/vendor_completions.d/tunectl.fish)
  string(REPLACE ":" ";" entry ${entry})
  list(GET entry 0 shell)
  list(GET entry 1 path)
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:tunectl>\" completion ${shell}
    OUTPUT_FILE \"${PROJECT_BINARY_DIR}/completion.${shell}\" COMMAND_ERROR_IS_FATAL ANY)")
  cmake_path(GET path PARENT_PATH folder)
  cmake_path(GET path FILENAME name)
  install(FILES ${PROJECT_BINARY_DIR}/completion.${shell}
    DESTINATION ${CMAKE_INSTALL_DATADIR}/${folder} RENAME ${name})
endforeach()

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The tuner project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Tunes GPU kernels, GEMMs, convolutions and ONNX models")
set(CPACK_PACKAGE_DESCRIPTION "tunectl, tuner-server, tuner-worker and the C library that runs models.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# Loaded at run time, and the device that a host without a GPU uses.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ocl-icd-libopencl1, pocl-opencl-icd")
include(CPack)
