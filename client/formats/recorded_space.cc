#include "client/formats/recorded_space.h"

#include <zlib.h>

#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/tokenizer.hpp>
#include <cmath>
#include <memory>
#include <optional>

#include "client/formats/recorded_json.h"
#include "client/formats/text.h"
#include "common/base/error.h"

namespace tuner {
namespace {

// The space travels in one message.
constexpr uint64_t kMaxSpaceBytes = 32 * kMebibyte;
// JSON has every sample of every time.
constexpr uint64_t kMaxJsonBytes = 1024 * kMebibyte;

using Row = std::vector<std::string>;

Row Cells(const std::string& line) {
  Row cells;
  const boost::escaped_list_separator<char> separator("", ",", "\"");
  for (const std::string& cell : boost::tokenizer(line, separator)) cells.emplace_back(Trim(cell));
  return cells;
}

// Any other word names a failure. What is no word, as in "ok." or a row of units, is a slip.
bool IsOk(const std::string& status) {
  if (status.empty() || !boost::all(status, boost::is_alnum() || boost::is_any_of("_ "))) {
    throw InputError("status is \"{}\", not ok or the name of a failure", status);
  }
  return boost::iequals(status, "ok");
}

class Columns {
 public:
  explicit Columns(const Row& names) : count_(names.size()) {
    for (size_t index = 0; index < names.size(); ++index) {
      const std::string& name = names[index];
      // Spreadsheets leave unnamed columns on the right, and pandas its index on the left.
      if (name.empty() || boost::iequals(name, "compile_ms")) continue;
      if (std::ranges::count(names, name) > 1) throw InputError("two columns are \"{}\"", name);
      if (boost::iequals(name, "time_ms")) {
        time_ = index;
      } else if (boost::iequals(name, "status")) {
        status_ = index;
      } else {
        parameters_.push_back(index);
      }
    }
    if (!time_ || parameters_.empty()) {
      throw InputError(
          "the first line must name the parameters and time_ms, with commas between the columns");
    }
  }

  const std::vector<size_t>& parameters() const { return parameters_; }

  v1::RecordedSpace::Row Read(const Row& cells) const {
    if (cells.size() != count_) {
      throw InputError("this row has {} columns, and the header has {}", cells.size(), count_);
    }
    v1::RecordedSpace::Row row;
    for (const size_t index : parameters_) {
      if (cells[index].empty()) throw InputError("column {} is empty", index + 1);
      *row.add_values() = ParseScalar(cells[index]);
    }
    const std::string& text = cells[*time_];
    const std::string status = status_ ? cells[*status_] : "ok";
    if (text.empty() || !IsOk(status)) return row;
    const auto time = ParseNumber<double>(text);
    if (!time) throw InputError("time_ms is \"{}\", not a number such as 1.25", text);
    // A timer that read zero must not become the optimum.
    if (std::isfinite(*time) && *time > 0) row.set_time(*time);
    return row;
  }

 private:
  size_t count_;
  std::vector<size_t> parameters_;
  std::optional<size_t> time_;
  std::optional<size_t> status_;
};

// Nothing unless it is a gzipped file. One that is cut short gives what it has.
std::optional<std::string> Gunzip(const fs::path& path) {
  std::error_code missing;
  if (!fs::is_regular_file(path, missing)) return std::nullopt;
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (!file || gzdirect(file.get()) != 0) return std::nullopt;
  std::string text;
  std::string piece(kMebibyte, '\0');
  for (int got = 0; (got = gzread(file.get(), piece.data(), piece.size())) != 0;) {
    if (got < 0) throw InputError("{}", gzerror(file.get(), nullptr));
    text.append(piece, 0, got);
    if (text.size() > kMaxJsonBytes) {
      throw InputError("{} unpacks to more than {} MiB", path.string(), kMaxJsonBytes / kMebibyte);
    }
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  std::erase(text, '\r');
  return text;
}

SpaceFile ParseCsv(std::string_view text, const fs::path& path) {
  if (text.size() > kMaxSpaceBytes) {
    throw InputError("{} is larger than the limit of {} MiB", path.string(),
                     kMaxSpaceBytes / kMebibyte);
  }
  SpaceFile file;
  std::unique_ptr<Columns> columns;
  size_t number = 0;
  for (const std::string_view view : Lines(text)) {
    ++number;
    if (Trim(view, " \t,").empty() || view.starts_with('#')) continue;
    const std::string line(view);
    const Row cells = Cells(line);
    try {
      if (columns) {
        *file.space.add_rows() = columns->Read(cells);
        file.rows.push_back(line);
        continue;
      }
      columns = std::make_unique<Columns>(cells);
    } catch (const InputError& error) {
      throw InputError("{}: {}", Where(path, number), error.what());
    }
    file.header = line;
    for (const size_t index : columns->parameters()) {
      file.space.add_parameters(ValidUtf8(cells[index]));
    }
  }
  return file;
}

}  // namespace

SpaceFile ReadSpaceFile(const fs::path& path) {
  std::optional<std::string> unpacked = Gunzip(path);
  const std::string text = unpacked ? *std::move(unpacked) : ReadText(path, kMaxJsonBytes);
  SpaceFile file;
  if (Trim(text, " \t\n").starts_with('{')) {
    try {
      file = ParseRecordedJson(text);
    } catch (const InputError& error) {
      throw InputError("{}: {}", path.string(), ValidUtf8(error.what()));
    }
  } else {
    file = ParseCsv(text, path);
  }
  if (std::ranges::none_of(file.space.rows(), &v1::RecordedSpace::Row::has_time)) {
    throw InputError("{} has no row with a time and the status ok", path.string());
  }
  return file;
}

}  // namespace tuner
