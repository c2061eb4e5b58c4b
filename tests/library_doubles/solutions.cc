#include "tests/library_doubles/solutions.h"

#include <cstdlib>
#include <sstream>

#include "tests/hip_double/kernel/abi.h"

// NOLINTNEXTLINE(readability-identifier-naming): the double of HIP exports it.
extern "C" int hip_double_queue(const std::function<void()>& work, double microseconds, int ending);

namespace library_doubles {
namespace {

enum Number {
  kOrdinary = 1,
  kForFewRows,
  kFaster,
  kSlower,
  kWrong,
  kFaulting,
  kHanging,
  kForEights,
  kGreedy,
};

double ShareOfTime(int number, int64_t rows) {
  switch (number) {
    case kOrdinary:
      return 1;
    case kForFewRows:
      return rows <= 32 ? 0.4 : 1.2;
    case kFaster:
      return 0.7;
    case kSlower:
      return 1.5;
    case kForEights:
      return 0.55;
    default:
      return 0.2;
  }
}

}  // namespace

std::string Setting(const std::string& name, const std::string& fallback) {
  const char* value = std::getenv(("HIP_DOUBLE_" + name).c_str());
  return value == nullptr ? fallback : value;
}

bool IsRocm7() { return Setting("ROCM", "6") == "7"; }

bool Solution::Fits(int64_t rows) const { return number != kForEights || rows % 8 == 0; }

size_t Solution::workspace_bytes() const {
  return number == kGreedy ? size_t{1} << 40 : number == kFaster ? size_t{1} << 20 : 0;
}

bool Solution::Queue(int64_t rows, void* workspace, const std::function<void(int)>& work) const {
  int ending = HIP_DOUBLE_NO_ENDING;
  if (number == kFaulting) ending = HIP_DOUBLE_MEMORY_FAULT;
  if (number == kHanging) ending = HIP_DOUBLE_GPU_HANG + HIP_DOUBLE_SILENCE_ONLY;
  const auto run = [work, workspace, bytes = workspace_bytes(), lost = number == kWrong ? 1 : 0] {
    if (bytes > 0) static_cast<volatile char*>(workspace)[bytes - 1] = 0;
    work(lost);
  };
  const double microseconds = std::stod(Setting("LIBRARY_US", "200")) * ShareOfTime(number, rows);
  return hip_double_queue(run, microseconds, ending) == 0;
}

std::vector<Solution> AllSolutions() {
  std::istringstream list(Setting("SOLUTIONS", "1,2,3,4,8,9"));
  std::vector<Solution> solutions;
  for (std::string number; std::getline(list, number, ',');)
    solutions.push_back({std::stoi(number)});
  return solutions;
}

std::vector<Solution> SolutionsFor(int64_t rows, size_t workspace_bytes) {
  std::vector<Solution> solutions = AllSolutions();
  std::erase_if(solutions, [&](const Solution& solution) {
    return !solution.Fits(rows) || solution.workspace_bytes() > workspace_bytes;
  });
  return solutions;
}

std::optional<Solution> FindSolution(int64_t number) {
  for (const Solution& solution : AllSolutions()) {
    if (solution.number == number) return solution;
  }
  return std::nullopt;
}

}  // namespace library_doubles
