#include "server/search/policy.h"

#include <gmock/gmock.h>

#include <cmath>
#include <set>

#include "common/base/error.h"
#include "server/search/budget.h"
#include "server/search/replay.h"
#include "tests/server/search/spaces.h"

namespace tuner {
namespace {

// A space, and an expression for its times. Where that cannot be evaluated, the trial fails.
struct Problem {
  Problem(const ParameterTexts& parameters, const std::vector<std::string>& constraints,
          std::string time)
      : space(MakeSpace(parameters, constraints)), time(std::move(time)) {
    for (const auto& parameter : parameters) scope.variables.push_back(parameter.first);
  }

  std::optional<double> Time(const Config& config) const {
    return Expression(time, scope).TryNumber(space->Values(config));
  }

  History Record(int rows) const {
    History history{scope.variables};
    for (const Config& config : Search({.kind = PolicyKind::kRandom}, rows))
      history.records.emplace_back(space->Values(config), Time(config));
    return history;
  }

  std::vector<Config> Search(PolicyOptions options, size_t trials, size_t in_flight = 1) const {
    const auto policy = MakePolicy(space, std::move(options));
    std::vector<Config> tried;
    while (tried.size() < trials) {
      const std::optional<Config> config = policy->Propose();
      if (!config) break;
      tried.push_back(*config);
      if (tried.size() < in_flight) continue;
      const Config& done = tried[tried.size() - in_flight];
      policy->Observe(done, {Time(done)});
    }
    return tried;
  }

  // The median, over seeds, of the best time found.
  double Best(PolicyOptions options, size_t trials, size_t in_flight = 1) const {
    std::vector<double> bests(5, HUGE_VAL);
    for (double& best : bests) {
      ++options.seed;
      for (const Config& config : Search(options, trials, in_flight))
        best = std::min(best, Time(config).value_or(HUGE_VAL));
    }
    std::ranges::sort(bests);
    return bests[2];
  }

