#pragma once

// The time of a job's own program. Each function throws an InputError that says what is wrong with
// what the program left.

#include <string>
#include <vector>

#include "tuner/v1/command.pb.h"

namespace tuner {

// What to run: the command's own words, after its profiler's if it has one.
std::vector<std::string> WordsToRun(const v1::Command& command, const std::string& directory);

// These give microseconds.
double PrintedTime(const v1::Command::Time& time, const std::string& output);
// From the CSV files of rocprof, rocprofv2 or rocprofv3. Those that are no kernel trace are
// skipped.
double TracedTime(const v1::Command::Time& time, const std::vector<std::string>& files);

}  // namespace tuner
