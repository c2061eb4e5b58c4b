tuner_embed(device/kernels/*)
configure_file(base/version.h.in ${PROJECT_BINARY_DIR}/embedded/common/base/version.h)

tuner_library(tuner_base base fmt::fmt OpenSSL::Crypto Threads::Threads)
tuner_library(tuner_expr expr tuner_base)
tuner_library(tuner_data data tuner_base tuner_messages Eigen3::Eigen)
tuner_library(tuner_device device
  tuner_data PkgConfig::Elf nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
tuner_library(tuner_vendor library tuner_device)
tuner_library(tuner_program program tuner_vendor)
tuner_library(tuner_package package tuner_program LibArchive::LibArchive)
tuner_library(tuner_rpc rpc tuner_data tuner_services spdlog::spdlog nlohmann_json::nlohmann_json)
add_subdirectory(package/c)