  std::shared_ptr<const Space> space;
  Scope scope;
  std::string time;
};

// About 200,000 configurations, of which one takes 1 and the next best 2.
Problem Bowl(const std::string& time =
                 "1 + log2(a/4)**2 + log2(b/16)**2 + log2(c/2)**2 + log2(d/32)**2 + log2(e/8)**2 + "
                 "log2(f/4)**2") {
  return {Letters("abcdef", "[2**i for i in range(8)]"), {"a * b <= 1024"}, time};
}

class EveryPolicy : public testing::TestWithParam<PolicyKind> {};
INSTANTIATE_TEST_SUITE_P(, EveryPolicy,
                         testing::Values(PolicyKind::kModel, PolicyKind::kRandom,
                                         PolicyKind::kExhaustive));

TEST_P(EveryPolicy, ProposesEachValidConfigurationOnce) {
  const Problem problem(
      {{"a", "range(-2, 20)"}, {"b", "[0.5, 2.0, inf]"}, {"c", "['x', 'y', 3]"}, {"d", "[7]"}},
      {"a * b < 9"}, "1 / (a % 3)");
  const std::vector<Config> tried = problem.Search(
      {.kind = GetParam(),
       .features = {Expression("b / a", problem.scope), Expression("c", problem.scope)}},
      1000, 4);
  EXPECT_EQ(tried.size(), problem.space->size().valid);
  EXPECT_EQ(std::set(tried.begin(), tried.end()).size(), tried.size());
  for (const Config& config : tried) EXPECT_TRUE(problem.space->Contains(config));
}

TEST_P(EveryPolicy, SkipsWhatWasClaimedOrObserved) {
  const auto policy = MakePolicy(MakeSpace({{"a", "range(3)"}}), {.kind = GetParam()});
  policy->Claim({0});
  policy->Observe({2}, {1.0});
  policy->Observe({2}, {NAN});
  EXPECT_EQ(policy->Propose(), Config{1});
  EXPECT_EQ(policy->Propose(), std::nullopt);
}

TEST_P(EveryPolicy, HandlesOnePointAndATrillion) {
  EXPECT_EQ(Problem({}, {}, "1").Search({.kind = GetParam()}, 5).size(), 1);
  const Problem huge(Letters("abcdefghijkl", "range(10)"), {"a+b+c+d+e+f+g+h+i+j+k+l == 10"},
                     "1 + a");
  EXPECT_EQ(huge.Search({.kind = GetParam()}, 20).size(), 20);
}

TEST_P(EveryPolicy, RepeatsItselfForOneSeed) {
  const PolicyOptions options = {.kind = GetParam(), .seed = 3, .history = {Bowl().Record(50)}};
  EXPECT_EQ(Bowl().Search(options, 30, 4), Bowl().Search(options, 30, 4));
}

TEST(ModelPolicy, FindsTheOptimumWhereRandomDoesNot) {
  EXPECT_EQ(Bowl().Best({}, 70), 1);
  EXPECT_LE(Bowl().Best({}, 120, 16), 2);
  EXPECT_GT(Bowl().Best({.kind = PolicyKind::kRandom}, 120), 2);
}

TEST(ModelPolicy, KeepsTrialsInFlightApart) {
  const std::vector<Config> tried = Bowl().Search({}, 16, 16);
  double differences = 0;
  for (const Config& a : tried) {
    for (const Config& b : tried) {
      for (size_t p = 0; p < a.size(); ++p) differences += a[p] != b[p];
    }
  }
  // On average, two differ in half of their six parameters.
  EXPECT_GT(differences / (16 * 15), 3);
}

TEST(ModelPolicy, SteersAwayFromFailures) {
  // Two in three fail.
  const Problem problem = Bowl("(1 + log2(a/4)**2 + log2(b/16)**2) / (c * d <= 32)");
  const std::vector<Config> tried = problem.Search({}, 80);
  EXPECT_LT(
      std::ranges::count_if(tried, [&](const Config& config) { return !problem.Time(config); }),
      20);
}

TEST(ModelPolicy, UsesFeatures) {
  const std::string scramble = "(a * 7919 + b * 104729 + c * 1299709 + 500) ** 2 % 1009";
  const Problem problem(Letters("abc", "range(30)"), {}, "1 + " + scramble);
  EXPECT_LE(problem.Best({.features = {Expression(scramble, problem.scope)}}, 30), 4);
  EXPECT_GT(problem.Best({}, 30), 4);
}

TEST(ModelPolicy, StartsFromAHistoryWithOtherParametersAndValues) {
  const Problem related(Letters("zfedcba", "[2, 4, 8, 16, 32, 48]"), {},
                        "z / 99 + 5 * (" + Bowl().time + ")");
  EXPECT_LT(Bowl().Best({.history = {related.Record(1000)}}, 6), Bowl().Best({}, 6) / 2);
}

TEST(ModelPolicy, TakesAndReplacesAdviceAsItRuns) {
  const Problem problem = Bowl();
  const auto policy = MakePolicy(problem.space, {});
  policy->Advise("sibling", Bowl("99 - (" + problem.time + ")").Record(1000));
  policy->Advise("sibling", problem.Record(1000));
  policy->Advise("unrelated", {{"z"}, {{{1}, 1.0}}});
  policy->Advise("empty", {{"a"}});
  EXPECT_LT(*problem.Time(*policy->Propose()), 12);
}

TEST(ModelPolicy, OvercomesAHistoryThatIsUpsideDown) {
  EXPECT_EQ(Bowl().Best({.history = {Bowl("99 - (" + Bowl().time + ")").Record(300)}}, 80), 1);
}

TEST(Replay, TriesEachDistinctRowOnce) {
  const History space = {
      {"a", "b"}, {{{1, "x"}, 3.0}, {{2, "x"}, std::nullopt}, {{1, "x"}, 9.0}, {{2, "y"}, 1.0}}};
  EXPECT_THAT(Replay(space, {space}, {.trials = 9}), testing::UnorderedElementsAre(0, 1, 3));
  EXPECT_EQ(Replay(space, {}, {.trials = 2}).size(), 2);
  EXPECT_THROW(Replay({{"a"}}, {}, {.trials = 1}), InputError);
  EXPECT_THROW(Replay(space, {{{"a", "b"}, {{{1}, 1.0}}}}, {.trials = 1}), InputError);
}

TEST(Replay, SeesATimeOnlyOnceItHasArrived) {
  constexpr size_t kArrived = 12;
  constexpr uint32_t kInFlight = 8;
  const ReplayOptions options = {.trials = 40, .in_flight = kInFlight};
  const History space = Bowl().Record(500);
  const std::vector<uint32_t> first = Replay(space, {}, options);
  History altered = space;
  for (auto& record : altered.records) record.second = 1e-3 / *record.second;
  for (size_t i = 0; i < kArrived; ++i) altered.records[first[i]] = space.records[first[i]];
  const std::vector<uint32_t> second = Replay(altered, {}, options);
  const size_t agreeing = std::ranges::mismatch(first, second).in1 - first.begin();
  EXPECT_GE(agreeing, kArrived + kInFlight);
  EXPECT_LT(agreeing, first.size());
}

Progress After(int trials, double time, double ratio = 1) {
  Progress progress;
  for (int i = 0; i < trials; ++i) progress.Record(time * std::pow(ratio, trials - 1 - i));
  return progress;
}

TEST(Progress, FavoursWhatIsNewSlowOrImproving) {
  EXPECT_GT(Progress().ExpectedGain(3), After(1, 1e9).ExpectedGain(0));
  EXPECT_GT(Progress().ExpectedGain(0), Progress().ExpectedGain(1));
  EXPECT_GT(After(30, 2).ExpectedGain(0), After(30, 1).ExpectedGain(0));
  EXPECT_GT(After(30, 1, 1.02).ExpectedGain(0), After(30, 1).ExpectedGain(0));
  EXPECT_GT(After(30, 1).ExpectedGain(0), After(30, 1).ExpectedGain(4));
  EXPECT_GT(After(30, 1).ExpectedGain(0), After(60, 1).ExpectedGain(0));
}

TEST(Progress, ConvergesOnceOnlyNoiseImproves) {
  EXPECT_FALSE(After(30, 1).Converged());
  EXPECT_FALSE(After(400, 1, 1.005).Converged());
  EXPECT_TRUE(After(400, 1, 1.00001).Converged());
}

TEST(Progress, ATaskThatOnlyFailsYieldsAndEnds) {
  Progress failing;
  for (int i = 0; i < 100; ++i) failing.Record(std::nullopt);
  EXPECT_GT(failing.ExpectedGain(0), 0);
  EXPECT_LT(failing.ExpectedGain(0), After(100, 1).ExpectedGain(0));
  for (int i = 0; i < 400; ++i) failing.Record(std::nullopt);
  EXPECT_TRUE(failing.Converged());
}

}  // namespace
}  // namespace tuner
