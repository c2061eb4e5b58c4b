#pragma once

#include <string>
#include <vector>

#include "common/base/files.h"

namespace tuner {

// Where to look for a vendor's library.
struct LibrarySearch {
  // For messages: "the HIP runtime".
  std::string what;
  // If this environment variable is set, it names the only file that is tried.
  std::string variable;
  // Otherwise each name is tried in `preferred`, by the system's loader, and in `usual`.
  std::vector<std::string> names;
  std::vector<fs::path> preferred;
  std::vector<fs::path> usual;
  std::string remedy;
};

LibrarySearch InRocm(std::string what, std::string variable, std::vector<std::string> names);
LibrarySearch InCuda(std::string what, std::string variable, std::vector<std::string> names);

// A library opened with dlopen. It is never closed, since GPU runtimes leave threads behind.
class Library {
 public:
  // Throws an Error that names each file tried, and the remedy.
  explicit Library(const LibrarySearch& search);

  // The file itself, with links followed.
  fs::path File() const;

  // Leaves `function` null if the symbol is absent, or throws if it is `required`.
  template <typename Function>
  void Bind(Function*& function, const char* symbol, bool required = true) const {
    function = reinterpret_cast<Function*>(Find(symbol, required));
  }

 private:
  void* Find(const char* symbol, bool required) const;

  void* handle_ = nullptr;
  std::string advice_;
};

}  // namespace tuner
