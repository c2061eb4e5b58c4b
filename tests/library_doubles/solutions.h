// The solutions that all three doubles offer. README.md describes them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace library_doubles {

// HIP_DOUBLE_`name` from the environment.
std::string Setting(const std::string& name, const std::string& fallback);
bool IsRocm7();

struct Solution {
  // `rows` is the operator's M, or a convolution's pixels.
  bool Fits(int64_t rows) const;
  size_t workspace_bytes() const;
  // Queues `work`, which is told how many terms of each sum to lose. False if the device has
  // failed.
  bool Queue(int64_t rows, void* workspace, const std::function<void(int lost)>& work) const;

  int number;
};

// The library's favourites first.
std::vector<Solution> AllSolutions();
std::vector<Solution> SolutionsFor(int64_t rows, size_t workspace_bytes);
std::optional<Solution> FindSolution(int64_t number);

}  // namespace library_doubles
