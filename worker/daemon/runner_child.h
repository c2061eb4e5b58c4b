#pragma once

#include <memory>
#include <optional>
#include <string>

#include "worker/daemon/compilers.h"

namespace tuner {

// The runner of one device, and how to get a new one that is known to work. For one lasting thread.
class RunnerChild {
 public:
  struct Trouble {
    // If not, it may well work later: it has no free memory, say.
    bool is_broken;
    std::string words;
  };

  RunnerChild(const v1::DeviceInfo& device, const fs::path& lock_directory, Scratch& scratch,
              Compilers& compilers);

  bool is_ready();
  // Ends the runner, which frees the device of all that it holds.
  void Stop() { child_.reset(); }
  const std::string& lock_file() const { return open_.open().lock_file(); }
  // Replaces the runner by one that has passed a probe, trying up to `attempts` times.
  std::optional<Trouble> Restart(int attempts);
  Answer Call(const v1::ChildRequest& request, const std::atomic<bool>* abandoned = nullptr);
  // Whether a known-good kernel ran and was right.
  bool Probe();
  const v1::ChildReply& last_probe() const { return last_probe_; }

 private:
  Answer Start();
  Answer AskForProbe();
  bool Accept(const Answer& answer);

  const v1::DeviceProfile profile_;
  v1::ChildRequest open_;
  Scratch& scratch_;
  Compilers& compilers_;
  std::shared_ptr<const Compiled> harness_;
  std::unique_ptr<Child> child_;
  v1::ChildReply last_probe_;
};

}  // namespace tuner
