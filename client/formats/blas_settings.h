#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "client/formats/blas_call.h"

namespace tuner {

inline constexpr std::string_view kHipblaslt = "hipblaslt";
inline constexpr std::string_view kRocblas = "rocblas";

// The named values of one logged call, in lower case. The text must outlive the object. Methods
// throw InputError for what no whole line would hold.
class BlasSettings {
 public:
  explicit BlasSettings(std::string_view library);

  // A switch has an empty value.
  void Set(std::string_view name, std::string_view value);

  std::string_view library() const { return library_; }
  bool Has(std::string_view name) const { return !Text(name).empty(); }
  std::string_view Text(std::string_view name) const;
  bool IsGemm() const;

  LoggedCall Read() const;

 private:
  bool IsOn(std::string_view name) const;
  template <typename T>
  std::optional<T> Number(std::string_view name) const;
  v1::DataType Type(std::string_view name, std::string_view otherwise, LoggedCall& logged) const;
  void ReadMatrices(LoggedCall& logged) const;
  void ReadExtras(LoggedCall& logged) const;

  std::string_view library_;
  // In the order of the table of settings.
  std::vector<std::string_view> values_;
  std::string_view unknown_;
};

}  // namespace tuner
