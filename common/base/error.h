#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace tuner {

// Every failure is an exception derived from Error, and its text is fit to show to a user.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

// The user's usage or input is at fault. Programs exit with status 2 on it, and 1 on other errors.
class InputError : public Error {
 public:
  using Error::Error;
};

// Throws an Error that reads "`what`: " and the text of errno.
[[noreturn]] void ThrowErrno(std::string_view what);

}  // namespace tuner
