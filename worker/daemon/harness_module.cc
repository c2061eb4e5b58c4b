#include "worker/daemon/harness_module.h"

#include "common/base/hash.h"
#include "worker/harness_kernels.h"

namespace tuner {

std::string HarnessSource() {
  return
#include "worker/kernels/harness.kernel.inc"
      ;
}

v1::Module HarnessModule() {
  v1::Module module;
  v1::SourceTree& source = *module.mutable_source();
  source.set_language(v1::LANGUAGE_PORTABLE);
  source.set_main("harness.kernel");
  v1::SourceTree::File& file = *source.add_files();
  file.set_path(source.main());
  file.set_content(Hash(HarnessSource()));

  const auto define = [&](const std::string& name, size_t value) {
    v1::Module::Macro& macro = *module.add_macros();
    macro.set_name(name);
    macro.set_body(std::to_string(value));
  };
  define("GUARD", kGuardBytes);
  define("THREADS", kHarnessThreads);
  for (int type = v1::DataType_MIN; type <= v1::DataType_MAX; ++type) {
    define(v1::DataType_Name(type), type);
  }
  for (const char* kernel : kHarnessKernelNames) module.add_kernels(kernel);
  return module;
}

}  // namespace tuner
