#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "common/base/process.h"
#include "tuner/v1/child.pb.h"
#include "worker/daemon/scratch.h"

namespace tuner {

// How a child answered one request, or ended without doing so.
struct Answer {
  std::optional<v1::ChildReply> reply;
  // The last that it announced.
  v1::Phase phase;
  // What it wrote to its standard error meanwhile.
  std::string words;
  // With no reply: its status from waitpid if it ended by itself, and nothing if we killed it.
  std::optional<int> status;
};

// One tuner-child, for one thread at a time. It dies with the thread that made it, so make it on a
// thread that lasts.
class Child {
 public:
  // It works in a new directory under `scratch`. Its first request fixes its role, and so what its
  // sandbox admits.
  explicit Child(const Scratch& scratch);
  // One for an Execute request, which works in `directory`. Its answer is its status, and all that
  // it started is killed when it ends.
  Child(const Scratch& scratch, const fs::path& directory);
  // Kills it, and waits a bounded time: after a driver hang a process may never end.
  ~Child();

  // False once it has died, been killed, or given its last reply.
  bool usable();
  int requests() const;

  void Send(const v1::ChildRequest& request);
  // Waits for the reply, for `seconds` or as long as its phases then ask. Past that it is killed,
  // as it is soon after the runtime reports a fatal error, which some versions outlive, and
  // when it takes too much memory or writes too much.
  // It is killed too if `abandoned` is set and it runs on for more than a second.
  Answer Await(double seconds, const std::atomic<bool>* abandoned = nullptr);
  Answer Call(const v1::ChildRequest& request, double seconds,
              const std::atomic<bool>* abandoned = nullptr) {
    Send(request);
    return Await(seconds, abandoned);
  }

 private:
  class Process;
  std::unique_ptr<Process> process_;
};

}  // namespace tuner
