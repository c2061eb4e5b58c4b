#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "common/package/package.h"
#include "common/program/executor.h"

namespace tuner {

// One variant of a package on a device, with its weights set up. It needs the Device while it
// lives, but not the Package. Calls throw DeviceError.
class Instance {
 public:
  // Throws Unsupported if a library here cannot make one of the variant's calls.
  Instance(Device& device, const Package& package, const v1::Manifest::Variant& variant);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;

  // In the manifest's order.
  std::span<Memory* const> inputs() const { return inputs_; }
  std::span<Memory* const> outputs() const { return outputs_; }

  // Queues one run, as one graph where the runtime can.
  void Run() { run_(); }
  // Runs on the host's bytes, and waits for the outputs.
  std::vector<std::string> Compute(std::span<const std::string_view> inputs);

  // Queues one run with each step in a Device::Time of its own. Step i is called `labels()[i]`.
  void TimeSteps();
  const std::vector<std::string>& labels() const { return labels_; }

 private:
  using Buffers = std::map<std::string, std::unique_ptr<Memory>>;

  void Refill();

  Device& device_;
  Buffers buffers_;
  // Buffers that every run must find filled, each with a copy of its fill.
  std::vector<std::pair<Memory*, std::unique_ptr<Memory>>> refills_;
  std::vector<Memory*> inputs_;
  std::vector<Memory*> outputs_;
  std::vector<std::string> labels_;
  std::optional<Executor> executor_;
  std::function<void()> run_;
};

}  // namespace tuner
