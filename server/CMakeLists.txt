tuner_embed(kernels/*)

tuner_library(tuner_search search tuner_expr Eigen3::Eigen)
tuner_library(tuner_store store tuner_data SQLite::SQLite3)
tuner_library(tuner_tasks tasks tuner_search tuner_store tuner_device)
tuner_library(tuner_jobs jobs tuner_tasks spdlog::spdlog)
tuner_library(tuner_dispatch dispatch tuner_jobs Boost::headers)
tuner_library(tuner_api api tuner_dispatch tuner_rpc OpenSSL::SSL)
tuner_program(tuner-server main.cc tuner_api CLI11::CLI11)
