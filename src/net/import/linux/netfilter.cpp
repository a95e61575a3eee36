#include "net/import/linux/netfilter.h"

#include <algorithm>
#include <utility>

namespace clew::net::kernel {

using std::string_view;

string_view Option::value() const {
  if (values.size() != 1) refuse(std::string(name) + " takes one value");
  return values[0];
}

Options::Options(string_view rule) {
  Words words(rule);
  while (!words.accept("-A -I")) words.take();
  words.take();
  if (parse_number(words.peek())) words.take();
  string_view module;
  while (!words.done()) {
    Option option{.is_negated = words.accept("!")};
    option.name = words.take();
    if (!option.name.starts_with('-')) refuse_word(option.name, "an option");
    // Old versions write the "!" after the option.
    if (words.peek() == "!" && !words.peek(1).starts_with('-')) option.is_negated = words.accept("!");
    if (option.name.ends_with("-prefix") || is_among(option.name, "--comment --string"))
      option.values.push_back(words.take());
    while (!words.done() && words.peek() != "!" && !words.peek().starts_with('-'))
      option.values.push_back(words.take());
    if (is_among(option.name, "-m --match")) module = option.value();
    option.module = module;
    left.push_back(std::move(option));
  }
}

std::optional<Option> Options::take(string_view names) {
  const auto found = std::find_if(left.begin(), left.end(),
                                  [&](const Option& option) { return is_among(option.name, names); });
  if (found == left.end()) return {};
  Option option = std::move(*found);
  left.erase(found);
  return option;
}

Marking marking_in(string_view word) {
  const size_t slash = word.find('/');
  return {number_in(word.substr(0, slash), 32),
          slash == word.npos ? wide_mask(32) : number_in(word.substr(slash + 1), 32)};
}

Range ports_in(string_view word, char separator) {
  const size_t at = word.find(separator);
  if (at == word.npos) return {port_in(word), port_in(word)};
  return {at == 0 ? 0 : port_in(word.substr(0, at)),
          at + 1 == word.size() ? 65535 : port_in(word.substr(at + 1))};
}

Connections connections_of(const Family& family) {
  return {family, "conntrack", {state, translations, connection_mark, is_from_host}};
}

Code Netfilter::hook(string_view table, string_view name) {
  const auto chains = context_.stack.tables.find(table);
  if (chains == context_.stack.tables.end() || !chains->second.contains(name)) return {};
  const Chain& built_in = chains->second.at(name);
  const Code policy = built_in.policy == "DROP" ? fail("the policy of " + std::string(name)) : nullptr;
  if (built_in.rules.empty() && !policy) return {};
  return scope("table", block({chain(chains->second, built_in), at(built_in.source, policy)}));
}

bool Netfilter::mentions(string_view words) const {
  for (const string_view word : split(words, " "))
    for (const auto& [table, chains] : context_.stack.tables)
      for (const auto& [name, chain] : chains)
        for (const Statement& rule : chain.rules)
          if (rule.text.find(word) != rule.text.npos) return true;
  return false;
}

Code Netfilter::chain(const Chains& table, const Chain& chain) {
  if (const auto known = chains_.find(&chain); known != chains_.end()) {
    if (!known->second) refuse("the chains jump to each other in a circle");
    return *known->second;
  }
  if (depth_ > 200) refuse("the chains nest more than 200 deep");
  chains_[&chain];
  ++depth_;
  std::vector<Code> steps;
  std::vector<Rule> rules;
  for (const Statement& rule : chain.rules)
    context_.import.read(rule.source, rule.text, [&] { add_rule(table, rule, rules, steps); });
  --depth_;
  if (!rules.empty()) steps.push_back(first_match(std::move(rules)));
  return *(chains_[&chain] = steps.empty() ? nullptr : scope("chain", block(steps)));
}

void Netfilter::add_rule(const Chains& table, const Statement& statement, std::vector<Rule>& rules,
                         std::vector<Code>& steps) {
  Options options(statement.text);
  const std::optional<Option> jump = options.take("-j --jump -g --goto");
  if (!jump) return;
  const string_view name = jump->value();
  const bool is_goto = is_among(jump->name, "-g --goto");
  std::optional<Code> action;
  if (const auto called = table.find(name); called != table.end())
    action = block({chain(table, called->second), is_goto ? leave("chain") : nullptr});
  else
    action = target_of(context_, name, options, statement.source);
  if (!action) refuse_word(name, "a chain, or a target that Clew models");
  // What a rule matches is of no account if it only logs or counts.
  if (!*action) return;
  rules.push_back({condition_of(context_, options, statement.source), *action, statement.source});
  // After a rule that may let the packet go on, the next rules are tried on what it has become.
  if (!is_goto && !is_among(name, "ACCEPT DROP REJECT RETURN"))
    steps.push_back(first_match(std::exchange(rules, {})));
}

} // namespace clew::net::kernel
