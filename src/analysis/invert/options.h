#pragma once

#include <optional>
#include <string>
#include <vector>

namespace clew {

/// What a user may tell staged inversion. It needs none of it.
struct InversionOptions {
  std::vector<std::string> stages;   ///< places at which one starts
  std::optional<std::string> sample; ///< an input that passes through them
  std::string graph_file;            ///< for the stages that were inferred; SVG if it ends so, else DOT

  bool is_asked_for() const { return !stages.empty() || sample || !graph_file.empty(); }
};

} // namespace clew
