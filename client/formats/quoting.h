// Users' text, made to stay text.
#pragma once

#include <string>
#include <string_view>

#include "tuner/v1/basics.pb.h"

namespace tuner {

// A string literal of C in printable ASCII, which is also safe in either kind of comment.
std::string CString(std::string_view text);

bool IsIdentifier(std::string_view text);

// A cell that no spreadsheet takes for a formula.
std::string CsvCell(std::string_view text);

// As a kernel's macro has it, and as Python prints it.
std::string ScalarText(const v1::Scalar& scalar);

}  // namespace tuner
