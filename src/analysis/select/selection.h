// Which paths a search follows, and how true to the real environment they are. See docs/selecting.md.
#pragma once

#include "analysis/plugins/plugin.h"

#include <array>
#include <optional>

namespace clew {

/// Each allows all the paths of those before it.
enum class Consistency : uint8_t { ScCe, ScUe, ScSe, Lc, RcOc, RcCc };
inline constexpr std::array<std::string_view, 6> consistency_names = {"sc-ce", "sc-ue", "sc-se",
                                                                      "lc",    "rc-oc", "rc-cc"};
inline std::string_view consistency_name(Consistency model) {
  return consistency_names[static_cast<size_t>(model)];
}
/// Throws `UserError`.
Consistency parse_consistency(std::string_view name);

/// One thing that a function of the environment may do, besides what it does in the sandbox.
struct CallContract {
  enum class Kind : uint8_t {
    Returns,  ///< it does nothing but return a number from `low` to `high`, and set errno
    Shortens, ///< it runs with less than the count that it was given
  };
  std::string function;
  Kind kind = Kind::Returns;
  int64_t low = 0, high = 0;
  int error = 0;         ///< as the host numbers it; 0 leaves errno alone
  unsigned argument = 0; ///< that holds the count, from 0
};
/// One on each line of `text`, which errors call `name`. Throws `UserError`.
std::vector<CallContract> parse_contracts(std::string_view text, std::string_view name);

struct ForkLimit {
  std::string code; ///< spelled as a unit is; empty for all
  uint64_t forks = 0;
};

/// One of the times that a path could have had an injection.
struct Occasion {
  uint64_t site = 0;  ///< a hash of the place and of what may be injected there
  uint64_t visit = 0; ///< from 1
  bool operator==(const Occasion&) const = default;
};

/// What a replay needs to make an injection again.
struct Recipe {
  Occasion occasion;
  uint64_t contract = 0; ///< which of the function's
  uint64_t number = 0;
  std::string bytes;
};

struct Selection {
  std::vector<std::string> units; ///< functions, source files, modules and ranges
  Consistency consistency = Consistency::ScSe;
  std::vector<CallContract> contracts;
  bool has_built_in_contracts = true;
  unsigned most_injections = 2; ///< by contracts, on one path

  std::vector<std::string> variables;  ///< that become symbolic at the start, as in "request->length"
  std::vector<std::string> touched;    ///< only paths that access one of these objects count
  std::vector<std::string> influences; ///< only conditions on these inputs fork
  std::vector<ForkLimit> fork_limits;
  unsigned polling_rounds = 0; ///< a loop that changes nothing ends its path after so many; 0 for never
  std::vector<Plugin> plugins;
  /// For a replay: it makes these injections and no others.
  std::optional<std::vector<Recipe>> recipes;
};

/// Something on a path that did not come from the input or the real environment. Its text is safe to print.
struct Injection {
  std::string name; ///< of the function, the register or the symbol; "branch" for a forced one
  std::string place;
  std::string description;
  Recipe recipe;
};

/// Where a finding comes from.
struct Provenance {
  Consistency model = Consistency::ScSe;
  std::vector<Injection> injected; ///< a finding with any is only a candidate
};

/// With the unit, the model, the contracts and the plugins of `selection`, for a replay that makes those
/// injections too.
Selection for_replay(const Selection& selection, const std::vector<Injection>& injected = {});

/// What the plugins of a search have left.
struct PluginResults {
  std::vector<std::pair<std::string, std::string>> reports; ///< each with the plugin's name
  std::optional<std::string> error;                         ///< that has stopped the search
};

} // namespace clew
