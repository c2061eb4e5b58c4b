#pragma once

#include "common/expr/expression.h"
#include "common/expr/node.h"

namespace tuner::expr {

// Makes a parsed tree fit to evaluate: binds its names and folds its constant parts, which then
// live in `frame`. Throws InputError on an unknown name or a wrong number of arguments.
void Bind(Node& root, const Scope& scope, Frame& frame);

}  // namespace tuner::expr
