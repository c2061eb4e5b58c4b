#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace tuner {

// Aligned columns under a header. Cells are made printable.
class Table {
 public:
  // A title that begins with '>' aligns its column to the right.
  explicit Table(std::vector<std::string> titles);

  // `below` is printed under the row, indented, and may have several lines.
  void Add(std::vector<std::string> cells, std::string below = "");

  // Leaves out columns with nothing in them, and clips the widest until the lines fit `width`.
  // A table without rows is empty.
  std::string Render(size_t width = SIZE_MAX) const;

 private:
  struct Row {
    std::vector<std::string> cells;
    std::string below;
  };

  std::vector<size_t> ColumnWidths(size_t width) const;

  std::vector<bool> to_right_;
  // The header is the first.
  std::vector<Row> rows_;
};

}  // namespace tuner
