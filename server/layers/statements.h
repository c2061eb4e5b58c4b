// Writes a layer's nodes as statements, in the macros of server/layers/kernels. Nothing but numbers
// and the names of enumerators goes into them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "server/layers/analysis.h"
#include "server/layers/layout.h"

namespace tuner::layers {

// Node n's value is `vn`, its loaded words are `wn`, and the coordinate on axis x is `cx`. Each
// pass over the points works out afresh all that it needs, and the compiler finds what repeats.
class Statements {
 public:
  // `analysis` is in primitives, and both must outlive this. With `holds`, each pack is read from
  // memory once, before all else.
  Statements(const Analysis& analysis, const Layout& layout, int64_t width, bool holds)
      : a_(analysis), layout_(layout), width_(width), holds_(holds) {}

  // Declares the coordinates of the pack at `place` and `along`.
  std::string Coordinates() const;
  // Reads what is held: either the weights that need nothing else, or all the rest.
  std::string HeldReads(bool weights) const;
  std::string RowTotals() const;
  // Writes the outputs for every item, or for the one pack whose coordinates are in scope.
  std::string Outputs() const;
  std::string OutputsHere(const char* condition = "true", bool of_rows = false) const;
  // Sets `mask`, if attention has one.
  std::string Mask() const;

 private:
  bool IsHeld(uint32_t n) const;
  bool IsOfRows(const View& output) const;
  // Declares `roots` and all that they need.
  std::string Values(const std::vector<uint32_t>& roots, bool inner) const;
  std::string Value(uint32_t n, bool inner) const;
  std::string Element(uint32_t n) const;
  std::string Operand(uint32_t n, Kind kind) const;
  std::string Load(uint32_t n, bool held) const;
  std::string Read(uint32_t n, const std::string& words) const;
  std::string Address(const View& view, const std::string& index = "") const;
  std::string Pool(uint32_t n) const;

  const Analysis& a_;
  const Layout& layout_;
  int64_t width_;
  bool holds_;
};

// "F16", as the kernels' macros name a type.
std::string TypeWord(v1::DataType type);

// Exactly this number.
std::string RealLiteral(float value);

}  // namespace tuner::layers
