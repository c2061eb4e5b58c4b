#include "worker/daemon/child.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/read.hpp>
#include <boost/asio/write.hpp>
#include <csignal>
#include <deque>
#include <fstream>
#include <thread>

#include "common/base/error.h"
#include "common/base/stopwatch.h"
#include "worker/daemon/endings.h"
#include "worker/framing.h"

namespace tuner {
namespace {

namespace asio = boost::asio;
using ErrorCode = boost::system::error_code;

constexpr size_t kMaxWords = size_t{32} << 10;
constexpr FrameLength kMaxReplyBytes = 256 << 20;
// For one request, in replies and words together.
constexpr size_t kMaxOutputBytes = size_t{2} * kMaxReplyBytes;
constexpr double kWeighingSeconds = 0.05;
// How often a job's program, which has no link to close, is looked at.
constexpr double kExitSeconds = 0.005;
// Longer than amdgpu takes to give up preempting a queue.
constexpr double kReapSeconds = 12;
// For the rest of a fatal message, and the abort that usually follows it.
constexpr double kLastWordsSeconds = 0.1;

// No limit of the kernel's will do: GPU runtimes map far more than they use.
uint64_t ResidentBytes(pid_t pid) {
  uint64_t mapped = 0;
  uint64_t resident = 0;
  std::ifstream(fmt::format("/proc/{}/statm", pid)) >> mapped >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

}  // namespace

class Child::Process {
 public:
  Process(const Scratch& scratch, fs::path directory)
      : executes_(!directory.empty()), memory_bytes_(scratch.confinement().memory_bytes()) {
    if (!executes_) directory = directory_.emplace(scratch.children_directory()).path();
    std::array<int, 2> link{};
    std::array<int, 2> words{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, link.data()) != 0)
      ThrowErrno("socketpair");
    link_.assign(link[0]);
    const Descriptor their_link(link[1]);
    if (pipe2(words.data(), O_CLOEXEC) != 0) ThrowErrno("pipe");
    stderr_.assign(words[0]);
    const Descriptor their_stderr(words[1]);

    const SpawnOptions options{
        .environment = scratch.confinement().Environment(directory),
        .descriptors = {{STDERR_FILENO, their_stderr.get()}, {kChildDescriptor, their_link.get()}},
        .directory = directory,
        .inherits_environment = false};
    pid_ = Spawn(
        executes_ ? scratch.confinement().command_for_programs() : scratch.confinement().command(),
        options);
    ReadReply();
    ReadWords();
  }

  ~Process() {
    Kill();
    Reap();
  }

  bool usable() {
    io_.poll();
    return !finished_ && !closed_ && output_bytes_ <= kMaxOutputBytes;
  }
  int requests() const { return requests_; }

  void Send(const v1::ChildRequest& request) {
    io_.poll();
    words_.clear();
    output_bytes_ = 0;
    ++requests_;
    outgoing_ = Frame(request);
    asio::async_write(link_, asio::buffer(outgoing_), [](ErrorCode, size_t) {});
    io_.poll();
  }

  Answer Await(double seconds, const std::atomic<bool>* abandoned) {
    Answer answer;
    answer.phase.set_seconds(seconds);
    Clock::time_point deadline = Clock::now() + Seconds(seconds);
    Clock::time_point doomed = Clock::time_point::max();
    size_t scanned = 0;
    while (true) {
      // Before any verdict: the daemon may have been stopped while the child went on, and the two
      // channels do not keep each other's order.
      io_.poll();
      for (; !replies_.empty() && replies_.front().has_phase(); replies_.pop_front()) {
        answer.phase = replies_.front().phase();
        deadline = answer.phase.seconds() > 0 ? Clock::now() + Seconds(answer.phase.seconds())
                                              : Clock::time_point::max();
      }
      if (!replies_.empty()) {
        answer.reply = std::move(replies_.front());
        replies_.pop_front();
        finished_ = answer.reply->last();
        break;
      }
      if (const std::optional<std::string> excess = Excess()) {
        Kill();
        answer.status = Reap();
        io_.poll();
        words_ += fmt::format("\nkilled for {}", *excess);
        break;
      }
      // A job's program has no link, so its closing says nothing.
      if (executes_ ? HasExited() : closed_) {
        if (executes_) Kill();
        // It may have said why it could not become that program.
        io_.poll();
        if (!replies_.empty()) continue;
        answer.status = Reap();
        break;
      }
      if (abandoned != nullptr && *abandoned) doomed = std::min(doomed, Clock::now() + Seconds(1));
      if (std::exchange(scanned, words_heard_) != words_heard_ && IsFatal(words_)) {
        doomed = std::min(doomed, Clock::now() + Seconds(kLastWordsSeconds));
      }
      if (Clock::now() >= std::min(deadline, doomed)) {
        Kill();
        break;
      }
      io_.run_one_until(std::min(
          {deadline, doomed, Clock::now() + Seconds(executes_ ? kExitSeconds : kWeighingSeconds)}));
    }
    io_.poll();
    answer.words = words_;
    return answer;
  }

