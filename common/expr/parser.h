#pragma once

#include <string_view>

#include "common/expr/node.h"

namespace tuner::expr {

// The tree of `text`, with names not yet bound. Its strings live in `arena`. Throws InputError.
Node Parse(std::string_view text, Arena& arena);

}  // namespace tuner::expr
