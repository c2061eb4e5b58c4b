// The rows of PyTorch's TunableOp files, as aten/src/ATen/cuda/tunable writes and reads them.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "client/formats/blas_call.h"

namespace tuner {

// PyTorch looks a row up by its text, which has changed between releases. Beside a file's own
// validators, JobOptions.validators keeps these to say how its rows were spelled.
inline constexpr std::string_view kRowsWithoutLeading = "rows,without ld";
inline constexpr std::string_view kRowsWithLeading = "rows,with ld";
inline constexpr std::string_view kSolutionsWithLayout = "solutions,with layout";
inline constexpr std::string_view kSolutionsWithoutLayout = "solutions,without layout";

// Takes lower-case text from the operator's name on. Throws InputError if it is damaged.
LoggedCall ReadTunableOpRow(std::string_view text);

// Which of the spellings above that same text shows, if any.
std::string_view RowSpelling(std::string_view text);
std::string_view SolutionSpelling(std::string_view text);

// "KEY,VALUE" of text that starts "Validator,KEY,VALUE".
std::optional<std::string> ReadValidator(std::string_view text);

// "GemmTunableOp_Half_TN,tn_64_8_32_ld_32_32_64". Nothing if PyTorch makes no such call.
std::optional<std::string> TunableOpKey(const BlasCall& complete, bool with_leading);

}  // namespace tuner
