#pragma once

#include "tuner/v1/device.pb.h"
#include "tuner/v1/program.pb.h"

namespace tuner {

// The values of the macro INSTRUCTION, as in server/kernels/method_matrix.h.
enum class MatrixInstruction { kNone, kMma, kMfma, kWmmaGfx11, kWmmaGfx12 };

// What the product's kernel and its cost model need to know of a device, for inputs of one type,
// with nothing left unknown.
struct Machine {
  Machine(const v1::DeviceProfile& device, v1::DataType type);

  v1::Backend backend;
  double units;
  double wave_size;
  double threads_per_unit;
  double shared_bytes_per_unit;
  double registers_per_unit;
  double cache_bytes;
  // From memory, in a cycle, for each unit.
  double memory_bytes = 8;

  double max_threads;
  double max_shared_bytes;
  double max_tiles;
  // For a thread, by the model's count, which is rough.
  double max_registers = 192;

  // Copies from global to shared memory that do not pass through registers.
  bool async_copy = false;
  bool clusters = false;
  // A launch can start before the one before it has ended, and can prefetch in bulk.
  bool overlaps = false;
  bool warpgroups = false;
  MatrixInstruction instruction = MatrixInstruction::kNone;
  // The instruction's multiply-adds in a cycle of one SIMD.
  double matrix_rate = 1;
  // The lanes of a wave down one of its fragments.
  double wave_m = 16;
};

}  // namespace tuner