 private:
  std::optional<std::string> Excess() {
    if (output_bytes_ > kMaxOutputBytes) {
      return fmt::format("writing more than {} MiB", kMaxOutputBytes >> 20);
    }
    if (since_weighed_.seconds() < kWeighingSeconds) return std::nullopt;
    since_weighed_ = {};
    if (ResidentBytes(pid_) <= memory_bytes_) return std::nullopt;
    return fmt::format("taking more than {} MiB of memory; see --sandbox-memory",
                       memory_bytes_ >> 20);
  }

  void ReadReply() {
    asio::async_read(
        link_, asio::buffer(&length_, sizeof length_), [this](ErrorCode error, size_t) {
          closed_ = error || length_ > kMaxReplyBytes;
          output_bytes_ += sizeof length_ + length_;
          if (closed_ || output_bytes_ > kMaxOutputBytes) return;
          incoming_.resize(length_);
          asio::async_read(link_, asio::buffer(incoming_), [this](ErrorCode error, size_t) {
            v1::ChildReply reply;
            closed_ = error || !reply.ParseFromString(incoming_);
            if (closed_) return;
            replies_.push_back(std::move(reply));
            ReadReply();
          });
        });
  }

  void ReadWords() {
    stderr_.async_read_some(asio::buffer(block_), [this](ErrorCode error, size_t bytes) {
      if (error) return;
      words_.append(block_.data(), bytes);
      words_heard_ += bytes;
      if (words_.size() > kMaxWords) words_.erase(kMaxWords / 2, words_.size() - kMaxWords);
      output_bytes_ += bytes;
      if (output_bytes_ <= kMaxOutputBytes) ReadWords();
    });
  }

  // It stays a zombie, so that its id still names its group.
  bool HasExited() const {
    siginfo_t info{};
    return waitid(P_PID, pid_, &info, WEXITED | WNOHANG | WNOWAIT) != 0 || info.si_pid != 0;
  }

  void Kill() {
    finished_ = true;
    if (reaped_) return;
    kill(-pid_, SIGKILL);
    kill(pid_, SIGKILL);
  }

  std::optional<int> Reap() {
    for (const Stopwatch waiting; !reaped_ && waiting.seconds() < kReapSeconds;) {
      int status = 0;
      if (waitpid(pid_, &status, WNOHANG) != 0) {
        reaped_ = true;
        return status;
      }
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return std::nullopt;
  }

  // Its own, so that what a crash leaves behind goes with it.
  std::optional<TemporaryDirectory> directory_;
  const bool executes_;
  const uint64_t memory_bytes_;
  Stopwatch since_weighed_;
  size_t output_bytes_ = 0;
  asio::io_context io_{1};
  // A program may close every channel and run on.
  asio::executor_work_guard<asio::io_context::executor_type> work_{io_.get_executor()};
  asio::posix::stream_descriptor link_{io_};
  asio::posix::stream_descriptor stderr_{io_};
  pid_t pid_ = 0;
  int requests_ = 0;
  bool closed_ = false;
  bool finished_ = false;
  bool reaped_ = false;

  std::string outgoing_;
  FrameLength length_ = 0;
  std::string incoming_;
  std::deque<v1::ChildReply> replies_;
  std::array<char, 4096> block_{};
  std::string words_;
  size_t words_heard_ = 0;
};

Child::Child(const Scratch& scratch) : Child(scratch, {}) {}
Child::Child(const Scratch& scratch, const fs::path& directory)
    : process_(std::make_unique<Process>(scratch, directory)) {}
Child::~Child() = default;
bool Child::usable() { return process_->usable(); }
int Child::requests() const { return process_->requests(); }
void Child::Send(const v1::ChildRequest& request) { process_->Send(request); }
Answer Child::Await(double seconds, const std::atomic<bool>* abandoned) {
  return process_->Await(seconds, abandoned);
}

}  // namespace tuner
