#pragma once

#include <memory>

#include "common/base/error.h"
#include "common/base/files.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// The compiler rejected a module. The text is its log, with the user's own file names and lines.
class CompileError : public Error {
 public:
  CompileError(bool over_limit, std::string_view log) : Error("{}", log), over_limit_(over_limit) {}
  // Whether it was for too much shared memory, scratch or registers.
  bool over_limit() const { return over_limit_; }

 private:
  bool over_limit_;
};

// A real compiler may abort the process, so only a child that can be lost should hold one.
class Compiler {
 public:
  virtual ~Compiler() = default;

  // `root` holds the module's files. HIP and CUDA need no device; OpenCL needs one of this model.
  // The assembly is PTX or GCN text, and stays empty where the toolchain gives neither.
  v1::Binary Compile(const v1::Module& module, const fs::path& root,
                     const v1::DeviceProfile& target, bool with_assembly = false) {
    return Translate(module, root, target, with_assembly);
  }

 private:
  virtual v1::Binary Translate(const v1::Module& module, const fs::path& root,
                               const v1::DeviceProfile& target, bool with_assembly) = 0;
};

// Throws an Error that names each library tried, and the remedy, if it is not installed.
std::unique_ptr<Compiler> OpenCompiler(v1::Backend backend);

}  // namespace tuner
