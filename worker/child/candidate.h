#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "common/program/executor.h"
#include "tuner/v1/child.pb.h"
#include "worker/child/operand.h"

namespace tuner {

// A program on the device with its own workspaces, bound to a problem's operands. The reference is
// one too. Calls only queue work.
class Candidate {
 public:
  // One timed step, or all of them.
  using Part = std::optional<size_t>;

  // Throws Unsupported or DeviceError.
  Candidate(Harness& harness, const v1::ChildRequest::Run& request, v1::Program program,
            const v1::ChildRequest::Run::Binaries& binaries, std::vector<Operand>& shared);

  const v1::Program& program() const { return program_; }
  std::vector<Operand>& workspaces() { return workspaces_; }
  LibraryStep* library_step() const { return executors_.front().library_step(); }
  // Whether anything must be restored between two runs.
  bool needs_restoring() const { return !restored_.empty(); }

  // Libraries convolve by Winograd's method or by FFT, which round even small integers, and round
  // a sum to the output's type before they add a residual and a bias to it.
  bool rounds_more() const;

  // Starts afresh on the problem's current inputs, which are those of `draw`.
  void Setup(Draw draw);
  void SetupAgain() { Setup(draw_); }
  void Restore();
  // On one of the copies of the cold buffers.
  void Run(Part part = {}, size_t copy = 0);

  // How much the part reads that cold timing must keep out of the cache.
  size_t ColdBytes(Part part) const;
  // Gets ready to run on `count` copies. Call it after each Setup, and not while recording.
  void Replicate(size_t count);

 private:
  bool IsCold(const Operand& operand) const;
  std::vector<Operand*> ColdOperands(Part part) const;

  Device& device_;
  const v1::Program program_;
  const bool problem_has_weights_;
  Draw draw_;
  std::vector<Operand> workspaces_;
  std::map<std::string, Operand*> operands_;
  std::vector<Operand*> restored_;
  // One for each copy.
  std::deque<Executor> executors_;
};

}  // namespace tuner
