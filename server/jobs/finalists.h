#pragma once

#include <span>
#include <vector>

#include "server/jobs/journal.h"

namespace tuner {

// Who goes from a search to its playoff: the baseline first, then our own default, the `invited`,
// and up to `leaders` of each side. All have passed a trial.
std::vector<Candidate> Finalists(const Journal& journal, std::span<const Candidate> invited,
                                 size_t leaders);

// Those of a stored result's winners that can compete here: the best, and the best of each side.
std::vector<Candidate> WinnersOf(const v1::TaskStatus& result, const Entrants& entrants);

}  // namespace tuner
