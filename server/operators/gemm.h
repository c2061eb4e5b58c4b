#pragma once

#include "server/tasks/task.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Throws an InputError for types and sizes that make no GEMM, and past the limits that
// docs/operators.md states. The caller adds the file and line.
void ValidateGemm(const v1::Gemm& gemm);

// The task of tuning one GEMM. The problem's buffers are "a", "b", then "c" and "bias" where there
// are any, and "d". Throws as ValidateGemm does.
Task MakeGemmTask(const v1::Gemm& gemm, const v1::DeviceProfile& device);

}  // namespace tuner
