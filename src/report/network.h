// The answers about a network, for people and for programs. Everything here is safe to show on a terminal.
#pragma once

#include "net/query/queries.h"

namespace clew::net {

using Rulings = std::vector<std::pair<Policy, Ruling>>;

/// The gaps, faults and assumptions of all of them.
Notes notes_of(const Rulings& rulings);

/// As in the JSON: `unknown` or `incomplete` where a gap could change the answer.
std::string_view status_of(const Reach& reach);
std::string_view status_of(const Pairs& pairs);
std::string_view status_of(const Loops& loops);
std::string_view status_of(const Paths& paths);
std::string_view status_of(const Rulings& rulings);
std::string_view status_of(const Differences& differences);

std::string to_text(const Network& network, const Reach& reach);
std::string to_text(const Network& network, const Pairs& pairs);
std::string to_text(const Network& network, const Loops& loops);
/// A trace has one packet, so it leaves out the sets and formulas.
std::string to_text(const Network& network, const Paths& paths, bool is_trace = false);
std::string to_text(const Network& network, const Rulings& rulings);
std::string to_text(const Network& network, const Differences& differences);
std::string to_text(const Network& network, const Path& path);

std::string to_json(const Network& network, const Reach& reach);
std::string to_json(const Network& network, const Pairs& pairs);
std::string to_json(const Network& network, const Loops& loops);
std::string to_json(const Network& network, const Paths& paths);
std::string to_json(const Network& network, const Rulings& rulings);
std::string to_json(const Network& network, const Differences& differences);

/// One page with `text`, and the topology once for each path, with the path on it.
std::string to_html(const Network& network, const std::string& title, const std::string& text,
                    const std::vector<std::pair<std::string, Path>>& paths);

std::string_view name_of(Fate fate);

/// Quotes lines of the network's files, and reads each file once.
class Quoter {
public:
  explicit Quoter(const Network& network) : network_(network) {}
  /// Empty if the file cannot be read any more.
  std::string operator()(Source source);

private:
  const Network& network_;
  std::unordered_map<uint32_t, std::pair<std::string, std::vector<size_t>>>
      files_; ///< with where lines start
};

} // namespace clew::net
