// What each command does. The program and the Python package both go through here.
#pragma once

#include "cli/options.h"

namespace clew {

enum ExitStatus { success = 0, negative = 1, failure = 2, incomplete = 3 };

struct Report {
  int status = success;
  std::string json;
  std::string text;
  std::string warning; ///< for standard error
  std::string remark;  ///< for standard error, of what the JSON says itself
  int signal = 0;      ///< that killed the program, and so should kill `clew run`
};

/// Throws `UserError`.
Report perform(const Invocation& invocation, StopFlag& stop);

} // namespace clew
