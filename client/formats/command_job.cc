#include "client/formats/command_job.h"

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "client/formats/kernel_argument.h"
#include "client/formats/text.h"

namespace tuner {
namespace {

using Strings = google::protobuf::RepeatedPtrField<std::string>;

constexpr size_t kMaxFiles = 4000;

std::string InsidePath(const Field& field) {
  const fs::path path = fs::path(field.Text()).lexically_normal();
  if (path.empty() || !StaysInside(path)) {
    field.Fail("\"{}\" must be a relative path that stays inside the job's folder", field.Text());
  }
  return path;
}

// A folder stands for all in it but hidden entries and Python's caches.
void FindFiles(const Field& item, const fs::path& path, std::set<std::string>& found) {
  std::error_code error;
  if (!fs::is_directory(item.folder() / path, error)) {
    found.insert(path.lexically_normal());
    if (found.size() > kMaxFiles) item.Fail("a command has at most {} files", kMaxFiles);
    return;
  }
  for (const auto& entry : fs::directory_iterator(item.folder() / path, error)) {
    const std::string name = entry.path().filename();
    if (name.starts_with('.') || name == "__pycache__") continue;
    // A link to a folder may lead in a circle.
    if (!entry.is_symlink() || !entry.is_directory()) FindFiles(item, path / name, found);
  }
  if (error) item.Fail("cannot read {}: {}", path.string(), error.message());
}

void ReadFiles(const Field& field, v1::Command& command, Blobs& blobs) {
  std::set<std::string> paths;
  for (const Field& item : field.Items()) FindFiles(item, InsidePath(item), paths);
  for (const std::string& path : paths) {
    if (ValidUtf8(path) != path) field.Fail("the name of {} is not UTF-8", ValidUtf8(path));
    std::string bytes = field.Blame([&] { return ReadBytes(field.folder() / path); });
    const fs::perms mode = fs::status(field.folder() / path).permissions();
    v1::Command::File& file = *command.add_files();
    file.set_path(path);
    // A script loses its mode in many a download.
    file.set_executable((mode & fs::perms::owner_exec) != fs::perms::none ||
                        bytes.starts_with("#!"));
    file.set_content(AddBlob(blobs, std::move(bytes)));
  }
}

const v1::Command::File* FindFile(const v1::Command& command, const fs::path& path) {
  const auto file = std::ranges::find(command.files(), path.lexically_normal().string(),
                                      &v1::Command::File::path);
  return file == command.files().end() ? nullptr : &*file;
}

Strings ReadWords(const Field& field, const v1::Command& command, const Blobs& blobs) {
  if (!field.IsList() && Words(field.Text()).size() > 1) {
    field.Fail("no shell splits \"{}\" into words; give a list, as in [python3, run.py, \"{{N}}\"]",
               field.key());
  }
  Strings words;
  for (const Field& item : field.Items()) {
    if (item.IsMap())
      item.Fail("put quotes around a word that starts with a brace, as in \"{{N}}\"");
    words.Add(item.Text());
  }
  if (words.empty()) field.Fail("\"{}\" names no program", field.key());
  if (const v1::Command::File* program = FindFile(command, words[0])) {
    const std::string& bytes = blobs.at(program->content());
    const std::string_view first_line = std::string_view(bytes).substr(0, bytes.find('\n'));
    if (first_line.starts_with("\xEF\xBB\xBF#!") ||
        (first_line.starts_with("#!") && first_line.ends_with('\r'))) {
      field.Fail("{} has a byte-order mark or Windows line endings, so Linux cannot start it",
                 words[0]);
    }
    if (!program->executable()) field.Fail("{} is not executable", words[0]);
    words[0] = "./" + program->path();
  }
  return words;
}

v1::Command::Time ReadTime(const Field& field) {
  field.AllowKeys({"after", "unit", "profiler", "trace", "kernel"});
  const auto after = field.Find("after");
  const auto profiler = field.Find("profiler");
  const auto trace = field.Find("trace");
  if (std::ranges::count(std::vector{after.has_value(), profiler.has_value(), trace.has_value()},
                         true) != 1) {
    field.Fail("\"time\" takes one of \"after\", \"profiler\" and \"trace\"");
  }
  if (const auto stray = field.Find(after ? "kernel" : "unit")) {
    stray->Fail("\"unit\" goes with \"after\", and \"kernel\" with a profiler or a trace");
  }
  v1::Command::Time time;
  if (after) {
    if (after->Text().empty()) after->Fail("\"after\" is the text that comes before the time");
    time.set_after(after->Text());
    time.set_unit_us(
        field.Get("unit").Choose<double>({{"s", 1e6}, {"ms", 1e3}, {"us", 1}, {"ns", 1e-3}}));
  } else if (profiler) {
    time.set_profiler(
        profiler->Choose<v1::Command::Profiler>({{"rocprof", v1::Command::PROFILER_ROCPROF},
                                                 {"rocprofv2", v1::Command::PROFILER_ROCPROFV2},
                                                 {"rocprofv3", v1::Command::PROFILER_ROCPROFV3}}));
  } else {
    time.set_trace(InsidePath(*trace));
  }
  if (const auto kernel = field.Find("kernel")) time.set_kernel(kernel->Text());
  return time;
}

v1::Command::Output ReadOutput(const Field& field, const v1::Command& command) {
  v1::Command::Output output;
  if (field.IsMap()) field.AllowKeys({"file", "containing", "type", "tolerance"});
  const Field file = field.IsMap() ? field.Get("file") : field;
  if (file.Text() != "stdout") output.set_path(InsidePath(file));
  if (FindFile(command, output.path()) != nullptr) {
    file.Fail("{} is both a file to send and an output; leave it out of \"files\"", output.path());
  }
  if (!field.IsMap()) return output;
  if (const auto containing = field.Find("containing")) output.set_containing(containing->Text());
  if (const auto name = field.Find("type")) {
    const auto type = FindType(name->Text());
    if (!type) name->Fail("\"{}\" is not a type such as f32 or i64", name->Text());
    output.set_type(*type);
  }
  if (const auto given = field.Find("tolerance")) {
    const v1::Tolerance tolerance = ReadTolerance(*given);
    output.mutable_tolerance()->set_relative(tolerance.relative());
    output.mutable_tolerance()->set_absolute(tolerance.absolute());
  }
  return output;
}

void ReadOutputs(const Field& field, v1::Command& command) {
  if (const auto outputs = field.Find("outputs")) {
    for (const Field& item : outputs->Items()) *command.add_outputs() = ReadOutput(item, command);
  }
  if (command.outputs().empty()) command.add_outputs();
  for (const v1::Command::Output& output : command.outputs()) {
    if (command.time().has_profiler() && output.path().empty() && output.containing().empty()) {
      field.Fail(
          "a profiler prints too, so \"outputs\" must name files, or lines as in "
          "{{file: stdout, containing: result}}");
    }
  }
}

}  // namespace

v1::Command ReadCommand(const Field& field, Blobs& blobs) {
  field.AllowKeys({"files", "build", "run", "environment", "time", "outputs"});
  v1::Command command;
  if (const auto files = field.Find("files")) ReadFiles(*files, command, blobs);
  if (const auto build = field.Find("build"))
    *command.mutable_build() = ReadWords(*build, command, blobs);
  *command.mutable_run() = ReadWords(field.Get("run"), command, blobs);
  if (const auto environment = field.Find("environment")) {
    for (const Field& entry : environment->Entries()) {
      if (entry.IsMap())
        entry.Fail("put quotes around a value that starts with a brace, as in \"{{N}}\"");
      v1::Command::Variable& variable = *command.add_environment();
      variable.set_name(entry.key());
      variable.set_value(entry.Text());
    }
  }
  *command.mutable_time() = ReadTime(field.Get("time"));
  ReadOutputs(field, command);
  return command;
}

}  // namespace tuner
