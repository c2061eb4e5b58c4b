#include "worker/daemon/command_time.h"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <boost/tokenizer.hpp>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <sstream>

#include "common/base/error.h"
#include "common/base/statistics.h"
#include "worker/command_files.h"

namespace tuner {
namespace {

using Fields = std::vector<std::string>;
// Microseconds of each launch, by the kernel's name.
using Launches = std::map<std::string, std::vector<double>>;

Fields Split(const std::string& line) {
  using Separator = boost::escaped_list_separator<char>;
  const boost::tokenizer<Separator> tokens(line, Separator("", ",", "\""));
  Fields fields(tokens.begin(), tokens.end());
  for (std::string& field : fields) boost::trim(field);
  return fields;
}

// The header's size if it has neither.
size_t Column(const Fields& header, const char* older, const char* newer) {
  return std::min(std::ranges::find(header, older), std::ranges::find(header, newer)) -
         header.begin();
}

uint64_t Timestamp(const std::string& field) {
  uint64_t value = 0;
  const char* end = field.data() + field.size();
  if (std::from_chars(field.data(), end, value).ptr != end || value == 0) {
    throw InputError("the trace has \"{:.40}\" where a timestamp should be", field);
  }
  return value;
}

// False if it is no kernel trace.
bool ReadTrace(const std::string& file, Launches& launches) {
  std::istringstream lines(file);
  std::string line;
  std::getline(lines >> std::ws, line);
  const Fields header = Split(line);
  const size_t name = Column(header, "KernelName", "Kernel_Name");
  const size_t start = Column(header, "BeginNs", "Start_Timestamp");
  const size_t end = Column(header, "EndNs", "End_Timestamp");
  if (std::max({name, start, end}) == header.size()) return false;
  const size_t unfilled = Column(header, "sig", "sig");
  const bool may_lack_two = unfilled + 1 < header.size() && header[unfilled + 1] == "obj";
  while (std::getline(lines >> std::ws, line)) {
    Fields row = Split(line);
    // rocprofv2's first file plugin names the columns sig and obj, and writes nothing for them.
    if (may_lack_two && row.size() + 2 == header.size()) {
      row.insert(row.begin() + static_cast<ptrdiff_t>(unfilled), 2, "");
    }
    if (row.size() != header.size()) {
      throw InputError("a row of the trace has {} values under {} names: {:.200}", row.size(),
                       header.size(), line);
    }
    const uint64_t from = Timestamp(row[start]);
    const uint64_t to = Timestamp(row[end]);
    if (to <= from)
      throw InputError("in the trace, {:.100} does not end after it starts", row[name]);
    launches[row[name]].push_back(static_cast<double>(to - from) / 1000);
  }
  return true;
}

}  // namespace

std::vector<std::string> WordsToRun(const v1::Command& command, const std::string& directory) {
  const std::string folder = directory + "/" + kTraceFolder;
  std::vector<std::string> words;
  switch (command.time().profiler()) {
    case v1::Command::PROFILER_ROCPROF:
      words = {"rocprof", "--timestamp",      "on", "-t", directory + "/" + kRunFolder,
               "-o",      folder + "/run.csv"};
      break;
    case v1::Command::PROFILER_ROCPROFV2:
      words = {"rocprofv2", "--kernel-trace", "-d", folder, "-o", "run"};
      break;
    case v1::Command::PROFILER_ROCPROFV3:
      // From ROCm 7 on, it writes no CSV unless it is asked. Each process names its own file.
      words = {"rocprofv3", "--kernel-trace", "--output-format", "csv", "-d", folder, "--"};
      break;
    default:
      break;
  }
  words.insert(words.end(), command.run().begin(), command.run().end());
  return words;
}

double PrintedTime(const v1::Command::Time& time, const std::string& output) {
  const std::string& mark = time.after();
  std::vector<double> times;
  for (size_t at = output.find(mark); at != std::string::npos; at = output.find(mark, at + 1)) {
    const size_t first =
        std::min(output.find_first_not_of(" \t:=", at + mark.size()), output.size());
    const std::string_view rest =
        std::string_view(output).substr(first, output.find('\n', first) - first);
    double value = 0;
    const auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc()) continue;
    const std::string_view after = rest.substr(end - rest.data());
    // "1,234.5" is not 1, and nor is "1,5".
    const bool is_cut = after.size() > 1 && after[0] == ',' && after[1] >= '0' && after[1] <= '9';
    if (is_cut || !std::isfinite(value) || value <= 0) {
      throw InputError("it printed \"{:.40}\" after \"{}\", which is no time", rest, mark);
    }
    times.push_back(value * time.unit_us());
  }
  if (times.empty()) throw InputError("it printed no time after \"{}\"", mark);
  return Median(times);
}

double TracedTime(const v1::Command::Time& time, const std::vector<std::string>& files) {
  Launches launches;
  bool has_trace = false;
  for (const std::string& file : files) has_trace |= ReadTrace(file, launches);
  if (!has_trace) {
    throw InputError(
        "it left no kernel trace with timestamps; a profiler writes one only if the program "
        "launches a kernel and exits normally");
  }
  double sum = 0;
  std::string names;
  for (const auto& [name, times] : launches) {
    names += fmt::format("\n  {:.100}", name);
    if (name.find(time.kernel()) == std::string::npos) continue;
    sum += time.kernel().empty() ? std::accumulate(times.begin(), times.end(), 0.0) : Median(times);
  }
  if (sum == 0) {
    throw InputError("the trace has no kernel whose name contains \"{}\"; it has{}", time.kernel(),
                     names.empty() ? " none" : names);
  }
  return sum;
}

}  // namespace tuner
