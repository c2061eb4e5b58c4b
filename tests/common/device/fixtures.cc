#include "tests/common/device/fixtures.h"

#include <cstdlib>

#include "common/device/environment.h"

namespace tuner {

ChildEnvironment::ChildEnvironment(const Variables& extra) {
  for (const Variables& variables : {RuntimeEnvironment(scratch()), extra}) {
    for (const auto& [name, value] : variables) Set(name, value);
  }
}

ChildEnvironment::~ChildEnvironment() {
  for (const auto& [name, value] : before_) {
    value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
  }
}

void ChildEnvironment::Set(const std::string& name, const std::string& value) {
  const char* old = std::getenv(name.c_str());
  before_.emplace(name, old == nullptr ? std::nullopt : std::optional<std::string>(old));
  setenv(name.c_str(), value.c_str(), 1);
}

Variables HipDouble(int version) {
  const std::string library = TUNER_BINARY_DIR "/tests/hip_double/libamdhip64.so";
  return {{"TUNER_HIP_LIBRARY", library},
          {"TUNER_HIPRTC_LIBRARY", library},
          {"HIP_DOUBLE_ROCM", std::to_string(version)}};
}

Sources::Sources(const std::vector<std::pair<std::string, std::string>>& files,
                 const std::vector<std::string>& kernels, const Variables& macros) {
  v1::SourceTree& tree = *module.mutable_source();
  tree.set_main(files.at(0).first);
  const fs::path extension = fs::path(tree.main()).extension();
  tree.set_language(extension == ".hip" || extension == ".cu" ? v1::LANGUAGE_HIP
                    : extension == ".cl"                      ? v1::LANGUAGE_OPENCL
                                                              : v1::LANGUAGE_PORTABLE);
  for (const auto& [path, text] : files) {
    fs::create_directories((root.path() / path).parent_path());
    WriteFile(root.path() / path, text);
    tree.add_files()->set_path(path);
  }
  for (const std::string& kernel : kernels) module.add_kernels(kernel);
  for (const auto& [name, body] : macros) {
    v1::Module::Macro& macro = *module.add_macros();
    macro.set_name(name);
    macro.set_body(body);
  }
}

}  // namespace tuner
