// What the formats ask of a job's results.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "client/exports/exports.h"

namespace tuner {

// Whether it is one of a vendor library's solutions.
bool IsLibrary(const v1::Configuration& config);

// These have had their playoff, or else are null.
const v1::Timed* OwnBest(const v1::TaskStatus& task);
const v1::Timed* LibraryBest(const v1::TaskStatus& task);

// These throw InputError, naming the option that chooses among several.
const v1::Record& OnlyTask(const ExportSource& source);
const v1::DeviceInfo& OnlyDevice(const ExportSource& source);

// Gathers the tasks that a format leaves out, to tell of each reason once.
class Omissions {
 public:
  void Add(const v1::Record& record, const std::string& reason);
  // Then throws an Error if `nothing_is_left`.
  void Tell(const ExportSource& source, bool nothing_is_left) const;

 private:
  std::map<std::string, std::vector<std::string>> names_by_reason_;
};

}  // namespace tuner
