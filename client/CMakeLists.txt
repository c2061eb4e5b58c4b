tuner_embed(kernels/*)

tuner_library(tuner_formats formats tuner_data yaml-cpp)
tuner_library(tuner_client . tuner_formats tuner_rpc nlohmann_json::nlohmann_json CLI11::CLI11)
tuner_program(tunectl main.cc tuner_client)
