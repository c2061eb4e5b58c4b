#include "tests/support/sandbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <thread>

#include "common/base/error.h"
#include "common/base/process.h"
#include "common/base/stopwatch.h"

namespace tuner::test {
namespace {

Words Join(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The state and the parent, from /proc.
std::pair<char, pid_t> Stat(const fs::path& process) {
  std::string line;
  std::getline(std::ifstream(process / "stat"), line);
  std::pair<char, pid_t> stat('Z', 0);
  if (!line.empty())
    std::istringstream(line.substr(line.rfind(')') + 1)) >> stat.first >> stat.second;
  return stat;
}

}  // namespace

std::vector<Json> Result::Lines() const {
  std::vector<Json> lines;
  std::istringstream stream(out);
  for (std::string line; std::getline(stream, line);) lines.push_back(Json::parse(line));
  return lines;
}

Json Result::Object() const {
  const std::vector<Json> lines = Lines();
  if (lines.size() != 1) throw Error("status {}, and not one object:\n{}\n{}", status, out, err);
  return lines.front();
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  return stream << "status " << result.status << "\n" << result.out << "\n" << result.err;
}

Process::Process(const Words& command, const std::map<std::string, std::string>& environment,
                 const fs::path& directory) {
  const auto create = [&](const char* name) {
    return Descriptor(open((output_.path() / name).c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  };
  const Descriptor out = create("out");
  const Descriptor err = create("err");
  pid_ = Spawn(command, {.environment = environment,
                         .descriptors = {{1, out.get()}, {2, err.get()}},
                         .directory = directory});
}

Process::~Process() {
  if (HasEnded()) return;
  Signal(SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::Signal(int signal) const {
  if (!status_) kill(pid_, signal);
}

bool Process::HasEnded() {
  int status = 0;
  if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_.has_value();
}

Result Process::Wait() {
  for (const Stopwatch waiting; !HasEnded(); std::this_thread::sleep_for(Seconds(0.002))) {
    if (waiting.seconds() > 400) throw Error("a program did not end:\n{}", err());
  }
  return {*status_, ReadFile(output_.path() / "out"), err()};
}

Sandbox::Sandbox(Runtime runtime) {
  const std::string absent = path() / "absent.so";
  const std::string hip =
      runtime == Runtime::kHipDouble ? TUNER_BINARY_DIR "/tests/hip_double/libamdhip64.so" : absent;
  const std::string state = shared_with_children();
  fs::create_directory(state);
  // Where a sanitizer writes its reports.
  const char* writable = std::getenv("TUNER_SANDBOX_WRITE");
  environment_ = {{"TMPDIR", path()},
                  {"XDG_DATA_HOME", path()},
                  {"XDG_CONFIG_HOME", path()},
                  {"XDG_CACHE_HOME", path()},
                  {"HIP_DOUBLE_STATE", state},
                  {"TUNER_SANDBOX_READ", TUNER_SOURCE_DIR "/tests/hip_double/kernel"},
                  {"TUNER_SANDBOX_WRITE", writable != nullptr ? state + ":" + writable : state},
                  {"TUNER_HIP_LIBRARY", hip},
                  {"TUNER_HIPRTC_LIBRARY", hip},
                  {"TUNER_CUDA_LIBRARY", absent},
                  {"TUNER_NVRTC_LIBRARY", absent}};
  if (runtime == Runtime::kPocl) {
    environment_["OCL_ICD_VENDORS"] = "/etc/OpenCL/vendors/pocl.icd";
  } else {
    environment_["TUNER_OPENCL_LIBRARY"] = absent;
  }
}

Sandbox::~Sandbox() {
  const fs::path lock = database() + ".lock";
  for (const Stopwatch waiting; waiting.seconds() < 10 && !TryLock(lock);) {
    std::this_thread::sleep_for(Seconds(0.005));
  }
}

fs::path Sandbox::Locate(const std::string& name) const {
  const bool is_state =
      fnmatch("@(broken|full|slow|unopenable|stuck)-+([0-9])", name.c_str(), FNM_EXTMATCH) == 0;
  return (is_state ? shared_with_children() : path()) / name;
}

std::string Sandbox::Write(const std::string& name, const std::string& content) const {
  fs::create_directories((path() / name).parent_path());
  WriteFile(Locate(name), content);
  return name;
}

void Sandbox::Remove(const std::string& name) const { fs::remove(Locate(name)); }

std::unique_ptr<Process> Sandbox::Start(Words command) const {
  const char* other_build = std::getenv("TUNER_TEST_PROGRAMS");
  command.front() =
      fs::path(other_build != nullptr ? other_build : TUNER_BINARY_DIR "/bin") / command.front();
  return std::make_unique<Process>(command, environment_, path());
}

std::unique_ptr<Process> Sandbox::StartServer() const {
  auto server = Start({"tuner-server", "--listen", address(), "--db", database()});
  WaitUntil("the server to listen", [&] {
    if (server->HasEnded()) throw Error("the server ended: {}", server->err());
    return server->err().find("listening on") != std::string::npos;
  });
  return server;
}

std::unique_ptr<Process> Sandbox::StartWorker(const Words& options) const {
  auto worker = Start(Join({"tuner-worker", "--server", address()}, options));
  WaitUntil("the worker to connect", [&] {
    if (worker->HasEnded()) throw Error("the worker ended: {}", worker->err());
    return std::ranges::any_of(Tunectl({"workers", "--json"}).Lines(),
                               [&](const Json& line) { return line["pid"] == worker->pid(); });
  });
  return worker;
}

std::unique_ptr<Process> Sandbox::StartTunectl(const Words& arguments) const {
  return Start(Join(Join({"tunectl"}, arguments), {"--db", database()}));
}

Result Sandbox::Tune(const std::string& input, const Words& options) const {
  Words words = Join({"tune", input, "--json"}, options);
  if (std::ranges::count(words, "--policy") == 0) words = Join(words, {"--policy", "exhaustive"});
  return Tunectl(words);
}

std::string Sandbox::Submit(const std::string& input, const Words& options) const {
  const Result result = Tunectl(Join({"submit", input}, options));
  if (result.status != 0) throw Error("cannot submit: {}", result.err);
  return result.out.substr(0, result.out.find('\n'));
}

std::vector<Json> Sandbox::Trials(const std::string& job) const {
  return Tunectl({"trials", job, "--json"}).Lines();
}

Json Sandbox::Job(const std::string& job) const {
  for (const Json& line : Tunectl({"jobs", "--json"}).Lines()) {
    if (line["job"] == job) return line;
  }
  return Json::object();
}

void WaitUntil(const std::string& what, const std::function<bool()>& condition) {
  for (const Stopwatch waiting; !condition(); std::this_thread::sleep_for(Seconds(0.02))) {
    if (waiting.seconds() > 120) throw Error("gave up waiting for {}", what);
  }
}

std::vector<pid_t> ChildrenOf(pid_t parent) {
  std::vector<pid_t> children;
  for (const fs::directory_entry& entry : fs::directory_iterator("/proc")) {
    const pid_t pid = std::atoi(entry.path().filename().c_str());
    if (pid > 0 && Stat(entry.path()).second == parent) children.push_back(pid);
  }
  return children;
}

bool IsAlive(pid_t pid) { return Stat(fmt::format("/proc/{}", pid)).first != 'Z'; }

std::string Example(const std::string& name) { return TUNER_SOURCE_DIR "/examples/" + name; }

}  // namespace tuner::test
