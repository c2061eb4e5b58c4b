#include "client/table.h"

#include <algorithm>

#include "client/terminal.h"

namespace tuner {
namespace {

constexpr std::string_view kGap = "  ";

}  // namespace

Table::Table(std::vector<std::string> titles) {
  for (std::string& title : titles) {
    to_right_.push_back(title.starts_with('>'));
    if (to_right_.back()) title.erase(0, 1);
  }
  rows_.push_back({std::move(titles)});
}

void Table::Add(std::vector<std::string> cells, std::string below) {
  cells.resize(to_right_.size());
  for (std::string& cell : cells) cell = Printable(cell);
  rows_.push_back({std::move(cells), std::move(below)});
}

std::vector<size_t> Table::ColumnWidths(size_t width) const {
  std::vector<size_t> widths(to_right_.size());
  size_t total = 0;
  for (size_t column = 0; column < widths.size(); ++column) {
    for (size_t row = 1; row < rows_.size(); ++row) {
      widths[column] = std::max(widths[column], Width(rows_[row].cells[column]));
    }
    if (widths[column] == 0) continue;
    widths[column] = std::max(widths[column], Width(rows_[0].cells[column]));
    total += widths[column] + (total == 0 ? 0 : kGap.size());
  }
  for (; total > width; --total) {
    size_t& widest = *std::ranges::max_element(widths);
    if (widest > 0) --widest;
  }
  return widths;
}

std::string Table::Render(size_t width) const {
  std::string text;
  if (rows_.size() == 1) return text;
  const std::vector<size_t> widths = ColumnWidths(width);
  for (const Row& row : rows_) {
    std::string line;
    for (size_t column = 0; column < widths.size(); ++column) {
      if (widths[column] == 0) continue;
      const std::string cell = Clip(row.cells[column], widths[column]);
      const std::string padding(widths[column] - Width(cell), ' ');
      line += to_right_[column] ? padding + cell : cell + padding;
      line += kGap;
    }
    line.erase(line.find_last_not_of(' ') + 1);
    text += line + "\n" + PrintableLines(row.below, "    ");
  }
  return text;
}

}  // namespace tuner
