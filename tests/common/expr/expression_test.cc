#include "common/expr/expression.h"

#include <gmock/gmock.h>

#include <random>

#include "common/base/error.h"

namespace tuner {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Scope kScope = {.constants = {{"n", 10}, {"layout", "nhwc"}},
                      .variables = {"x", "BLOCK"},
                      .lists = {{"widths", {3, 15}}}};
const std::vector<Value> kValues = {7, 64};

std::string Show(std::string_view text) {
  return ToString(Expression(text, kScope).Evaluate(kValues));
}

std::string ErrorOf(std::string_view text) {
  try {
    return "no error, but " + Show(text);
  } catch (const InputError& error) {
    return error.what();
  }
}

TEST(Expression, AgreesWithPython) {
  const std::pair<const char*, const char*> cases[] = {
      {"1 + 2 * 3 - 4", "3"},
      {"x / 2", "3.5"},
      {"8 / 2", "4.0"},
      {"-x // 2", "-4"},
      {"-x % 3", "2"},
      {"x % -3", "-2"},
      {"-7.5 // 2", "-4.0"},
      {"-7.5 % 2", "0.5"},
      {"1 // 0.1", "9.0"},
      {"-2 ** 2", "-4"},
      {"2 ** 3 ** 2", "512"},
      {"2 ** -1", "0.5"},
      {"2 ** 62", "4611686018427387904"},
      {"1 << 4 | 3 & ~1 ^ 8", "26"},
      {"-x >> 100", "-1"},
      {"1 < x <= 7 != 8", "1"},
      {"3 > 2 > 2", "0"},
      {"not x == 7", "0"},
      {"0 or x", "7"},
      {"x and 0.0", "0.0"},
      {"x > 0 or 1 / 0", "1"},
      {"1 / 0 if x < 0 else 2 if x > 9 else 3", "3"},
      {"x in (1, 7.0)", "1"},
      {"x not in range(7)", "1"},
      {"'hw' in layout", "1"},
      {"layout == \"nhwc\"", "1"},
      {"layout == 1", "0"},
      {"'a' + 'b' * 2", "abb"},
      {"[1, 2, 3][-1] + (4,)[0]", "7"},
      {"[[1, 2], [3]][0][1]", "2"},
      {"(1, 2) < (1, 3)", "1"},
      {"max(widths) + min(x, 3, 4, 5, 6)", "18"},
      {"sum(i * x for i in range(4) if i != 2)", "28"},
      {"len([i + j for i in range(4) for j in range(i)])", "6"},
      {"sum([x for x in range(x)])", "21"},
      {"sum([sum([j for j in range(3)]) + i for i in range(2)])", "7"},
      {"math.ceil(n / 4) + floor(-0.5)", "2"},
      {"int(-2.7)", "-2"},
      {"round(2.5) + round(3.5)", "6"},
      {"round(2.675, 2)", "2.67"},
      {"round(1250, -2)", "1200"},
      {"abs(-x) + gcd(12, 18) + pow(2, 3)", "21"},
      {"sqrt(16) + log2(8) + exp(0) + log(1) + sin(0) + cos(0)", "9.0"},
      {"float(x)", "7.0"},
      {"0xFF + 0b11 + 1_000 + True", "1259"},
      {"1e6", "1000000.0"},
      {"1e-7", "1e-07"},
      {".5 + 1.", "1.5"},
      {"-math.inf", "-inf"},
      {"nan == nan", "0"},
      {"3 < pi < 4", "1"},
      {"2**53 + 1 == 2.0**53", "0"},
      {"math.prod([x, 2])", "14"},
  };
  for (const auto& [text, result] : cases) EXPECT_EQ(Show(text), result) << text;
}

TEST(Expression, SaysWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"x > 1 && x < 9", "write `and`"},
      {"x || 1", "write `or`"},
      {"!x", "write `not`"},
      {"x ? 1 : 2", "a if c else b"},
      {"x = 1", "write `==`"},
      {"BLOK * 2", "\"BLOK * 2\": unknown name `BLOK`; did you mean `BLOCK`?"},
      {"true", "did you mean `True`"},
      {"cel(x)", "did you mean `ceil`"},
      {"pow(2)", "too few arguments"},
      {"", "expected a value"},
      {"(1 + 2", "expected `)`"},
      {"1 2", "expected an operator"},
      {"1.0f", "not a number"},
      {"'abc", "closing quote"},
      {"x // 0", "division by zero"},
      {"2 ** 63", "64-bit"},
      {"x << 62", "64-bit"},
      {"(-2**62 * 2) // -1", "64-bit"},
      {"99999999999999999999", "64 bits"},
      {"int(nan)", "64-bit"},
      {"sqrt(-1)", "domain"},
      {"log(0)", "domain"},
      {"layout + 1", "a number is needed"},
      {"layout < 1", "cannot be ordered"},
      {"[1][1]", "out of range"},
      {"[1]", "not a list"},
      {"range(n / 2)", "an integer is needed"},
      {"max([])", "empty list"},
      {"len(range(10**12))", "at most 1,000,000"},
      {"len([0] * 10**12)", "at most 1,000,000"},
      {"len([1 for i in range(10**6) for j in range(10**6) if 0])", "at most 10,000,000"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(ErrorOf(text), HasSubstr(message)) << text;
}

TEST(Expression, RefusesDeepNestingWithoutOverflowingTheStack) {
  for (const std::string part : {"(", "[", "-", "not ", "1 + ", "2 ** ", "1 if 1 else ", "abs("}) {
    std::string text;
    for (int i = 0; i < 20'000; ++i) text += part;
    EXPECT_THAT(ErrorOf(text + "1"), HasSubstr("at most 200 deep")) << part;
  }
}

TEST(Expression, GivesTypedResults) {
  EXPECT_EQ(Expression("n / 5", kScope).EvaluateInteger(), 2);
  EXPECT_THROW(Expression("n / 4", kScope).EvaluateInteger(), InputError);
  EXPECT_THROW(Expression("layout", kScope).EvaluateNumber(), InputError);
  EXPECT_THROW(Expression("n", kScope).EvaluateList(), InputError);
  EXPECT_THAT(
      Expression("[2**i for i in range(2)] + list(range(8, 0, -4)) + ['a']", {}).EvaluateList(),
      ElementsAre(Value(1), Value(2), Value(8), Value(4), Value("a")));
  EXPECT_FALSE(Expression("not x % 0", kScope).Holds(kValues));
  EXPECT_EQ(Expression("x % 0", kScope).TryNumber(kValues), std::nullopt);
}

TEST(Expression, KnowsItsVariablesAndConjuncts) {
  const Expression expression("1 < BLOCK < 99 and x > n", kScope);
  EXPECT_THAT(expression.variables_used(), ElementsAre(0, 1));
  const std::vector<Expression> conjuncts = expression.Conjuncts();
  ASSERT_EQ(conjuncts.size(), 3);
  EXPECT_THAT(conjuncts[0].variables_used(), ElementsAre(1));
  EXPECT_THAT(conjuncts[2].variables_used(), ElementsAre(0));
}

std::string RandomText(std::mt19937& rng, int depth) {
  const auto pick = [&](std::vector<std::string> choices) {
    return choices[rng() % choices.size()];
  };
  if (depth == 0) return pick({"x", "x", "BLOCK", "BLOCK", "0", "1", "-3", "12", "0.1", "2**60"});
  const auto part = [&] { return RandomText(rng, static_cast<int>(rng() % depth)); };
  switch (rng() % 8) {
    case 0:
      return pick({"abs(", "ceil(", "int(", "round(", "(not "}) + part() + ")";
    case 1:
      return pick({"min", "max", "sum", "prod"}) + "([" + part() + ", " + part() + "])";
    case 2:
      return "(" + part() + " if " + part() + " else " + part() + ")";
    default:
      return "(" + part() +
             pick({"+", "-", "*", "*", "/", "//", "%", "**", "==", "!=", "<", ">=", " and ",
                   " or "}) +
             part() + ")";
  }
}

TEST(Expression, BoundsNeverRuleOutWhatHolds) {
  std::mt19937 rng(1);
  const std::vector<std::vector<Value>> domains = {
      {2, 4, 12}, {-3, 0, 5}, {0.5, 1, 3.0}, {-8, -2}, {1, 2, 3}};
  int ruled_out = 0;
  for (int round = 0; round < 20'000; ++round) {
    const Expression expression(
        RandomText(rng, 3) + (round % 2 ? " == " : " < ") + RandomText(rng, round % 3), kScope);
    const std::vector<Value>& domain = domains[rng() % domains.size()];
    const Interval interval = Interval::Around(domain);
    const std::vector<const Interval*> open = {&interval, nullptr};
    std::vector<Value> values = {0, static_cast<int64_t>(rng() % 16) - 3};
    if (expression.MayHold(values, open)) continue;
    ++ruled_out;
    for (const Value& value : domain) {
      values[0] = value;
      ASSERT_FALSE(expression.Holds(values))
          << expression.text() << " at " << ToString(value) << ", " << ToString(values[1]);
    }
  }
  EXPECT_GT(ruled_out, 4000);
}

}  // namespace
}  // namespace tuner
