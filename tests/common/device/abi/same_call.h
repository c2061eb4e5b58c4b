#pragma once

#include <type_traits>

namespace tuner {

// Whether a value of one type can be passed as the other: integers, enumerations and pointers of
// one size can. Where both point to something with a size, that must agree too.
template <typename Ours, typename Theirs>
constexpr bool SameValue() {
  if constexpr (std::is_pointer_v<Ours> && std::is_pointer_v<Theirs>) {
    using Target = std::remove_cv_t<std::remove_pointer_t<Ours>>;
    if constexpr (std::is_void_v<Target>) {
      return true;
    } else {
      return SameValue<Target, std::remove_cv_t<std::remove_pointer_t<Theirs>>>();
    }
  } else {
    return std::is_scalar_v<Theirs> && sizeof(Ours) == sizeof(Theirs) &&
           std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs>;
  }
}

template <typename Ours, typename Theirs>
inline constexpr bool kSameCall = false;

// NOLINTBEGIN(misc-redundant-expression): parameters often have the same type.
template <typename OurResult, typename... Ours, typename TheirResult, typename... Theirs>
  requires(sizeof...(Ours) == sizeof...(Theirs))
inline constexpr bool kSameCall<OurResult(Ours...), TheirResult(Theirs...)> =
    SameValue<OurResult, TheirResult>() && (SameValue<Ours, Theirs>() && ...);
// NOLINTEND(misc-redundant-expression)

static_assert(kSameCall<int(void**, unsigned), unsigned(char**, int)>);
static_assert(!kSameCall<int(int), int(int, int)>);
static_assert(!kSameCall<int(int), int(long)>);
static_assert(!kSameCall<int(int*), int(long*)>);
static_assert(!kSameCall<int(int*), int(float*)>);

}  // namespace tuner

#define TUNER_SAME_NUMBER(ours, theirs) static_assert(long{ours} == long{theirs})

// For a table whose rows are ROW(member, required, symbol, type).
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types.
#define TUNER_SAME_ROW(member, required, symbol, type) \
  static_assert(kSameCall<type, decltype(symbol)>, #symbol);
// NOLINTEND(bugprone-macro-parentheses)
