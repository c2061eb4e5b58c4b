#include "client/formats/gemm_log_lines.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <string>

#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

constexpr size_t kNone = std::string_view::npos;
using Kind = LogLine::Kind;

// Many times as fast as string_view's own search.
size_t Find(std::string_view text, std::string_view part, size_t from = 0) {
  const void* found = memmem(text.data() + from, text.size() - from, part.data(), part.size());
  return found == nullptr ? kNone : static_cast<const char*>(found) - text.data();
}

// Where the first of `starts` begins, if one stands right before `at`.
size_t StartBefore(std::string_view text, size_t at,
                   std::initializer_list<std::string_view> starts) {
  for (const std::string_view start : starts) {
    if (text.substr(0, at).ends_with(start)) return at - start.size();
  }
  return kNone;
}

// Anything else that names a bench program is prose.
size_t StartOfCommand(std::string_view text, size_t at) {
  const size_t start = StartBefore(text, at, {"hipblaslt", "rocblas"});
  const size_t next = text.find_first_not_of(" \t\"',", text.find_first_of(" \t", at));
  const bool alone = next == kNone && start != kNone && Trim(text.substr(0, start), " ./").empty();
  return alone || (next != kNone && text[next] == '-') ? start : kNone;
}

size_t StartOfEntry(std::string_view text, size_t at) {
  const std::string_view before = text.substr(0, std::min(at, StartBefore(text, at, {"rocblas_"})));
  const size_t brace = before.find_last_not_of(' ');
  const bool known = before.size() < at || text.substr(at).starts_with("function: matmul");
  return known && brace != kNone && text[brace] == '{' ? brace : kNone;
}

// PyTorch's verbose log has the same names before a parenthesis.
size_t StartOfRow(std::string_view text, size_t at) {
  const size_t next = text.find('(', at);
  if (next != kNone && next < text.find_first_of(",;\t", at)) return kNone;
  return StartBefore(text, at, {"scaledgemm", "gemm", "gemmandbias", "gemmstridedbatched"});
}

// A row's time would make it differ from every other of its shape.
std::string_view WithoutTime(std::string_view row) {
  size_t end = 0;
  for (int cell = 0; cell < 3 && end != kNone; ++cell) end = row.find(',', end + 1);
  return row.substr(0, end);
}

// Whether text that starts no call has a part of one.
bool IsFragment(std::string_view text) {
  const size_t leading = Find(text, "_ld_");
  return Find(text, "--compute_type ") != kNone || Find(text, "--ldc ") != kNone ||
         (leading != kNone && leading > 0 && ParseNumber<int>(text.substr(leading - 1, 1)) &&
          text.find('(') == kNone);
}

// Also drops a terminal's colour codes.
void ToLowerCase(std::string_view text, std::string& lower) {
  lower.resize(text.size());
  std::ranges::transform(text, lower.begin(), [](char c) {
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c;
  });
  for (size_t at = 0; (at = lower.find("\x1b[", at)) != kNone;) {
    lower.erase(at,
                std::min(lower.find_first_not_of("0123456789;", at + 2), lower.size()) + 1 - at);
  }
}

void FindCalls(std::string_view lower, LogLine& line) {
  struct Mark {
    std::string_view text;
    Kind kind;
    size_t (*start)(std::string_view, size_t);
  };
  line.calls.clear();
  line.has_fragment = false;
  if (Trim(lower).starts_with('#')) return;
  for (const Mark& mark : {Mark{"-bench", Kind::kBenchCommand, StartOfCommand},
                           Mark{"function:", Kind::kProfileEntry, StartOfEntry},
                           Mark{"tunableop_", Kind::kTunableOpRow, StartOfRow}}) {
    for (size_t at = 0; (at = Find(lower, mark.text, at)) != kNone; ++at) {
      const size_t start = mark.start(lower, at);
      if (start != kNone) line.calls.push_back({mark.kind, lower.substr(start)});
    }
  }
  std::ranges::sort(line.calls, {}, [](const LogLine::Call& call) { return call.text.data(); });
  for (size_t i = 1; i < line.calls.size(); ++i) {
    line.calls[i - 1].text = {line.calls[i - 1].text.data(), line.calls[i].text.data()};
  }
  for (LogLine::Call& call : line.calls) {
    if (call.kind == Kind::kTunableOpRow) call.text = WithoutTime(call.text);
  }

  const std::string_view prefix =
      Trim(line.calls.empty() ? lower : std::string_view(lower.data(), line.calls[0].text.data()));
  line.has_fragment = IsFragment(prefix);
  line.count = ParseNumber<uint64_t>(prefix.substr(0, prefix.find_first_of(" \t"))).value_or(1);
}

// Hands out a file's lines. One that is longer than any call comes in pieces.
class LineSource {
 public:
  explicit LineSource(const fs::path& path)
      : path_(path), file_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (file_.get() < 0) Fail();
    Refill();
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
  }

  // Returns false at the file's end. `text` lasts until the next call.
  bool Next(std::string_view& text, bool& ended) {
    if (rest_.size() < kLongest && !at_end_) Refill();
    if (rest_.empty()) return false;
    const std::string_view window = rest_.substr(0, kLongest - 1);
    text = window.substr(0, window.find('\n'));
    text = text.substr(0, text.find('\r'));
    ended = text.size() < window.size();
    rest_.remove_prefix(text.size());
    if (ended) rest_.remove_prefix(rest_.starts_with("\r\n") ? 2 : 1);
    return true;
  }

  static constexpr size_t kLongest = 16 << 10;

 private:
  [[noreturn]] void Fail() const {
    throw InputError("{}: {}", path_.string(), std::strerror(errno));
  }

  void Refill() {
    size_t size = rest_.size();
    if (size > 0) std::memmove(buffer_.data(), rest_.data(), size);
    while (size < buffer_.size() && !at_end_) {
      const ssize_t got =
          TEMP_FAILURE_RETRY(read(file_.get(), &buffer_[size], buffer_.size() - size));
      if (got < 0) Fail();
      at_end_ = got == 0;
      size += got;
    }
    rest_ = {buffer_.data(), size};
  }

  const fs::path& path_;
  Descriptor file_;
  std::string buffer_ = std::string(kMebibyte, '\0');
  std::string_view rest_;
  bool at_end_ = false;
};

}  // namespace

void ReadLogLines(const fs::path& path, const std::function<bool(const LogLine&)>& read) {
  LineSource source(path);
  LogLine line;
  std::string joined;
  std::string lower;
  for (size_t number = 1; source.Next(line.text, line.ended); number += line.ended) {
    line.number = number;
    if (line.text.ends_with('\\')) {
      joined = line.text;
      while (joined.ends_with('\\') && joined.size() < LineSource::kLongest &&
             source.Next(line.text, line.ended)) {
        joined.back() = ' ';
        joined += line.text;
        ++number;
      }
      line.text = joined;
    }
    ToLowerCase(line.text, lower);
    FindCalls(lower, line);
    if (!read(line)) return;
  }
}

}  // namespace tuner
