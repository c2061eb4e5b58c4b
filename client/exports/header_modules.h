#pragma once

#include <map>
#include <set>
#include <string>

#include "client/formats/blobs.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// Portable modules as C++ for one header, each in a namespace of its own.
class HeaderModules {
 public:
  // Both must outlive this.
  HeaderModules(const v1::DeviceProfile& profile, const Blobs& sources)
      : profile_(profile), sources_(sources) {}

  // Returns the name of its namespace. An equal module is not added twice.
  std::string Add(const v1::Module& module);

  // It leaves every macro as it found it.
  std::string Text() const;
  // The compiler's options that any module asks for.
  const std::set<std::string>& options() const { return options_; }

 private:
  void Inline(std::string_view text, const v1::SourceTree& tree, int depth,
              std::set<std::string>& macros);

  const v1::DeviceProfile& profile_;
  const Blobs& sources_;
  std::map<std::string, std::string> names_;
  std::set<std::string> macros_;
  std::set<std::string> options_;
  std::string text_;
};

}  // namespace tuner
