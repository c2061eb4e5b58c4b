#include "client/local_server.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "client/formats/text.h"
#include "client/interrupt.h"
#include "common/base/process.h"
#include "common/rpc/channel.h"

namespace tuner {
namespace {

using Clock = std::chrono::steady_clock;

constexpr int kBadInputStatus = 2;
constexpr int kLockedStatus = 3;
constexpr uintmax_t kMaxLogBytes = 4 * kMebibyte;
constexpr std::chrono::milliseconds kPoll(2);
constexpr std::chrono::seconds kPatience(30);

// Another server has the lock, or this one's other clients came and went before we attached.
bool LostARace(int status) {
  return WIFEXITED(status) && (WEXITSTATUS(status) == kLockedStatus || WEXITSTATUS(status) == 0);
}

}  // namespace

fs::path DefaultDatabase() {
  // The XDG specification says to ignore a relative path.
  const char* data = std::getenv("XDG_DATA_HOME");
  if (data != nullptr && data[0] == '/') return fs::path(data) / "tuner/tuner.db";
  const char* home = std::getenv("HOME");
  if (home == nullptr || home[0] == '\0') {
    throw InputError("neither XDG_DATA_HOME nor HOME is set; name a database with --db");
  }
  return fs::path(home) / ".local/share/tuner/tuner.db";
}

LocalServer::LocalServer(const fs::path& database)
    : database_(fs::weakly_canonical(fs::absolute(database))), log_(database_.string() + ".log") {
  if (!fs::is_directory(database_.parent_path())) {
    throw InputError("there is no folder {} for the database", database_.parent_path().string());
  }
  if (fs::exists(database_) && !fs::is_regular_file(database_)) {
    throw InputError("the database {} must be a plain file", database.string());
  }
}

std::unique_ptr<Connection> LocalServer::TryAttach() const {
  const fs::path lock = DatabaseLockPath(database_);
  if (!fs::exists(lock)) return nullptr;
  const std::string address(Trim(ReadFile(lock), " \n"));
  return address.empty() ? nullptr : Connection::TryOpen({address}, lock);
}

std::unique_ptr<Connection> LocalServer::AttachOrStart() {
  // How one from an earlier call ends says nothing about the next.
  bool is_new = false;
  const auto began = Clock::now();
  while (true) {
    if (auto connection = TryAttach()) return connection;
    const std::optional<int> status = Reap();
    if (is_new && status && !LostARace(*status)) FailWithLog(*status);
    if (Clock::now() - began > kPatience) {
      throw Error("the server that has {} open does not answer; see {}", database_.string(),
                  log_.string());
    }
    if (!child_ && !status) {
      Start();
      is_new = true;
    }
    Sleep(kPoll + std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - began) / 20);
  }
}

void LocalServer::AwaitExit() {
  const auto deadline = Clock::now() + kPatience;
  while (child_ && !Reap()) {
    if (Clock::now() > deadline) kill(*child_, SIGKILL);
    std::this_thread::sleep_for(kPoll);
  }
}

void LocalServer::Start() {
  const Descriptor log(open(log_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (log.get() < 0) throw InputError("cannot write {}: {}", log_.string(), std::strerror(errno));
  if (fs::file_size(log_) > kMaxLogBytes) fs::resize_file(log_, 0);
  log_start_ = fs::file_size(log_);
  child_ = Spawn({SiblingProgram("tuner-server"), "--local", "--db", database_},
                 {.descriptors = {{STDERR_FILENO, log.get()}}, .dies_with_parent = false});
}

std::optional<int> LocalServer::Reap() {
  int status = 0;
  if (!child_ || waitpid(*child_, &status, WNOHANG) == 0) return std::nullopt;
  child_.reset();
  return status;
}

void LocalServer::FailWithLog(int status) const {
  std::string text = ReadFile(log_);
  text.erase(0, log_start_);
  const std::string_view words = Lines(Trim(text, " \n")).back();
  if (!WIFEXITED(status) || words.empty()) {
    throw Error("tuner-server ended with {}; see {}", DescribeExit(status), log_.string());
  }
  if (WEXITSTATUS(status) == kBadInputStatus) throw InputError("{}", words);
  throw Error("{}", words);
}

}  // namespace tuner
