#pragma once

#include <functional>
#include <string>
#include <vector>

#include "common/expr/expression.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Stores content and returns its hash.
using PutBlob = std::function<std::string(const std::string& content)>;

// The scalars and buffers among the arguments and inside their structs.
std::vector<const v1::KernelJob::Argument*> Leaves(
    const google::protobuf::RepeatedPtrField<v1::KernelJob::Argument>& arguments);

// Evaluates each fill that is an expression in `i` into an array, which only needs doing once.
void ExpandFills(v1::KernelJob& job, const PutBlob& put);

// The buffer of an argument whose fill is expanded. `scope`'s variables take `values`. Throws
// InputError, naming the file and line.
v1::Buffer MakeBuffer(const v1::KernelJob::Argument& argument, const Scope& scope,
                      std::span<const Value> values = {});

}  // namespace tuner
