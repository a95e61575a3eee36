#pragma once

#include <fmt/core.h>
#include <stdexcept>

namespace clew {

/// A bad option or file. The message names the cause and is shown to the user as it is.
class UserError : public std::runtime_error {
public:
  template <class... Args>
  explicit UserError(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

} // namespace clew
