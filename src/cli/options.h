#pragma once

#include "api/clew.h"

#include <span>

namespace clew {

struct Invocation {
  enum class Command : uint8_t { Help, Run, Solve, Replay };
  Command command = Command::Help;
  std::string help;
  Launch launch; ///< for a replay, `program` is the saved result
  Goals goals;
  EngineOptions options;
  std::string output_folder;
};

/// `words` come after the program's name. Throws `UserError`.
Invocation parse_command_line(std::span<const std::string> words);

} // namespace clew
