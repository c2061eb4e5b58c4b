tuner_embed(kernels/*)

tuner_library(tuner_sandbox sandbox tuner_base PkgConfig::Seccomp)

tuner_library(tuner_child child tuner_program)
tuner_program(tuner-child child/main.cc tuner_child tuner_sandbox)

tuner_library(tuner_daemon daemon tuner_device tuner_rpc tuner_sandbox spdlog::spdlog Boost::headers)
tuner_program(tuner-worker daemon/main.cc tuner_daemon CLI11::CLI11)
