#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "client/formats/blobs.h"
#include "client/formats/yaml.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// By any of the spellings that docs/jobs.md lists.
std::optional<v1::DataType> FindType(std::string_view text);

// The scalars and buffers among the arguments and inside their structs.
std::vector<v1::KernelJob::Argument*> LeavesOf(
    google::protobuf::RepeatedPtrField<v1::KernelJob::Argument>& arguments);

// One item of a kernel job's `arguments`. These all throw InputError.
v1::KernelJob::Argument ReadArgument(const Field& field, Blobs& blobs);

// Makes the .npy file that `field` names the right answer for `argument`.
void ReadExpected(const Field& field, v1::KernelJob::Argument& argument, Blobs& blobs);

v1::Tolerance ReadTolerance(const Field& field);

// Whether the argument is compared with a reference.
bool IsOutput(const v1::KernelJob::Argument& argument);

}  // namespace tuner
