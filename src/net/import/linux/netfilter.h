// The rules of iptables as code.
#pragma once

#include "net/import/linux/host.h"
#include "net/models/connections.h"

namespace clew::net::kernel {

struct Option {
  std::string_view name;
  std::string_view module; ///< the last that `-m` named before it
  bool is_negated = false;
  std::vector<std::string_view> values;

  /// Refuses an option with more or fewer values than one.
  std::string_view value() const;
};

/// A rule's options. The target takes its own, and the rest are matches.
struct Options {
  explicit Options(std::string_view rule);
  /// `names` has the option's spellings.
  std::optional<Option> take(std::string_view names);

  std::vector<Option> left;
};

struct Marking {
  Wide value, mask;
};
/// `value` or `value/mask`.
Marking marking_in(std::string_view word);
/// One port, or two of which either may be left out.
Range ports_in(std::string_view word, char separator);

Connections connections_of(const Family& family);

Expr condition_of(const Context& context, const Options& options, Source source);
/// None if `name` is no built-in target. Null code lets the packet go on unchanged.
std::optional<Code> target_of(const Context& context, std::string_view name, Options& options, Source source);

class Netfilter {
public:
  explicit Netfilter(const Context& context) : context_(context) {}

  /// A built-in chain with its policy. An accepted packet goes on with what follows.
  Code hook(std::string_view table, std::string_view chain);
  /// Whether some rule has one of these words.
  bool mentions(std::string_view words) const;

private:
  Code chain(const Chains& table, const Chain& chain);
  void add_rule(const Chains& table, const Statement& statement, std::vector<Rule>& rules,
                std::vector<Code>& steps);

  const Context& context_;
  std::map<const Chain*, std::optional<Code>> chains_; ///< with no value while it is being read
  size_t depth_ = 0;
};

} // namespace clew::net::kernel
