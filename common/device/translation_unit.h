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

  // `module` must outlive this. Throws a CompileError if the target cannot run its language.
  TranslationUnit(const v1::Module& module, const fs::path& root, const v1::DeviceProfile& target);

  const std::string& text() const { return text_; }
  std::vector<fs::path> IncludeDirectories() const;

  // From a compiler's log, with paths as the user knows them.
  CompileError Failure(std::string log) const;
  CompileError MissingKernel(std::string_view name, const std::vector<std::string>& present) const;

 private:
  void DropByteOrderMarks();

  const v1::Module& module_;
  fs::path root_;
  std::optional<TemporaryDirectory> copy_;
  std::string text_;
};

}  // namespace tuner
