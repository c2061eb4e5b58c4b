#pragma once

#include <span>
#include <vector>

#include "server/search/config.h"

namespace tuner {

// Regression by extremely randomised trees: quick to fit, and nearly exact on its own rows.
class Forest {
 public:
  // `columns[c][r]` is input c of row r. There is at least one row.
  Forest(const std::vector<std::vector<float>>& columns, std::span<const float> targets, Rng& rng);

  float Predict(std::span<const float> inputs) const;

  // The correlation of the targets with what was predicted for them by a tree that had not seen
  // them, less what chance would give. From 0 to 1.
  double skill() const { return skill_; }

 private:
  struct Node {
    // A split's threshold, or a leaf's prediction.
    float value = 0;
    uint32_t column = 0;
    // The child for inputs up to the threshold; the other follows it. 0 in a leaf.
    uint32_t left = 0;
  };
  using Tree = std::vector<Node>;

  static Tree Grow(const std::vector<std::vector<float>>& columns, std::span<const float> targets,
                   std::span<uint32_t> rows, Rng& rng);
  static float Descend(const Tree& tree, std::span<const float> inputs);

  std::vector<Tree> trees_;
  double skill_ = 0;
};

}  // namespace tuner
