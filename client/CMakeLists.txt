tuner_embed(kernels/* templates/*)

tuner_library(tuner_formats formats tuner_data yaml-cpp nlohmann_json::nlohmann_json onnx_proto
  LibArchive::LibArchive ZLIB::ZLIB)
tuner_library(tuner_exports exports tuner_formats tuner_device)
tuner_library(tuner_client . tuner_exports tuner_package tuner_rpc)
tuner_program(tunectl main.cc tuner_client CLI11::CLI11)
