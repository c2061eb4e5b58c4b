#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "server/tasks/task.h"
#include "tuner/v1/device.pb.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

// Throws an InputError for types and sizes that make no GEMM, and past the limits that
// docs/operators.md states. The caller adds the file and line.
void ValidateGemm(const v1::Gemm& gemm);

// The task of tuning one GEMM. The problem's buffers are "a", "b", then "c" and "bias" where there
// are any, and "d". Its space is null if only a library can do the work. Throws as ValidateGemm
// does.
Task MakeGemmTask(const v1::Gemm& gemm, const v1::DeviceProfile& device);

// What the task's family builds, at a small part of the cost. The configuration may also be one
// that the task's space leaves out as slow. With `open_m`, one that was found at any M will do, and
// the modules are the same for every M. Throws InputError if the kernel or the device cannot run
// it.
v1::Program BuildGemm(const v1::Gemm& gemm, const v1::DeviceProfile& device,
                      const v1::Configuration& configuration);

// A count that follows M, as ceil(M / rows) * factor.
struct Growth {
  uint64_t At(uint64_t m) const { return (m + rows - 1) / rows * factor; }

  uint64_t rows;
  uint64_t factor;
};

// All that differs from one M to another in the program of an `open_m` GEMM, beside the last
// argument of every step, which is M as a u32. Such a program has no set-up.
struct GemmGrowth {
  // The x of each step's grid.
  std::vector<Growth> grids;
  // The elements of each of the program's own buffers, by name. State starts as zeros, and every
  // run leaves it so, whatever its M.
  std::map<std::string, Growth> buffers;
};

// Throws as BuildGemm does.
GemmGrowth GrowthOfGemm(const v1::Gemm& gemm, const v1::DeviceProfile& device,
                        const v1::Configuration& configuration);

}  // namespace tuner
