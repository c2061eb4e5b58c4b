#include "server/search/space.h"

#include <gmock/gmock.h>

#include <map>
#include <set>

#include "common/base/error.h"
#include "tests/server/search/spaces.h"

namespace tuner {
namespace {

using testing::HasSubstr;

std::vector<Config> All(const Space& space) {
  std::vector<Config> all;
  space.Enumerate([&](const Config& config) {
    all.push_back(config);
    return true;
  });
  return all;
}

std::string ErrorOf(const ParameterTexts& parameters, const std::vector<std::string>& constraints) {
  try {
    MakeSpace(parameters, constraints);
    return "no error";
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Space, AgreesWithBruteForce) {
  const ParameterTexts parameters = Letters("abcde", "[0, 1, 2, 4, 6]");
  const std::vector<std::string> rules = {"a * b <= 8",
                                          "c % d == 0",
                                          "a + b + c + d + e < 12",
                                          "e > 1 or a == 0",
                                          "2 <= b * c * e <= 24",
                                          "24 % (a * d * e) == 0",
                                          "max(b, d) / 2 != c",
                                          "a in (1, 4) and e != 2"};
  const auto whole = MakeSpace(parameters);
  Rng rng(1);
  for (int round = 0; round < 30; ++round) {
    std::vector<std::string> chosen;
    std::string conjunction = "True";
    for (int i = 0; i < 3; ++i) {
      chosen.push_back(rules[RandomIndex(rng, rules.size())]);
      conjunction += " and (" + chosen.back() + ")";
    }
    const Expression valid(conjunction, {.variables = {"a", "b", "c", "d", "e"}});
    const auto space = MakeSpace(parameters, chosen);
    std::vector<Config> expected;
    for (const Config& config : All(*whole)) {
      if (valid.Holds(whole->Values(config))) expected.push_back(config);
      ASSERT_EQ(space->Contains(config), valid.Holds(whole->Values(config))) << conjunction;
    }
    std::vector<Config> found = All(*space);
    std::ranges::sort(found);
    ASSERT_EQ(found, expected) << conjunction;
    EXPECT_EQ(space->size().valid, expected.size());
    EXPECT_TRUE(space->size().exact);
    for (int i = 0; i < 20; ++i) {
      const Config sample = space->Sample(rng);
      ASSERT_TRUE(space->Contains(sample));
      const size_t parameter = RandomIndex(rng, 5);
      const uint32_t index = RandomIndex(rng, 5);
      if (const auto mutant = space->Mutate(sample, parameter, index, rng)) {
        EXPECT_TRUE(space->Contains(*mutant));
        EXPECT_EQ((*mutant)[parameter], index);
      }
    }
  }
}

TEST(Space, WithoutParametersHasOnePoint) {
  const auto space = MakeSpace({}, {"1 < 2"});
  Rng rng;
  EXPECT_EQ(All(*space), std::vector<Config>{Config{}});
  EXPECT_EQ(space->size().valid, 1);
  EXPECT_TRUE(space->Contains(space->Sample(rng)));
}

TEST(Space, SamplesUniformly) {
  const auto space = MakeSpace(Letters("ab", "range(4)"), {"a <= b"});
  Rng rng(1);
  std::map<Config, int> counts;
  for (int i = 0; i < 10'000; ++i) ++counts[space->Sample(rng)];
  ASSERT_EQ(counts.size(), 10);
  for (const auto& [config, count] : counts) EXPECT_NEAR(count, 1000, 120);
}

TEST(Space, SamplesWhereFewOfATrillionAreValid) {
  const std::shared_ptr<const Space> spaces[] = {
      MakeSpace(Letters("abcdefghijkl", "range(10)"), {"a+b+c+d+e+f+g+h+i+j+k+l == 10"}),
      MakeSpace(Letters("abcdefghijkl", "range(10)"),
                {"a==g", "b==h", "c==i", "d==j", "e==k", "f==l"}),
      MakeSpace(Letters("abcdef", "range(1, 101)"), {"a * b * c * d * e * f == 720720"}),
      MakeSpace(Letters("abcdef", "range(1, 101)"),
                {"4096 % (a * b * c) == 0 and 81 % (d * e * f) == 0"}),
  };
  for (const auto& space : spaces) {
    Rng rng(1);
    std::set<Config> samples;
    for (int i = 0; i < 300; ++i) samples.insert(space->Sample(rng));
    EXPECT_GT(samples.size(), 250);
    for (const Config& sample : samples) EXPECT_TRUE(space->Contains(sample));
  }
}

TEST(Space, FindsOneInAMillionThatBoundsCannotSee) {
  const auto space =
      MakeSpace(Letters("abc", "range(100)"), {"(a * 10000 + b * 100 + c) ^ 1 == 123457"});
  Rng rng(1);
  EXPECT_EQ(space->Sample(rng), (Config{12, 34, 56}));
}

TEST(Space, EstimatesWhatItCannotCount) {
  // Ten units among twelve parameters, none of which takes all: C(21, 11) - 12.
  const Space::Size size =
      MakeSpace(Letters("abcdefghijkl", "range(10)"), {"a+b+c+d+e+f+g+h+i+j+k+l == 10"})->size();
  EXPECT_FALSE(size.exact);
  EXPECT_NEAR(std::log2(size.valid / 352'704), 0, 1);
  EXPECT_EQ(MakeSpace(Letters("abcdefghijkl", "range(10)"))->size().valid, 1e12);
}

TEST(Space, NamesTheConstraintThatEmptiesIt) {
  const ParameterTexts parameters = Letters("abcdefghijkl", "range(10)");
  EXPECT_EQ(
      ErrorOf(parameters, {"a < b", "a+b+c+d+e+f+g+h+i+j+k+l > 200", "c > 1"}),
      "<a+b+c+d+e+f+g+h+i+j+k+l > 200>: there is no configuration that meets this constraint");
  EXPECT_EQ(ErrorOf(parameters, {"a < b", "c > 1", "b < a", "d > 1"}),
            "<b < a>: there is no configuration that meets this constraint and those before it");
  EXPECT_THAT(ErrorOf(parameters, {"a > 0", "1 > 2"}), HasSubstr("<1 > 2>"));
  EXPECT_THAT(ErrorOf(parameters, {"a % 0 == 0"}), HasSubstr("division by zero"));
  EXPECT_THAT(ErrorOf({{"a", "[]"}}, {}), HasSubstr("a has no values"));
}

TEST(Space, MutationChangesOnlyWhatItMust) {
  const auto space = MakeSpace(Letters("abc", "[1, 2, 4, 8]"), {"a * b == 8"});
  Rng rng(1);
  EXPECT_EQ(space->Mutate({0, 3, 2}, 0, 1, rng), (Config{1, 2, 2}));
  EXPECT_EQ(space->Mutate({0, 3, 2}, 1, 0, rng), (Config{3, 0, 2}));
  EXPECT_EQ(space->Mutate({0, 3, 2}, 2, 0, rng), (Config{0, 3, 0}));
}

TEST(Space, FindsValuesAndRejectsMalformedConfigs) {
  const auto space = MakeSpace({{"a", "[1, 2.0]"}, {"b", "['x', 'y']"}});
  EXPECT_EQ(space->Find(std::vector<Value>{2, "x"}), (Config{1, 0}));
  EXPECT_EQ(space->Find(std::vector<Value>{3, "x"}), std::nullopt);
  EXPECT_FALSE(space->Contains({0}));
  EXPECT_FALSE(space->Contains({0, 2}));
}

TEST(Space, ListedHoldsExactlyItsRows) {
  const Space space =
      Space::Listed({{"a", {1, 2}}, {"b", {1, 2, 3}}}, {{1, 2}, {0, 1}, {1, 0}, {0, 1}});
  EXPECT_EQ(All(space), (std::vector<Config>{{0, 1}, {1, 0}, {1, 2}}));
  EXPECT_EQ(space.size().valid, 3);
  EXPECT_FALSE(space.Contains({0, 0}));
}

}  // namespace
}  // namespace tuner
