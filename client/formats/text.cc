#include "client/formats/text.h"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <boost/nowide/utf/convert.hpp>
#include <cmath>

#include "common/base/error.h"

namespace tuner {
namespace {

// Edits that turn one word into the other. Swapping neighbours is one edit, and case is none.
size_t Distance(std::string_view a, std::string_view b) {
  const auto same = [&](size_t i, size_t j) {
    return boost::iequals(a.substr(i - 1, 1), b.substr(j - 1, 1));
  };
  std::vector cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (same(i, j) ? 0 : 1)});
      if (i > 1 && j > 1 && same(i, j - 1) && same(i - 1, j)) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

}  // namespace

std::string ReadBytes(const fs::path& path, uint64_t limit) {
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  if (error) throw InputError("{}: {}", path.string(), error.message());
  if (!fs::is_regular_file(status) && !fs::is_fifo(status)) {
    throw InputError("{} is a {}, not a file", path.string(),
                     fs::is_directory(status) ? "folder" : "device or socket");
  }
  if (fs::is_regular_file(status) && fs::file_size(path) > limit) {
    throw InputError("{} is larger than the limit of {} MiB", path.string(), limit / kMebibyte);
  }
  try {
    return ReadFile(path);
  } catch (const Error& failure) {
    throw InputError("{}", failure.what());
  }
}

std::string ReadText(const fs::path& path, uint64_t limit) {
  std::string text = ReadBytes(path, limit);
  if (text.find('\0') != std::string::npos) {
    throw InputError("{} has NUL bytes, so it is UTF-16 or binary; it must be text, saved as UTF-8",
                     path.string());
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  if (text.find('\r') != std::string::npos) {
    boost::replace_all(text, "\r\n", "\n");
    std::ranges::replace(text, '\r', '\n');
  }
  return text;
}

std::string ValidUtf8(std::string_view text) {
  return boost::nowide::utf::convert_string<char>(text.data(), text.data() + text.size());
}

std::string Where(const fs::path& path, size_t line) {
  return fmt::format("{}:{}", ValidUtf8(path.string()), line);
}

std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines;
  for (size_t end = 0; (end = text.find('\n')) != std::string_view::npos;) {
    lines.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  lines.push_back(text);
  return lines;
}

std::vector<std::string_view> Words(std::string_view text) {
  std::vector<std::string_view> words;
  while (!(text = Trim(text)).empty()) {
    words.push_back(text.substr(0, text.find_first_of(" \t")));
    text.remove_prefix(words.back().size());
  }
  return words;
}

std::string_view Trim(std::string_view text, std::string_view characters) {
  const size_t first = text.find_first_not_of(characters);
  if (first == std::string_view::npos) return "";
  return text.substr(first, text.find_last_not_of(characters) + 1 - first);
}

v1::Scalar ParseScalar(std::string_view text) {
  v1::Scalar scalar;
  const bool is_true = boost::iequals(text, "true");
  const auto integer = text.starts_with("0x") ? ParseNumber<int64_t>(text.substr(2), 16)
                                              : ParseNumber<int64_t>(text);
  const auto real = ParseNumber<double>(text);
  if (is_true || boost::iequals(text, "false")) {
    scalar.set_integer(is_true ? 1 : 0);
  } else if (integer) {
    scalar.set_integer(*integer);
  } else if (real && std::isfinite(*real) && text.find_first_of(".eE") != std::string_view::npos) {
    // An integer past 64 bits stays text, with all of its digits.
    scalar.set_real(*real);
  } else {
    scalar.set_text(ValidUtf8(text));
  }
  return scalar;
}

std::string Suggest(std::string_view word, const std::vector<std::string_view>& known) {
  word = word.substr(0, 64);
  const auto nearest =
      std::ranges::min_element(known, {}, [&](auto other) { return Distance(word, other); });
  if (nearest != known.end() && Distance(word, *nearest) <= (word.size() + 2) / 3) {
    return fmt::format("did you mean \"{}\"?", *nearest);
  }
  return fmt::format("expected one of: {}", fmt::join(known, ", "));
}

}  // namespace tuner
