// The algorithms of hipBLASLt and cuBLASLt, as text that means the same in another process.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "common/library/lt_problem.h"

namespace tuner {

// hipBLASLt's solution index, or cuBLASLt's settings but those that are 0: "algo66-tile23-split1".
std::string NameOf(const LtApi& api, lt::Algorithm algorithm);

// Nothing if the name is not a solution's, or if that cannot do this problem.
std::optional<lt::Algorithm> FindAlgorithm(const LtProblem& problem, const std::string& name);

// The default choice, and then at least `wanted` in all if the heuristic has so many.
std::vector<std::string> ListFavourites(const LtProblem& problem, int wanted);

// The favourites first.
std::vector<std::string> ListSolutions(const LtProblem& problem);

}  // namespace tuner
