tuner_embed(kernels/* page/*.css templates/*)

tuner_library(tuner_formats formats tuner_package yaml-cpp nlohmann_json::nlohmann_json onnx_proto
  LibArchive::LibArchive ZLIB::ZLIB)
tuner_library(tuner_exports exports tuner_formats tuner_device)
tuner_library(tuner_client . tuner_exports tuner_rpc)
# The page uses the commands' figures and phrases, and one command uses the page.
tuner_library(tuner_page page tuner_client)
target_link_libraries(tuner_client PUBLIC tuner_page)
tuner_program(tunectl main.cc tuner_client CLI11::CLI11)
