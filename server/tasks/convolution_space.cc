#include "server/tasks/convolution_space.h"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>

#include "common/base/error.h"
#include "server/tasks/convolution_model.h"

namespace tuner {
namespace {

// The space keeps this many configurations at most, within this factor of the best estimate.
constexpr size_t kMaxConfigurations = 3000;
constexpr double kMaxSlowdown = 1.6;

enum ParameterIndex {
  kThreadM,
  kThreadN,
  kThreadK,
  kLanesM,
  kLanesN,
  kSlices,
  kStages,
  kSplits,
  kSum,
  kParameterCount
};
using Indices = std::array<uint8_t, kParameterCount>;

struct Candidate {
  double cycles;
  Indices indices;

  auto operator<=>(const Candidate&) const = default;
};

// 90 for "sm_90", and 0 on other back ends.
int ComputeCapability(const v1::DeviceProfile& device) {
  const std::string& arch = device.arch();
  int capability = 0;
  if (device.backend() == v1::BACKEND_CUDA && arch.starts_with("sm_")) {
    std::from_chars(arch.data() + 3, arch.data() + arch.size(), capability);
  }
  return capability;
}

double KnownOr(uint64_t limit, double otherwise) {
  return limit != 0 ? static_cast<double>(limit) : otherwise;
}

std::vector<Parameter> ParametersFor(const v1::DeviceProfile& device) {
  std::vector<Value> stages = {2};
  if (HasAsyncCopy(device)) stages = {2, 3, 4};
  std::vector<Value> sums = {kSumByLaunch};
  if (device.backend() != v1::BACKEND_OPENCL) sums.emplace_back(kSumByLastBlock);
  if (ComputeCapability(device) >= 90) sums.emplace_back(kSumByCluster);
  return {{"THREAD_M", {1, 2, 3, 4, 5, 6, 7, 8}},
          {"THREAD_N", {4, 8}},
          {"THREAD_K", {4, 8, 16, 32}},
          {"LANES_M", {2, 4, 8, 16}},
          {"LANES_N", {2, 4, 8, 16}},
          {"SLICES", {1, 2, 4, 8, 16}},
          {"STAGES", std::move(stages)},
          {"SPLITS", {1, 2, 3, 4, 6, 8, 9, 12, 16, 32}},
          {"SUM", std::move(sums)}};
}

Machine MachineOf(const v1::DeviceProfile& device) {
  return {.units = KnownOr(device.compute_units(), 16),
          .wave_size = KnownOr(device.wave_size(), 32),
          .threads_per_unit = KnownOr(device.max_threads_per_unit(), 2048),
          .shared_bytes_per_unit = KnownOr(device.shared_bytes_per_unit(), 64 << 10),
          .async_copy = HasAsyncCopy(device)};
}

// Lists the configurations that the device can run, with their estimates.
class Lister {
 public:
  Lister(const GemmShape& shape, const v1::DeviceProfile& device,
         std::span<const Parameter> parameters)
      : shape_(shape), machine_(MachineOf(device)), parameters_(parameters) {
    max_threads_ = std::min({256.0, KnownOr(device.max_threads_per_block(), 256),
                             KnownOr(device.max_block().x(), 256)});
    max_shared_bytes_ = KnownOr(device.max_shared_bytes(), 32 << 10);
    if (device.backend() != v1::BACKEND_CUDA) {
      max_shared_bytes_ =
          Min(max_shared_bytes_, KnownOr(device.max_static_shared_bytes(), HUGE_VAL));
    }
    max_registers_per_block_ = KnownOr(device.max_registers_per_block(), HUGE_VAL);
    max_tiles_ = KnownOr(device.max_grid().x(), HUGE_VAL);
  }

  std::vector<Candidate> List() && {
    Visit(0);
    return std::move(candidates_);
  }

 private:
  // Sets the parameters from `parameter` on in every way. Those after the one in hand keep their
  // first values, which make a plain kernel: two stages and no splits.
  void Visit(size_t parameter) {
    const auto choice = Choice<double>::From([&](size_t p) {
      return static_cast<double>(std::get<int64_t>(parameters_[p].values[indices_[p]]));
    });
    if (parameter == kStages && !(HasUsefulThreads(choice) && IsUsefulTile({shape_, choice})))
      return;
    if (parameter == kSum && !IsUsefulPipeline({shape_, choice})) return;
    if (parameter == kParameterCount) return Consider({shape_, choice});
    for (size_t index = 0; index < parameters_[parameter].values.size(); ++index) {
      indices_[parameter] = static_cast<uint8_t>(index);
      Visit(parameter + 1);
    }
    indices_[parameter] = 0;
  }

