#include "worker/child/candidate.h"

#include <algorithm>
#include <set>
#include <utility>

#include "common/data/elements.h"
#include "common/data/steps.h"

namespace tuner {

Candidate::Candidate(Harness& harness, const v1::ChildRequest::Run& request, v1::Program program,
                     const v1::ChildRequest::Run::Binaries& binaries, std::vector<Operand>& shared)
    : device_(harness.device()),
      program_(std::move(program)),
      problem_has_weights_(
          std::ranges::any_of(request.lease().problem().buffers(), &v1::Buffer::weights)) {
  for (const v1::Buffer& buffer : program_.buffers()) {
    workspaces_.emplace_back(harness, buffer, request.blob_directory());
  }
  for (std::vector<Operand>* operands : {&shared, &workspaces_}) {
    for (Operand& operand : *operands) {
      operands_[operand.spec().name()] = &operand;
      if (operand.is_restored()) restored_.push_back(&operand);
    }
  }
  executors_.emplace_back(
      device_, program_, harness.modules().Load(request.lease(), program_, binaries),
      [&](const std::string& name) -> const Memory& { return operands_.at(name)->memory(); });
}

bool Candidate::rounds_more() const {
  return HasStep(program_, [](const v1::Step& step) { return step.library().has_convolution(); });
}

void Candidate::Setup(Draw draw) {
  draw_ = draw;
  for (Operand& workspace : workspaces_) workspace.Fill(draw);
  Restore();
  executors_.front().Setup();
}

void Candidate::Restore() {
  for (Operand* operand : restored_) operand->Restore();
}

void Candidate::Run(Part part, size_t copy) {
  if (part) return executors_.at(copy).RunStep(*part);
  executors_.at(copy).Run();
}

bool Candidate::IsCold(const Operand& operand) const {
  const v1::Buffer& spec = operand.spec();
  if (operand.is_compared() || operand.is_restored()) return false;
  if (spec.weights() || problem_has_weights_) return spec.weights();
  // Otherwise a program could keep its inputs warm by packing them.
  return spec.role() == v1::Buffer::ROLE_INPUT ||
         (spec.role() == v1::Buffer::ROLE_WORKSPACE &&
          executors_.front().setup_buffers().contains(spec.name()));
}

std::vector<Operand*> Candidate::ColdOperands(Part part) const {
  const Executor& executor = executors_.front();
  std::set<Operand*> cold;
  for (size_t step = 0; step < executor.step_count(); ++step) {
    if (part && step != *part) continue;
    for (const std::string& name : executor.step_buffers(step)) {
      if (IsCold(*operands_.at(name))) cold.insert(operands_.at(name));
    }
  }
  return {cold.begin(), cold.end()};
}

size_t Candidate::ColdBytes(Part part) const {
  size_t bytes = 0;
  for (const Operand* operand : ColdOperands(part)) bytes += SizeOf(operand->spec());
  return bytes;
}

void Candidate::Replicate(size_t count) {
  if (count == 1) return;
  const std::vector<Operand*> cold = ColdOperands({});
  for (Operand* operand : cold) operand->Replicate(count);
  while (executors_.size() < count) {
    const size_t copy = executors_.size();
    executors_.emplace_back(device_, program_, executors_.front().modules(),
                            [&](const std::string& name) -> const Memory& {
                              const Operand* operand = operands_.at(name);
                              return operand->memory(std::ranges::count(cold, operand) * copy);
                            });
  }
}

}  // namespace tuner
