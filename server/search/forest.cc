#include "server/search/forest.h"

#include <algorithm>
#include <cmath>
#include <optional>

namespace tuner {
namespace {

constexpr size_t kTrees = 6;

struct Split {
  uint32_t column;
  float threshold;
};

// The best of one random split for each column. Nothing if the rows' inputs are all the same.
std::optional<Split> ChooseSplit(const std::vector<std::vector<float>>& columns,
                                 std::span<const float> targets, std::span<const uint32_t> rows,
                                 Rng& rng) {
  float total = 0;
  for (const uint32_t row : rows) total += targets[row];
  std::optional<Split> best;
  float best_score = -1;
  for (uint32_t c = 0; c < columns.size(); ++c) {
    const std::vector<float>& column = columns[c];
    const float pivot = column[rows[RandomIndex(rng, rows.size())]];
    float low = pivot;
    float high = pivot;
    for (const uint32_t row : rows) {
      low = std::min(low, column[row]);
      high = std::max(high, column[row]);
    }
    if (low == high) continue;
    const float threshold = pivot < high ? pivot : std::nextafter(high, low);
    float sum = 0;
    float count = 0;
    for (const uint32_t row : rows) {
      const float left = column[row] <= threshold;
      sum += left * targets[row];
      count += left;
    }
    const float score = sum * sum / count + (total - sum) * (total - sum) / (rows.size() - count);
    if (score > best_score) {
      best_score = score;
      best = {c, threshold};
    }
  }
  return best;
}

double Correlation(std::span<const float> a, std::span<const float> b) {
  double sum_a = 0, sum_b = 0, aa = 0, bb = 0, ab = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    sum_a += a[i];
    sum_b += b[i];
    aa += double{a[i]} * a[i];
    bb += double{b[i]} * b[i];
    ab += double{a[i]} * b[i];
  }
  const auto n = static_cast<double>(a.size());
  const double spread = (n * aa - sum_a * sum_a) * (n * bb - sum_b * sum_b);
  return spread > 0 ? (n * ab - sum_a * sum_b) / std::sqrt(spread) : 0;
}

}  // namespace

Forest::Forest(const std::vector<std::vector<float>>& columns, std::span<const float> targets,
               Rng& rng) {
  // Each row is kept from one tree, which can then be tested on it.
  std::vector<size_t> kept_from(targets.size());
  for (size_t& tree : kept_from) tree = RandomIndex(rng, kTrees);
  for (size_t tree = 0; tree < kTrees; ++tree) {
    std::vector<uint32_t> rows;
    for (uint32_t row = 0; row < targets.size(); ++row) {
      if (kept_from[row] != tree) rows.push_back(row);
    }
    trees_.push_back(Grow(columns, targets, rows, rng));
  }
  std::vector<float> predictions;
  std::vector<float> inputs(columns.size());
  for (size_t row = 0; row < targets.size(); ++row) {
    for (size_t c = 0; c < columns.size(); ++c) inputs[c] = columns[c][row];
    predictions.push_back(Descend(trees_[kept_from[row]], inputs));
  }
  skill_ = std::max(0.0, Correlation(predictions, targets) - 1 / std::sqrt(targets.size()));
}

Forest::Tree Forest::Grow(const std::vector<std::vector<float>>& columns,
                          std::span<const float> targets, std::span<uint32_t> rows, Rng& rng) {
  Tree tree(1);
  std::vector<std::pair<uint32_t, std::span<uint32_t>>> open = {{0, rows}};
  while (!open.empty()) {
    const auto [node, members] = open.back();
    open.pop_back();
    const auto split =
        members.size() > 1 ? ChooseSplit(columns, targets, members, rng) : std::nullopt;
    if (!split) {
      for (const uint32_t row : members) tree[node].value += targets[row] / members.size();
      continue;
    }
    const auto right = std::ranges::partition(
        members, [&](uint32_t row) { return columns[split->column][row] <= split->threshold; });
    const auto left = static_cast<uint32_t>(tree.size());
    tree[node] = {split->threshold, split->column, left};
    tree.resize(left + 2);
    open.emplace_back(left, members.first(members.size() - right.size()));
    open.emplace_back(left + 1, members.last(right.size()));
  }
  return tree;
}

float Forest::Descend(const Tree& tree, std::span<const float> inputs) {
  const Node* node = tree.data();
  while (node->left != 0) node = &tree[node->left + (inputs[node->column] > node->value)];
  return node->value;
}

float Forest::Predict(std::span<const float> inputs) const {
  float sum = 0;
  for (const Tree& tree : trees_) sum += Descend(tree, inputs);
  return sum / kTrees;
}

}  // namespace tuner
