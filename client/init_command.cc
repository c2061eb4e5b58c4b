#include <fmt/format.h>

#include <algorithm>

#include "client/commands.h"
#include "client/formats/job_draft.h"
#include "client/formats/source_tree.h"
#include "client/formats/text.h"
#include "client/output_file.h"
#include "client/terminal.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// The file, after the headers beside it that may define its macros and structs.
std::string WithHeaders(const fs::path& path) {
  Blobs blobs;
  const v1::SourceTree tree = CollectSources({.main = path}, blobs);
  std::string text;
  for (const v1::SourceTree::File& file : tree.files()) {
    if (file.path() != tree.main()) text += blobs.at(file.content()) + "\n";
  }
  return text + ReadText(path);
}

const Signature& Choose(const std::vector<Signature>& kernels, const Options& options) {
  if (kernels.empty()) {
    throw InputError("{} has no __global__ or __kernel function", options.input.string());
  }
  std::vector<std::string_view> names;
  for (const Signature& kernel : kernels) {
    if (options.kernel.empty() ? kernels.size() == 1
                               : ("::" + kernel.name).ends_with("::" + options.kernel)) {
      return kernel;
    }
    names.emplace_back(kernel.name);
  }
  throw InputError("choose one of {}'s kernels with --kernel: {}", options.input.string(),
                   fmt::join(names, ", "));
}

}  // namespace

int Init(const Options& options) {
  const fs::path output =
      options.output.empty() ? fs::path(options.input.string() + ".yaml") : options.output;
  const Outline outline = ReadOutline(WithHeaders(options.input));
  const Signature& kernel = Choose(outline.kernels, options);
  if (fs::is_regular_file(fs::symlink_status(output)) ||
      (fs::is_regular_file(output) && fs::file_size(output) > 0)) {
    throw InputError("{} exists; name a new file with --output", output.string());
  }
  CheckOutput(output);
  const fs::path file = fs::proximate(options.input, fs::absolute(output).parent_path());
  SaveOutput(output, DraftJob(file.string(), kernel, outline));
  Tell(fmt::format("wrote {}. Mend its lines marked CHECK, and then run: tunectl tune {}",
                   output.string(), output.string()));
  return kExitSuccess;
}

}  // namespace tuner
