#include "server/jobs/playoff.h"

#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace tuner {
namespace {

// Fifteen rounds, with a drift that all entries share and noise of each one's own.
std::vector<Standing> Playoff(const std::vector<double>& times, double noise,
                              std::mt19937_64& rng) {
  std::normal_distribution<double> normal;
  std::vector<Standing> playoff;
  for (const double time : times) {
    auto& entry = playoff.emplace_back().entry;
    for (int round = 0; round < 15; ++round) {
      entry.add_samples_us(time * (1 + 0.02 * round) * std::exp(noise * normal(rng)));
    }
  }
  return playoff;
}

ptrdiff_t Winner(const std::vector<Standing>& playoff, bool has_baseline) {
  return PickWinner(playoff, has_baseline ? playoff.data() : nullptr) - playoff.data();
}

TEST(Playoff, NoiseAloneSeldomUnseatsTheBaselineAndNeverForASlowerKernel) {
  std::mt19937_64 rng(1);
  int upsets = 0;
  for (int repeat = 0; repeat < 500; ++repeat) {
    upsets += Winner(Playoff({10, 10, 10, 10, 10}, 0.05, rng), true) != 0;
    EXPECT_EQ(Winner(Playoff({10, 10.5, 10.5, 11, 12}, 0.05, rng), true), 0);
  }
  EXPECT_LT(upsets, 25);
}

TEST(Playoff, ARealGainWinsThroughDrift) {
  std::mt19937_64 rng(2);
  for (int repeat = 0; repeat < 200; ++repeat) {
    EXPECT_EQ(Winner(Playoff({10, 9.9, 9.6, 11}, 0.004, rng), true), 2);
  }
}

TEST(Playoff, WithoutABaselineTheFastestWins) {
  std::mt19937_64 rng(3);
  EXPECT_EQ(Winner(Playoff({10, 9.99}, 0, rng), false), 1);
  EXPECT_EQ(Winner(Playoff({10, 9.99}, 0, rng), true), 0);
}

}  // namespace
}  // namespace tuner
