#include "worker/child/candidate.h"

#include <map>

namespace tuner {

Candidate::Candidate(Harness& harness, const v1::Program& program,
                     const v1::ChildRequest::Run::Binaries& binaries,
                     const fs::path& blob_directory, std::vector<Operand>& shared) {
  for (const v1::Buffer& buffer : program.buffers()) {
    workspaces_.emplace_back(harness, buffer, blob_directory);
  }
  std::map<std::string, const Memory*> buffers;
  for (std::vector<Operand>* operands : {&shared, &workspaces_}) {
    for (Operand& operand : *operands) {
      buffers[operand.spec().name()] = &operand.memory();
      if (operand.is_restored()) restored_.push_back(&operand);
    }
  }
  const std::vector<v1::Binary> modules(binaries.modules().begin(), binaries.modules().end());
  executor_.emplace(harness.device(), program, modules,
                    [&](const std::string& name) -> const Memory& { return *buffers.at(name); });
}

void Candidate::Setup(Draw draw) {
  for (Operand& workspace : workspaces_) workspace.Fill(draw);
  Restore();
  executor_->Setup();
}

void Candidate::Restore() {
  for (Operand* operand : restored_) operand->Restore();
}

}  // namespace tuner
