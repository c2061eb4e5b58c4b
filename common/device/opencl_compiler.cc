#include <fcntl.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "common/device/backends.h"
#include "common/device/opencl_kernel.h"
#include "common/device/translation_unit.h"

namespace tuner {
namespace {

// The options as the one string that OpenCL takes. No way of quoting a space in it works for all
// drivers, so such a directory goes by the name of a descriptor, which this keeps open.
class Options {
 public:
  Options(const v1::SourceTree& source, const TranslationUnit& unit) {
    for (fs::path directory : unit.IncludeDirectories()) {
      words_.push_back("-I" + directory.string());
      if (directory.string().find(' ') != std::string::npos) {
        const Descriptor& opened =
            directories_.emplace_back(open(directory.c_str(), O_PATH | O_CLOEXEC));
        directory = fmt::format("/proc/self/fd/{}", opened.get());
      }
      text_ += " -I " + directory.string();
    }
    for (const std::string& option : source.options()) {
      text_ += " " + option;
      words_.push_back(option);
    }
  }

  const std::string& text() const { return text_; }
  const std::vector<std::string>& words() const { return words_; }

 private:
  std::string text_ = "-cl-kernel-arg-info";
  std::vector<std::string> words_{text_};
  std::vector<Descriptor> directories_;
};

class OpenClCompiler final : public Compiler {
 private:
  v1::Binary Translate(const v1::Module& module, const fs::path& root,
                       const v1::DeviceProfile& target, bool with_assembly) override {
    const TranslationUnit unit(module, root, target);
    const Model& model = Find(target.arch());
    const Options options(module.source(), unit);
    const ClHandle<cl_program> program = Build(model, unit, options.text());

    v1::Binary binary;
    const std::vector<std::string> present = KernelNames(program.get());
    for (const std::string& name : module.kernels()) {
      if (std::ranges::find(present, name) == present.end()) {
        throw unit.MissingKernel(name, present);
      }
      *binary.add_kernels() = OpenClKernel(api_, model.device, program.get(), name).info();
    }
    binary.set_code(Code(program.get()));
    unit.RecordFlags(options.words(), binary);
    // NVIDIA's binary is PTX.
    if (with_assembly && binary.code().starts_with("//")) {
      binary.set_assembly(binary.code().substr(0, binary.code().find('\0')));
    }
    return binary;
  }

  struct Model {
    cl_device_id device;
    ClHandle<cl_context> context;
  };

  const Model& Find(const std::string& name) {
    if (const auto known = models_.find(name); known != models_.end()) return known->second;
    for (cl_device_id device : api_.Devices()) {
      if (QueryCl<std::string>(api_.clGetDeviceInfo, device, CL_DEVICE_NAME) != name) continue;
      return models_.emplace(name, Model{device, api_.CreateContext(device)}).first->second;
    }
    throw Error("OpenCL compiles only for devices that are present, and '{}' is not", name);
  }

  ClHandle<cl_program> Build(const Model& model, const TranslationUnit& unit,
                             const std::string& options) const {
    const char* text = unit.text().c_str();
    cl_int status = CL_SUCCESS;
    ClHandle<cl_program> program(
        api_.clCreateProgramWithSource(model.context.get(), 1, &text, nullptr, &status),
        api_.clReleaseProgram);
    CheckCl("clCreateProgramWithSource", status);
    status =
        api_.clBuildProgram(program.get(), 1, &model.device, options.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS) {
      const auto log = QueryCl<std::string>(api_.clGetProgramBuildInfo, program.get(), model.device,
                                            CL_PROGRAM_BUILD_LOG);
      throw unit.Failure(status == CL_INVALID_BUILD_OPTIONS ? "invalid options\n" + log : log);
    }
    CheckCl("clBuildProgram", status);
    return program;
  }

  std::vector<std::string> KernelNames(cl_program program) const {
    std::istringstream list(
        QueryCl<std::string>(api_.clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES));
    std::vector<std::string> names;
    for (std::string name; std::getline(list, name, ';');) names.push_back(name);
    return names;
  }

  // This is when PoCL generates machine code, for every kernel of the program.
  std::string Code(cl_program program) const {
    std::string code(QueryCl<size_t>(api_.clGetProgramInfo, program, CL_PROGRAM_BINARY_SIZES), 0);
    char* destination = code.data();
    CheckCl("clGetProgramInfo", api_.clGetProgramInfo(program, CL_PROGRAM_BINARIES,
                                                      sizeof(destination), &destination, nullptr));
    return code;
  }

  const OpenClApi api_;
  std::map<std::string, Model> models_;
};

}  // namespace

std::unique_ptr<Compiler> OpenOpenClCompiler() { return std::make_unique<OpenClCompiler>(); }

}  // namespace tuner
