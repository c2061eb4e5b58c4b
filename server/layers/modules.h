// The modules and launches that a layer's programs are made of.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "server/layers/analysis.h"
#include "server/layers/layout.h"
#include "tuner/v1/program.pb.h"

namespace tuner::layers {

std::string InputName(int input);
std::string OutputName(int output);

// The contents of the kernels' sources, by hash.
const std::map<std::string, std::string>& SourceBlobs();

// A program that launches one kernel of `file` on the layer's buffers. Its module has the macros
// that describe the layer as `layout` walks it, in packs of `width`. `analysis` is in primitives.
struct Kernel {
  std::string_view file;
  const char* name;
  int64_t blocks;
  int64_t threads;
  int64_t width = 1;
  bool holds = false;
};
v1::Program ProgramOf(const Analysis& analysis, const Layout& layout, const Kernel& kernel);

// Whether one of attention's inputs can be read `run` neighbouring elements at once.
bool IsAligned(const View& view, int64_t length, int64_t run);

}  // namespace tuner::layers
