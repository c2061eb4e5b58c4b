#pragma once

#include <cstddef>

#include "tuner/v1/lease.pb.h"

namespace tuner {

double TimeOf(const v1::LeaseResult::Passed::Entry& entry);

// The entry that wins. If entry 0 is the baseline, another wins only by beating it round for round,
// by more than the noise of those rounds explains.
int PickWinner(const v1::LeaseResult::Passed& playoff, bool has_baseline);

}  // namespace tuner
