#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "common/base/files.h"
#include "tuner/v1/job.pb.h"

namespace tuner {

inline constexpr uint64_t kMebibyte = uint64_t{1} << 20;
inline constexpr uint64_t kMaxFileBytes = 2048 * kMebibyte;

// The bytes of a user's file or pipe. Throws InputError.
std::string ReadBytes(const fs::path& path, uint64_t limit = kMaxFileBytes);

// The same without a byte-order mark, and with "\n" ending its lines. Refuses UTF-16 and binary
// data, but keeps bytes that are not UTF-8: a comment may be in any encoding.
std::string ReadText(const fs::path& path, uint64_t limit = kMaxFileBytes);

// Replaces what is not UTF-8. A message with such bytes in a string cannot be sent.
std::string ValidUtf8(std::string_view text);

// "job.yaml:12".
std::string Where(const fs::path& path, size_t line);

// The text between line feeds, so the last is empty if the text ends with one.
std::vector<std::string_view> Lines(std::string_view text);
std::vector<std::string_view> Words(std::string_view text);
std::string_view Trim(std::string_view text, std::string_view characters = " \t");

// Returns nothing unless all of `text` is one number that `T` can hold.
template <typename T, typename... Base>
std::optional<T> ParseNumber(std::string_view text, Base... base) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// An integer (true and false are 1 and 0), a finite real, or else the text.
v1::Scalar ParseScalar(std::string_view text);

// What to say after refusing `word`: the nearest of `known` if one is near, and otherwise all.
std::string Suggest(std::string_view word, const std::vector<std::string_view>& known);

}  // namespace tuner
