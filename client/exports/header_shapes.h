// Which programs an exported header holds, and the shapes that each is for.
#pragma once

#include <string>
#include <vector>

#include "client/exports/exports.h"
#include "client/exports/m_ranges.h"

namespace tuner {

struct HeaderShape {
  // One of its tasks. A layer's others differ only in M.
  const v1::Record* record;
  // The first that holds an M counts. Their kernels are indices into the programs.
  std::vector<MRange> ranges;
};

struct HeaderContents {
  std::vector<HeaderShape> shapes;
  std::vector<v1::Built> programs;
  Blobs sources;
};

// With `untuned`, the shapes get their defaults for `profile`. The result points into `source`.
HeaderContents ChooseContents(const ExportSource& source, const v1::DeviceProfile& profile,
                              bool untuned);

}  // namespace tuner