  bool HasUsefulThreads(const Choice<double>& c) const {
    const double lanes = c.lanes_m * c.lanes_n;
    const double threads = lanes * c.slices;
    return lanes >= 16 && threads >= 64 && threads <= max_threads_;
  }

  bool IsUsefulTile(const Tiling<double>& t) const {
    // Each thread copies one column of A.
    if (t.tile_k / shape_.a_width > t.threads) return false;
    // Copies are unrolled, and hold registers.
    if (t.a_copies > (shape_.a_width == 4 ? 8 : 16) || t.b_copies > 8) return false;
    // AMD counts a grid's threads in 32 bits.
    return t.tiles <= max_tiles_ && t.tiles * t.threads <= UINT32_MAX;
  }

  bool IsUsefulPipeline(const Tiling<double>& t) const {
    if (t.stages > 2 && t.stages > t.rounds) return false;
    const bool every_split_works = (t.splits - 1) * t.rounds * t.tile_k < shape_.k;
    return t.splits == 1 || (every_split_works && t.blocks <= 8 * machine_.units);
  }

  static bool IsUsefulSum(const Tiling<double>& t) {
    if (t.sum == kSumByLaunch) return true;
    if (t.splits == 1) return false;
    // The last block's loads are all unrolled.
    if (t.sum == kSumByLastBlock) return t.owned * t.splits <= 36;
    // Eight is the most that every device allows, and other sizes leave units idle.
    return t.splits <= 8 && std::has_single_bit(static_cast<unsigned>(t.splits));
  }

  void Consider(const Tiling<double>& t) {
    if (!IsUsefulSum(t) || t.shared_vectors * 16 > max_shared_bytes_) return;
    const Estimate<double> estimate(shape_, machine_, t);
    // A thread has 256 at most, and the estimate is rough.
    constexpr double kMaxRegisters = 192;
    if (estimate.registers > Min(kMaxRegisters, max_registers_per_block_ / t.threads)) return;
    candidates_.push_back({estimate.cycles, indices_});
  }

  GemmShape shape_;
  Machine machine_;
  std::span<const Parameter> parameters_;
  double max_threads_;
  double max_shared_bytes_;
  double max_registers_per_block_;
  double max_tiles_;
  Indices indices_{};
  std::vector<Candidate> candidates_;
};

std::vector<Expression> Features(const GemmShape& shape, const Machine& machine,
                                 std::span<const Parameter> parameters) {
  Scope scope;
  for (const Parameter& parameter : parameters) scope.variables.push_back(parameter.name);
  const Tiling<Symbolic> t(
      shape, Choice<Symbolic>::From([&](size_t p) { return Symbolic(parameters[p].name); }));
  const Estimate<Symbolic> estimate(shape, machine, t);
  const Symbolic padding =
      t.tiles * t.tile_m * t.tile_n * t.padded_k / (shape.m * shape.n * shape.k);
  const Symbolic imbalance = estimate.blocks_per_unit * machine.units / t.blocks;
  const Symbolic reuse = t.tile_m * t.tile_n / (t.tile_m + t.tile_n);

  std::vector<Expression> features;
  for (const Symbolic& feature :
       {estimate.cycles, t.blocks / machine.units, imbalance, padding, reuse, t.threads,
        t.shared_vectors * 16, estimate.resident, t.rounds}) {
    features.emplace_back(feature.text(), scope);
  }
  return features;
}

}  // namespace

GemmSpace MakeGemmSpace(const GemmShape& shape, const v1::DeviceProfile& device) {
  std::vector<Parameter> parameters = ParametersFor(device);
  std::vector<Candidate> candidates = Lister(shape, device, parameters).List();
  if (candidates.empty())
    throw InputError("no form of the kernel fits within the limits of {}", device.name());

  const Candidate best = std::ranges::min(candidates);
  std::erase_if(candidates,
                [&](const Candidate& c) { return c.cycles > kMaxSlowdown * best.cycles; });
  if (candidates.size() > kMaxConfigurations) {
    std::ranges::nth_element(candidates, candidates.begin() + kMaxConfigurations);
    candidates.resize(kMaxConfigurations);
  }
  std::vector<Config> rows;
  rows.reserve(candidates.size());
  for (const Candidate& c : candidates) rows.emplace_back(c.indices.begin(), c.indices.end());

  std::vector<Expression> features = Features(shape, MachineOf(device), parameters);
  return {std::make_shared<Space>(Space::Listed(std::move(parameters), std::move(rows))),
          Config(best.indices.begin(), best.indices.end()), std::move(features)};
}

bool HasAsyncCopy(const v1::DeviceProfile& device) { return ComputeCapability(device) >= 80; }

double UnrolledTerms(const Choice<double>& choice) {
  return Min(choice.thread_k, choice.thread_m * choice.thread_n <= 28 ? 16 : 8);
}

}  // namespace tuner
