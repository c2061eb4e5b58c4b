// The formats of `tunectl export`. Each throws InputError for a job that it does not apply to, and
// Error if the job has no result to give.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "client/formats/blobs.h"
#include "tuner/v1/export_service.pb.h"
#include "tuner/v1/status.pb.h"

namespace tuner {

// A job's results, and ways to learn more of them.
struct ExportSource {
  v1::JobStatus job;
  // Not empty.
  std::vector<v1::Record> tasks;

  // As BuildPrograms.
  std::function<std::vector<v1::Built>(const v1::BuildRequest&, Blobs& sources)> build;
  // All of the job's trials. A records file has none.
  std::function<std::vector<v1::Trial>()> trials;
  // Tells the user of what is left out.
  std::function<void(const std::string&)> note;
};

struct HeaderOptions {
  std::string name_space = "tuned";
  // If set, the results are ignored, and each shape gets its untuned default for this chip.
  std::string target;
};

std::string KernelHeader(const ExportSource& source, const HeaderOptions& options);

// `validators` are as in JobOptions.
std::string TunableOpFile(const ExportSource& source, const std::vector<std::string>& validators);
std::string HipblasltOverrideFile(const ExportSource& source);

std::string ResultsCsv(const ExportSource& source);
std::string T4File(const ExportSource& source);
std::string KernelTunerCache(const ExportSource& source);

std::string MacroHeader(const ExportSource& source);
// The files' contents, by their names.
std::map<std::string, std::string> KernelFolder(const ExportSource& source,
                                                const std::string& name_space);

}  // namespace tuner
