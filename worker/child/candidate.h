#pragma once

#include <optional>
#include <vector>

#include "common/program/executor.h"
#include "tuner/v1/child.pb.h"
#include "worker/child/operand.h"

namespace tuner {

// A program on the device with its own workspaces, bound to a problem's operands. The reference is
// one too. Calls only queue work.
class Candidate {
 public:
  Candidate(Harness& harness, const v1::Program& program,
            const v1::ChildRequest::Run::Binaries& binaries, const fs::path& blob_directory,
            std::vector<Operand>& shared);

  std::vector<Operand>& workspaces() { return workspaces_; }
  // Whether anything must be restored between two runs.
  bool needs_restoring() const { return !restored_.empty(); }

  // Starts afresh on the problem's current inputs.
  void Setup(Draw draw);
  void Restore();
  void Run() { executor_->Run(); }

 private:
  std::vector<Operand> workspaces_;
  std::vector<Operand*> restored_;
  std::optional<Executor> executor_;
};

}  // namespace tuner
