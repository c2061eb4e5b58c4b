#include "client/formats/miopen_log.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "client/formats/miopen_command.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

constexpr int kMaxShapes = 100'000;
// Every status of the job carries the list.
constexpr int kMaxSkipped = 1000;

using WordSpan = std::span<const std::string_view>;

bool IsDriver(std::string_view word) {
  return word.ends_with("MIOpenDriver") || word.ends_with("MIOpenDriver.exe");
}

// What ends a command in a script, or in a log that two threads wrote at once.
bool EndsCommand(std::string_view word) {
  return word.find_first_of("#|&>") == 0 || word.starts_with("2>") || IsDriver(word);
}

bool IsVerbAndFlag(WordSpan words) { return words.size() > 1 && words[1].starts_with('-'); }

// The commands on one line, each from its verb on.
std::vector<WordSpan> FindCommands(WordSpan line) {
  const auto from = [&](auto verb) {
    return WordSpan(verb, std::find_if(verb, line.end(), EndsCommand));
  };
  std::vector<WordSpan> commands;
  // Lists of shapes often leave the program's name out.
  if (IsVerbAndFlag(line) && line[0].starts_with("conv") && !line[0].ends_with(':')) {
    commands.push_back(from(line.begin()));
  }
  for (auto word = line.begin(); word != line.end() && !word->starts_with('#'); ++word) {
    if (!IsDriver(*word)) continue;
    const WordSpan command = from(word + 1);
    // Anything else is prose about the driver.
    if (IsVerbAndFlag(command) || (command.size() == 1 && command[0].starts_with("con"))) {
      commands.push_back(command);
    }
  }
  return commands;
}

class LogReader {
 public:
  LogReader(const fs::path& path, std::optional<v1::Convolution::Layout> layout)
      : path_(path), layout_(layout) {}

  void ReadLine(WordSpan words, size_t line, bool unterminated) {
    if (words.empty()) return;
    const auto count = ParseNumber<uint64_t>(words[0]);
    const bool prefixed = std::ranges::any_of(
        words, [](std::string_view word) { return word.starts_with("[LogCmd"); });
    for (const WordSpan command : FindCommands(words.subspan(count ? 1 : 0))) {
      const bool logged = prefixed || (unterminated && last_ended_as_logged_);
      const std::string_view last_flag = command.size() > 2 ? command[command.size() - 2] : "";
      last_ended_as_logged_ = last_flag == "-t" || last_flag == "-M" || last_flag == "-S";
      const MiopenCommand parsed = ParseMiopenCommand(command, logged, layout_);
      if (count == 0) {
        Skip(command, "its count is 0", line);
        continue;
      }
      if (parsed.forward) Add(*parsed.forward, static_cast<double>(count.value_or(1)), line);
      if (!parsed.skipped.empty()) Skip(command, parsed.skipped, line);
    }
  }

  std::optional<v1::JobSpec> Finish() {
    if (spec_.work().empty() && spec_.skipped().empty()) return std::nullopt;
    if (spec_.work().empty()) {
      throw InputError("{}: {}; nothing in this file can be tuned", spec_.skipped(0).where(),
                       spec_.skipped(0).reason());
    }
    if (skipped_.size() > kMaxSkipped) {
      spec_.mutable_skipped(kMaxSkipped - 1)
          ->mutable_reason()
          ->append(
              fmt::format("; {} later commands are skipped too", skipped_.size() - kMaxSkipped));
    }
    return std::move(spec_);
  }

 private:
  // A training run logs each shape millions of times, which no message could hold.
  void Add(const v1::Convolution& conv, double weight, size_t line) {
    v1::Work*& work = shapes_[conv.SerializeAsString()];
    if (work == nullptr) {
      if (spec_.work_size() == kMaxShapes) {
        throw InputError("{}: more than the limit of {} shapes", Where(path_, line), kMaxShapes);
      }
      work = spec_.add_work();
      *work->mutable_convolution() = conv;
      work->set_where(Where(path_, line));
    }
    work->set_weight(work->weight() + weight);
  }

  void Skip(WordSpan command, const std::string& reason, size_t line) {
    const bool is_new = skipped_.insert(fmt::to_string(fmt::join(command, " "))).second;
    if (!is_new || spec_.skipped_size() == kMaxSkipped) return;
    v1::Skipped& skipped = *spec_.add_skipped();
    skipped.set_where(Where(path_, line));
    skipped.set_reason(reason);
  }

  const fs::path& path_;
  std::optional<v1::Convolution::Layout> layout_;
  v1::JobSpec spec_;
  std::map<std::string, v1::Work*> shapes_;
  std::set<std::string> skipped_;
  // With the log's prefix stripped, this is the only sign that a last line should have gone on.
  bool last_ended_as_logged_ = false;
};

}  // namespace

std::optional<v1::JobSpec> ParseMiopenLog(std::string_view text, const fs::path& path,
                                          std::optional<v1::Convolution::Layout> layout) {
  LogReader reader(path, layout);
  const std::vector<std::string_view> lines = Lines(text);
  for (size_t index = 0; index < lines.size(); ++index) {
    const size_t first_line = index + 1;
    std::vector<std::string_view> words = Words(lines[index]);
    while (!words.empty() && words.back() == "\\" && index + 1 < lines.size()) {
      words.pop_back();
      std::ranges::copy(Words(lines[++index]), std::back_inserter(words));
    }
    for (std::string_view& word : words) word = Trim(word, "\"'`,;");
    reader.ReadLine(words, first_line, index + 1 == lines.size());
  }
  return reader.Finish();
}

}  // namespace tuner
