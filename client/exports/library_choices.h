// The solutions that a file for a vendor's library may name.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "client/exports/results.h"
#include "client/formats/blas_call.h"

namespace tuner {

struct Choice {
  const v1::Record* record;
  BlasCall call;
  const v1::Timed* timed;
};

// By the file's own key for a call, if it has one. That says less than a GEMM does, so several
// tasks may fall under it. A solution is chosen only if it was checked on them all.
std::map<std::string, Choice> ChooseSolutions(
    const ExportSource& source, Omissions& omissions,
    const std::function<std::optional<std::string>(const BlasCall&)>& key_of);

// Empty for the library's default choice.
std::string SolutionOf(const v1::Configuration& config);
int IndexOf(const v1::Configuration& config);

// Empty if the device lacks the library.
std::string VersionOf(const v1::DeviceInfo& device, std::string_view library);
// What follows hipBLASLt's version number.
std::string RevisionOf(const std::string& version);
// The major and the minor number.
std::pair<int, int> ReleaseOf(const std::string& version);

}  // namespace tuner
