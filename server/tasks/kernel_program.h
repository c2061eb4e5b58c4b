#pragma once

#include <span>
#include <string>

#include "common/expr/expression.h"
#include "tuner/v1/kernel_job.pb.h"

namespace tuner {

// The launch of a job's kernel, for any configuration.
class KernelLaunch {
 public:
  // `suffix` follows the name of each buffer.
  KernelLaunch(v1::KernelJob job, std::string suffix);

  // Adds a module, the workspaces and the step. Throws InputError if one of the job's expressions
  // fails on these values.
  void AddTo(v1::Program& program, std::span<const Value> values) const;

 private:
  v1::Module MakeModule(std::span<const Value> values) const;
  v1::Extent MakeSizes(const google::protobuf::RepeatedPtrField<v1::Formula>& sizes,
                       std::span<const Value> values) const;
  v1::Argument MakeArgument(const v1::KernelJob::Argument& argument,
                            std::span<const Value> values) const;
  void Append(const v1::KernelJob::Argument& member, std::span<const Value> values,
              v1::Argument::Structure& structure) const;

  v1::KernelJob job_;
  std::string suffix_;
  Scope scope_;
};

}  // namespace tuner
