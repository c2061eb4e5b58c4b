#include "common/library/lt_solutions.h"

#include <algorithm>
#include <charconv>
#include <set>
#include <string_view>

namespace tuner {
namespace {

// cuBLASLt has no other list than its heuristic's, which is shorter than this.
constexpr int kCudaFavourites = 128;
// Always asking for as many keeps the ranks the same.
constexpr int kFewFavourites = 8;

// PyTorch's TunableOp launches nothing for a solution that needs the very last byte of workspace.
bool HipSupports(const LtProblem& p, lt::Algorithm& algorithm) {
  size_t bytes = 0;
  return p.api.hip_is_supported(p.session.handle.get(), p.operation.get(), &p.gemm.alpha, p.a.get(),
                                p.b.get(), &p.gemm.beta, p.c.get(), p.d.get(), algorithm.data(),
                                &bytes) == 0 &&
         bytes < p.session.workspace_bytes;
}

std::optional<lt::Algorithm> FindInHip(const LtProblem& p, const std::string& name) {
  std::vector<int> indices = {ParseSolutionIndex(name).value_or(-1)};
  std::vector<lt::HipResult> results;
  if (indices[0] < 0 || p.api.hip_from_index(p.session.handle.get(), &indices, &results) != 0 ||
      results.empty()) {
    return std::nullopt;
  }
  lt::Algorithm algorithm = AlgorithmOf(results[0]);
  if (!HipSupports(p, algorithm)) return std::nullopt;
  return algorithm;
}

// The indices of all that can do the problem.
std::set<int> ListHip(const LtProblem& p) {
  const BlasGemm& g = p.gemm;
  const std::array<int, 7> key = {p.Transpose(g.a),       p.Transpose(g.b),
                                  LtProblem::TypeOf(g.a), LtProblem::TypeOf(g.b),
                                  LtProblem::TypeOf(g.c), LtProblem::TypeOf(g.d),
                                  p.compute_type};
  std::vector<lt::HipResult>& all = p.session.all_algorithms[key];
  if (all.empty()) {
    p.api.Prepare(p.api.hip_all_algorithms, p.session.handle.get(), lt::kHipPlainGemm, key[0],
                  key[1], key[2], key[3], key[4], key[5], key[6], &all);
  }
  std::set<int> indices;
  for (const lt::HipResult& result : all) {
    lt::Algorithm algorithm = AlgorithmOf(result);
    if (HipSupports(p, algorithm)) indices.insert(p.api.hip_index(algorithm.data()));
  }
  return indices;
}

// Takes a setting from the start of `text`. One that is not there is 0.
int32_t TakeSetting(std::string_view& text, std::string_view name) {
  int32_t value = 0;
  if (!text.starts_with(name)) return value;
  const char* end =
      std::from_chars(text.data() + name.size(), text.data() + text.size(), value).ptr;
  text.remove_prefix(std::min<size_t>(end - text.data() + 1, text.size()));
  return value;
}

std::optional<lt::Algorithm> FindInCuda(const LtProblem& p, const std::string& name) {
  const BlasGemm& g = p.gemm;
  std::string_view rest = name;
  lt::Algorithm algorithm{};
  for (const lt::Setting& setting : lt::kCudaSettings) {
    // A narrower setting is the low bytes of this.
    const int32_t value = TakeSetting(rest, setting.name);
    const int status =
        setting.attribute == 0
            ? p.api.cuda_algorithm_init(p.session.handle.get(), p.compute_type, lt::kF32,
                                        LtProblem::TypeOf(g.a), LtProblem::TypeOf(g.b),
                                        LtProblem::TypeOf(g.c), LtProblem::TypeOf(g.d), value,
                                        algorithm.data())
            : p.api.cuda_algorithm_set(algorithm.data(), setting.attribute, &value, setting.bytes);
    if (status != 0) return std::nullopt;
    if (setting.attribute == lt::kReductionScheme && (value & ~p.ReductionSchemes()) != 0) {
      return std::nullopt;
    }
  }
  lt::CudaResult result{};
  if (NameOf(p.api, algorithm) != name ||
      p.api.cuda_algorithm_check(p.session.handle.get(), p.operation.get(), p.a.get(), p.b.get(),
                                 p.c.get(), p.d.get(), algorithm.data(), &result) != 0 ||
      result.workspace_bytes > p.session.workspace_bytes) {
    return std::nullopt;
  }
  return algorithm;
}

}  // namespace

std::string NameOf(const LtApi& api, lt::Algorithm algorithm) {
  if (api.is_hip) return std::to_string(api.hip_index(algorithm.data()));
  std::string name;
  for (const lt::Setting& setting : lt::kCudaSettings) {
    int32_t value = 0;
    size_t written = 0;
    api.Prepare(api.cuda_algorithm_get, algorithm.data(), setting.attribute, &value, setting.bytes,
                &written);
    if (name.empty() || value != 0) {
      name += fmt::format("{}{}{}", name.empty() ? "" : "-", setting.name, value);
    }
  }
  return name;
}

std::optional<lt::Algorithm> FindAlgorithm(const LtProblem& problem, const std::string& name) {
  if (problem.api.is_hip) return FindInHip(problem, name);
  if (auto algorithm = FindInCuda(problem, name)) return algorithm;
  // The heuristic knows better than the check what it has offered.
  for (const lt::Algorithm& algorithm : problem.Favourites(kCudaFavourites)) {
    if (NameOf(problem.api, algorithm) == name) return algorithm;
  }
  return std::nullopt;
}

std::vector<std::string> ListFavourites(const LtProblem& problem, int wanted) {
  std::vector<std::string> names;
  // The default choice is not always the first of a longer list.
  for (const int most : {1, std::max(wanted, kFewFavourites)}) {
    for (const lt::Algorithm& algorithm : problem.Favourites(most)) {
      std::string name = NameOf(problem.api, algorithm);
      if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
    }
  }
  return names;
}

std::vector<std::string> ListSolutions(const LtProblem& problem) {
  if (!problem.api.is_hip) return ListFavourites(problem, kCudaFavourites);
  std::vector<std::string> names = ListFavourites(problem, kFewFavourites);
  std::set<int> others = ListHip(problem);
  for (const std::string& name : names) others.erase(std::stoi(name));
  for (const int index : others) names.push_back(std::to_string(index));
  return names;
}

}  // namespace tuner
