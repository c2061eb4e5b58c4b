#pragma once

#include <span>
#include <string>
#include <vector>

#include "server/search/policy.h"
#include "server/store/store.h"

namespace tuner {

// Indices of the few of `others` that are most likely to teach `own` something, the nearest first.
std::vector<size_t> Nearest(const v1::Lineage& own, std::span<const v1::Lineage* const> others);

// A search's latest trials of its own family, as guidance for another.
History LoadHistory(Store& store, int64_t search, const std::string& family);
// Throws InputError unless each row has a value for each parameter.
History ToHistory(const v1::RecordedSpace& space);

PolicyKind ToPolicyKind(v1::SearchPolicy policy);

}  // namespace tuner
