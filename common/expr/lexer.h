#pragma once

#include <string_view>
#include <vector>

#include "common/expr/value.h"

namespace tuner::expr {

struct Token {
  // A keyword is a symbol. A name may have dots, as in `math.ceil`.
  enum Kind { kLiteral, kName, kSymbol, kEnd };

  Kind kind;
  std::string_view text;
  Value literal;
};

// The tokens point into `text`, and the last is kEnd. Throws InputError.
std::vector<Token> Tokenize(std::string_view text);

}  // namespace tuner::expr
