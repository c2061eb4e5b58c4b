#include "server/graph/refusals.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "common/base/error.h"
#include "common/base/text.h"

namespace tuner::graph {
namespace {

// The error must fit in the trailers of a gRPC reply, which hold 8 KiB.
constexpr size_t kMostBytes = 4000;
constexpr size_t kLongestText = 200;

}  // namespace

void Refusals::Add(const std::string& kind, const std::string& name, const std::string& reason) {
  names_[{Printable(kind), Printable(reason)}].push_back(Printable(name));
}

void Refusals::ThrowIfAny() const {
  if (names_.empty()) return;
  std::string text;
  for (size_t most = 64; most == 64 || (most > 0 && text.size() > kMostBytes); most /= 2) {
    text.clear();
    for (const auto& [cause, names] : names_) {
      const size_t shown = std::min(most, names.size());
      text += fmt::format(
          "\n  {} \"{}\"{}: {}", cause.first, fmt::join(std::span(names).first(shown), "\", \""),
          shown < names.size() ? fmt::format(" and {} more", names.size() - shown) : "",
          cause.second);
    }
  }
  if (text.size() > kMostBytes)
    text = text.substr(0, text.rfind('\n', kMostBytes)) + "\n  and more";
  throw InputError("the model cannot be imported:{}", text);
}

std::string Printable(const std::string& name) {
  std::string text = Excerpt(name.substr(0, kLongestText));
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' '; }, ' ');
  return text;
}

}  // namespace tuner::graph
