#include "worker/daemon/command_folder.h"

#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>

#include "common/base/error.h"
#include "common/base/text.h"
#include "common/data/names.h"
#include "worker/command_files.h"
#include "worker/daemon/command_output.h"
#include "worker/daemon/command_time.h"
#include "worker/daemon/endings.h"

namespace tuner {
namespace {

constexpr uint64_t kMaxOutputBytes = uint64_t{512} << 20;

// What shows a program this device alone. The worker may itself see only some of the host's.
std::string VisibleDevice(const DeviceSelector& device, const Confinement& confinement) {
  std::string list =
      device.backend == v1::BACKEND_HIP ? confinement.Variable("HIP_VISIBLE_DEVICES") : "";
  if (list.empty()) list = confinement.Variable("CUDA_VISIBLE_DEVICES");
  const int index = device.index.value_or(0);
  if (list.empty()) return std::to_string(index);
  std::vector<std::string> visible;
  boost::split(visible, list, boost::is_any_of(","));
  return visible.at(index);
}

// GNU's linker makes its output executable by chmod, which does nothing in the sandbox.
void AllowExecuting(const fs::path& directory) {
  for (const fs::directory_entry& entry :
       fs::recursive_directory_iterator(directory, fs::directory_options::skip_permission_denied)) {
    if (fs::is_regular_file(entry.symlink_status())) {
      fs::permissions(entry.path(), fs::perms::owner_exec, fs::perm_options::add);
    }
  }
}

}  // namespace

CommandFolder::CommandFolder(const v1::Command& command, Scratch& scratch,
                             const std::atomic<bool>& revoked)
    : command_(command),
      scratch_(scratch),
      revoked_(revoked),
      directory_(scratch.children_directory()) {
  for (const v1::Command::File& file : command.files()) {
    if (!StaysInside(file.path())) throw Error("the path {} leaves its job's folder", file.path());
    const fs::path path = directory_.path() / file.path();
    fs::create_directories(path.parent_path());
    fs::copy_file(scratch.Blob(file.content())->path(), path, fs::copy_options::overwrite_existing);
    if (file.executable()) fs::permissions(path, fs::perms::owner_exec, fs::perm_options::add);
  }
}

// With no device, it is a build's.
v1::ChildRequest CommandFolder::Request(const std::vector<std::string>& words,
                                        const std::string& device) const {
  v1::ChildRequest request;
  v1::ChildRequest::Execute& execute = *request.mutable_execute();
  execute.mutable_words()->Add(words.begin(), words.end());
  execute.set_uses_gpu(!device.empty());
  auto& environment = *execute.mutable_environment();
  for (const auto& variable : command_.environment())
    environment[variable.name()] = variable.value();
  environment["TUNER_DEVICE"] = device;
  // OpenCL has no such variables, and its devices are numbered otherwise.
  if (device.empty() || DeviceSelector::Parse(device).backend != v1::BACKEND_OPENCL) {
    const std::string visible =
        device.empty() ? "-1"
                       : VisibleDevice(DeviceSelector::Parse(device), scratch_.confinement());
    environment["HIP_VISIBLE_DEVICES"] = visible;
    environment["CUDA_VISIBLE_DEVICES"] = visible;
  }
  for (const v1::Command::Output& output : command_.outputs()) {
    if (!output.path().empty()) execute.add_stale(output.path());
  }
  if (command_.time().has_trace()) execute.add_stale(command_.time().trace());
  return request;
}

std::optional<std::string> CommandFolder::Build(Compilers& compilers) {
  if (command_.build().empty()) return std::nullopt;
  const Answer answer = compilers.Execute(
      Request({command_.build().begin(), command_.build().end()}, ""), directory_.path(), revoked_);
  if (answer.reply) throw Error("cannot build: {}", answer.reply->error());
  if (answer.status == 0) {
    AllowExecuting(directory_.path());
    return std::nullopt;
  }
  return Excerpt(fmt::format("{}\n{}", Printed(), Classify(answer, false).detail));
}

Answer CommandFolder::Run(const std::string& device, double seconds) {
  Answer answer =
      Child(scratch_, directory_.path())
          .Call(Request(WordsToRun(command_, directory_.path()), device), seconds, &revoked_);
  // Many programs complain on their standard output, and a wrapper may send a runtime's there.
  if (answer.status != 0) answer.words = Printed() + "\n" + answer.words;
  return answer;
}

// The program may have put a link or a pipe there, and the daemon can read more than it can.
std::string CommandFolder::Read(const fs::path& path) const {
  std::error_code absent;
  const fs::path real = fs::canonical(directory_.path() / path, absent);
  if (absent || !StaysInside(real.lexically_relative(fs::canonical(directory_.path()))) ||
      !fs::is_regular_file(real)) {
    throw InputError("it did not write the file {}", path.string());
  }
  if (fs::file_size(real) > kMaxOutputBytes) {
    throw InputError("{} is larger than the limit of {} MiB", path.string(), kMaxOutputBytes >> 20);
  }
  return ReadFile(real);
}

std::string CommandFolder::Printed() const {
  try {
    return Excerpt(Read(kStdoutFile));
  } catch (const InputError&) {
    return "";
  }
}

double CommandFolder::Microseconds() const {
  const v1::Command::Time& time = command_.time();
  if (time.has_after()) return PrintedTime(time, Read(kStdoutFile));
  if (time.has_trace()) return TracedTime(time, {Read(time.trace())});
  std::vector<std::string> files;
  std::error_code absent;
  for (const fs::path& path :
       fs::recursive_directory_iterator(directory_.path() / kTraceFolder, absent)) {
    if (path.extension() == ".csv")
      files.push_back(Read(path.lexically_relative(directory_.path())));
  }
  return TracedTime(time, files);
}

std::vector<std::string> CommandFolder::Outputs() const {
  std::vector<std::string> outputs;
  for (const v1::Command::Output& output : command_.outputs()) {
    outputs.push_back(
        SelectOutput(command_, output, Read(output.path().empty() ? kStdoutFile : output.path())));
  }
  return outputs;
}

}  // namespace tuner
