#include "common/expr/functions.h"

#include <cmath>
#include <numeric>

#include "common/expr/operators.h"

namespace tuner::expr {
namespace {

using Arguments = std::span<const Datum>;

constexpr char kNotAnInteger[] = "an integer is needed; `/` gives a real, `//` an integer";

Datum Range(Arguments arguments, Arena& arena) {
  for (const Datum argument : arguments) {
    if (argument.kind != Datum::kInteger) return Datum::Error(kNotAnInteger);
  }
  const int64_t stop = arguments[arguments.size() > 1 ? 1 : 0].integer;
  const int64_t step = arguments.size() > 2 ? arguments[2].integer : 1;
  if (step == 0) return Datum::Error("the step of a range cannot be zero");
  std::vector<Datum> list;
  int64_t next = arguments.size() > 1 ? arguments[0].integer : 0;
  while ((step > 0 ? next < stop : next > stop) && list.size() <= kMaxLength) {
    list.push_back(Datum::Integer(next));
    if (__builtin_add_overflow(next, step, &next)) break;
  }
  return arena.Keep(std::move(list));
}

Datum List(Arguments arguments, Arena&) {
  return arguments[0].kind == Datum::kList ? arguments[0] : Datum::Error(kNotAList);
}

Datum Length(Arguments arguments, Arena&) {
  const Datum sequence = arguments[0];
  if (sequence.numeric()) return Datum::Error(kNotAList);
  return Datum::Integer(sequence.kind == Datum::kList ? std::ssize(*sequence.list)
                                                      : std::ssize(*sequence.string));
}

template <Operator kBeats>
Datum Extreme(Arguments arguments, Arena& arena) {
  if (arguments.size() == 1) {
    if (arguments[0].kind != Datum::kList) return Datum::Error(kNotAList);
    arguments = *arguments[0].list;
    if (arguments.empty()) return Datum::Error("an empty list has no min or max");
    if (!arena.Spend(arguments.size())) return Datum::Error(kTooMuchWork);
  }
  Datum best = arguments[0];
  for (const Datum argument : arguments.subspan(1)) {
    const Datum beats = Apply(kBeats, argument, best, arena);
    if (beats.failed()) return beats;
    if (beats.truth()) best = argument;
  }
  return best;
}

template <Operator kOp, int64_t kStart>
Datum Reduce(Arguments arguments, Arena& arena) {
  if (arguments[0].kind != Datum::kList) return Datum::Error(kNotAList);
  if (!arena.Spend(arguments[0].list->size())) return Datum::Error(kTooMuchWork);
  Datum total = arguments.size() > 1 ? arguments[1] : Datum::Integer(kStart);
  for (const Datum element : *arguments[0].list) total = Apply(kOp, total, element, arena);
  return total;
}

Datum Absolute(Arguments arguments, Arena& arena) {
  const Datum x = arguments[0];
  if (!x.numeric()) return Datum::Error(kNotANumber);
  if (x.kind == Datum::kReal) return Datum::Real(std::abs(x.real));
  return x.integer < 0 ? Apply(Operator::kSubtract, Datum::Integer(0), x, arena) : x;
}

template <double (*kRound)(double)>
Datum Whole(Arguments arguments, Arena&) {
  const Datum x = arguments[0];
  return Truncate(x.kind == Datum::kReal ? Datum::Real(kRound(x.real)) : x);
}

Datum Round(Arguments arguments, Arena& arena) {
  if (arguments.size() == 1) return Whole<std::nearbyint>(arguments, arena);
  const Datum x = arguments[0];
  if (!x.numeric()) return Datum::Error(kNotANumber);
  if (arguments[1].kind != Datum::kInteger) return Datum::Error(kNotAnInteger);
  const int64_t digits = arguments[1].integer;
  if (digits > 330 || (x.kind == Datum::kInteger && digits >= 0)) return x;
  // The wider type keeps 2.675, which is a little less than it looks, from becoming a tie.
  const long double scale = std::pow(10.0L, std::abs(std::max<int64_t>(digits, -330)));
  const Datum rounded =
      Datum::Real(static_cast<double>(digits >= 0 ? std::nearbyint(x.number() * scale) / scale
                                                  : std::nearbyint(x.number() / scale) * scale));
  return x.kind == Datum::kInteger ? Truncate(rounded) : rounded;
}

double Identity(double x) { return x; }

template <double (*kFunction)(double)>
Datum Real(Arguments arguments, Arena&) {
  if (!arguments[0].numeric()) return Datum::Error(kNotANumber);
  const double x = arguments[0].number();
  const double y = kFunction(x);
  if ((std::isnan(y) && !std::isnan(x)) || (std::isinf(y) && std::isfinite(x))) {
    return Datum::Error("a function's argument is outside its domain");
  }
  return Datum::Real(y);
}

Datum Logarithm(Arguments arguments, Arena& arena) {
  const Datum natural = Real<std::log>(arguments, arena);
  if (arguments.size() == 1) return natural;
  return Apply(Operator::kDivide, natural, Real<std::log>(arguments.subspan(1), arena), arena);
}

Datum Power(Arguments arguments, Arena& arena) {
  return Apply(Operator::kPower, arguments[0], arguments[1], arena);
}

Datum Gcd(Arguments arguments, Arena&) {
  int64_t divisor = 0;
  for (const Datum argument : arguments) {
    if (argument.kind != Datum::kInteger) return Datum::Error(kNotAnInteger);
    if (argument.integer == INT64_MIN) return Datum::Error(kOverflow);
    divisor = std::gcd(divisor, argument.integer);
  }
  return Datum::Integer(divisor);
}

constexpr Function kFunctions[] = {
    {"abs", 1, 1, Absolute},
    {"ceil", 1, 1, Whole<std::ceil>},
    {"cos", 1, 1, Real<std::cos>},
    {"exp", 1, 1, Real<std::exp>},
    {"float", 1, 1, Real<Identity>},
    {"floor", 1, 1, Whole<std::floor>},
    {"gcd", 1, SIZE_MAX, Gcd},
    {"int", 1, 1, Whole<Identity>},
    {"len", 1, 1, Length},
    {"list", 1, 1, List},
    {"log", 1, 2, Logarithm},
    {"log2", 1, 1, Real<std::log2>},
    {"max", 1, SIZE_MAX, Extreme<Operator::kGreater>},
    {"min", 1, SIZE_MAX, Extreme<Operator::kLess>},
    {"pow", 2, 2, Power},
    {"prod", 1, 1, Reduce<Operator::kMultiply, 1>},
    {"range", 1, 3, Range},
    {"round", 1, 2, Round},
    {"sin", 1, 1, Real<std::sin>},
    {"sqrt", 1, 1, Real<std::sqrt>},
    {"sum", 1, 2, Reduce<Operator::kAdd, 0>},
};

}  // namespace

std::span<const Function> Functions() { return kFunctions; }

Datum Truncate(Datum number) {
  if (!number.numeric()) return Datum::Error(kNotANumber);
  if (number.kind == Datum::kInteger) return number;
  if (number.real >= -0x1p63 && number.real < 0x1p63)
    return Datum::Integer(static_cast<int64_t>(number.real));
  return Datum::Error(kOverflow);
}

}  // namespace tuner::expr
