#include "client/formats/gemm_log.h"

#include <deque>
#include <set>
#include <unordered_map>

#include "client/formats/blas_line.h"
#include "client/formats/gemm_log_lines.h"
#include "client/formats/gemm_log_tally.h"
#include "client/formats/text.h"
#include "client/formats/tunableop.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// A log repeats its lines, so each is parsed once. This bounds the memory for one that does not.
constexpr size_t kMaxRemembered = 30'000;

class FileReader {
 public:
  FileReader(const fs::path& path, GemmTally& tally) : path_(path), tally_(tally) {}

  void Read() {
    ReadLogLines(path_, [this](const LogLine& line) {
      ReadLine(line);
      if (seen_.size() >= kMaxRemembered) Flush();
      return true;
    });
    Flush();
  }

 private:
  struct Seen {
    std::string text;
    size_t line;
    LoggedCall logged;
    std::string damage;
    double times = 0;
  };

  void ReadLine(const LogLine& line) {
    if (line.calls.empty() && !line.has_fragment) return ReadValidators(line.text);
    // What follows a broken call may be the start of one call and the end of another.
    bool mixed = line.has_fragment;
    for (const LogLine::Call& call : line.calls) {
      if (mixed) break;
      const bool last = &call == &line.calls.back();
      Seen& seen = Parse(call, line.number, last && line.ended);
      mixed = !last && !seen.damage.empty();
      if (!mixed) seen.times += static_cast<double>(line.count);
    }
    if (mixed) {
      tally_.SkipDamaged({&path_, line.number}, line.text,
                         "the line is mixed with another, or is a piece of one", 1);
    }
  }

  void ReadValidators(std::string_view text) {
    for (const std::string_view word : {"Validator", "validator", "VALIDATOR"}) {
      const size_t at = text.find(word);
      if (at == std::string_view::npos) continue;
      if (const auto validator = ReadValidator(text.substr(at))) tally_.AddValidator(*validator);
    }
  }

  Seen& Parse(const LogLine::Call& call, size_t line, bool ended) {
    if (const auto found = by_text_.find(call.text); ended && found != by_text_.end()) {
      return *found->second;
    }
    Seen& seen = seen_.emplace_back(Seen{std::string(call.text), line});
    if (ended) by_text_.emplace(seen.text, &seen);
    try {
      seen.logged = call.kind == LogLine::Kind::kBenchCommand   ? ReadBenchCommand(call.text, ended)
                    : call.kind == LogLine::Kind::kProfileEntry ? ReadProfileEntry(call.text)
                                                                : ReadTunableOpRow(call.text);
      forms_.insert(seen.logged.form);
    } catch (const InputError& error) {
      seen.damage = error.what();
    }
    return seen;
  }

  bool IsCutShort(const LoggedCall& logged) const {
    const auto longer = forms_.upper_bound(logged.form_if_cut);
    return !logged.form_if_cut.empty() && longer != forms_.end() &&
           longer->starts_with(logged.form_if_cut);
  }

  void Flush() {
    for (Seen& seen : seen_) {
      if (seen.times == 0) continue;
      const GemmTally::Place place = {&path_, seen.line};
      if (IsCutShort(seen.logged)) seen.damage = "the line is cut short: the file's others go on";
      if (!seen.damage.empty()) {
        tally_.SkipDamaged(place, seen.text, seen.damage, seen.times);
        continue;
      }
      tally_.Add(place, seen.logged, seen.times * seen.logged.count);
      if (seen.logged.library.empty()) {
        tally_.AddValidator(RowSpelling(seen.text));
        tally_.AddValidator(SolutionSpelling(seen.text));
      }
    }
    by_text_.clear();
    seen_.clear();
  }

  const fs::path& path_;
  GemmTally& tally_;
  std::deque<Seen> seen_;
  std::unordered_map<std::string_view, Seen*> by_text_;
  std::set<std::string> forms_;
};

}  // namespace

bool IsGemmLog(const fs::path& path) {
  std::error_code unreadable;
  if (!fs::is_regular_file(path, unreadable)) return false;
  bool found = false;
  ReadLogLines(path, [&](const LogLine& line) {
    // A job may tune a bench program as its command, and a model has NULs from its first bytes on.
    if (line.text.starts_with("command:") || line.text.starts_with("parameters:") ||
        (line.number < 100 && line.text.find('\0') != std::string_view::npos)) {
      return false;
    }
    found = !line.calls.empty();
    return !found;
  });
  return found;
}

v1::JobSpec ReadGemmLogs(std::span<const fs::path> paths) {
  GemmTally tally;
  for (const fs::path& path : paths) FileReader(path, tally).Read();
  v1::JobSpec spec = tally.Finish();
  if (spec.work().empty() && spec.skipped().empty()) {
    throw InputError("{} has no call of hipBLASLt or rocBLAS, and no row of TunableOp",
                     paths.front().string());
  }
  if (spec.work().empty()) {
    throw InputError("{}: {}; nothing in the log can be tuned", spec.skipped(0).where(),
                     spec.skipped(0).reason());
  }
  spec.mutable_options()->set_timing(v1::TIMING_COLD);
  return spec;
}

std::vector<std::string> ReadValidators(const fs::path& path) {
  GemmTally tally;
  FileReader(path, tally).Read();
  const v1::JobSpec spec = tally.Finish();
  return {spec.options().validators().begin(), spec.options().validators().end()};
}

}  // namespace tuner
