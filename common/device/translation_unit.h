#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/device/compiler.h"

namespace tuner {

// A Module as any compiler takes it: a short source that defines the macros and includes the main
// file. As -D options, a macro named T or N would break the compiler's own headers.
class TranslationUnit {
 public:
  // The name to give the compiler for `text`.
  static constexpr const char* kName = "tuner_module.hip";

  // Each vendor's words for the other's compiler.
  static std::string_view Dialect();

  // Its arguments must outlive it. Throws a CompileError if the target cannot run its language.
  TranslationUnit(const v1::Module& module, const fs::path& root, const v1::DeviceProfile& target);

  const std::string& text() const { return text_; }
  std::vector<fs::path> IncludeDirectories() const;

  // What hipRTC, NVRTC, hipcc and nvcc are all given: include directories, the language's standard,
  // the size of a wave, and the source's own options in that vendor's words.
  std::vector<std::string> Options() const;
  // With paths as the user knows them.
  void RecordFlags(const std::vector<std::string>& flags, v1::Binary& binary) const;

  // From a compiler's log, with paths as the user knows them.
  CompileError Failure(std::string log) const;
  CompileError MissingKernel(std::string_view name, const std::vector<std::string>& present) const;

 private:
  void DropByteOrderMarks();

  const v1::Module& module_;
  const v1::DeviceProfile& target_;
  fs::path root_;
  std::optional<TemporaryDirectory> copy_;
  std::string text_;
};

}  // namespace tuner
