#include "net/import/policy.h"

#include "base/error.h"
#include "base/text.h"
#include "net/sefl/expr_parser.h"

#include <set>
#include <sstream>

namespace clew::net {
namespace {

using Kind = Policy::Kind;

Flow read_flow(ExprParser& parser, std::string* via) {
  Scanner& scan = parser.scan;
  Flow flow{.is_reply = scan.takes("reply")};
  std::set<std::string_view> given;
  while (!scan.at_end() && !scan.sees("then")) {
    if (!given.insert(scan.peek_name()).second)
      scan.fail(fmt::format("a flow has only one '{}'", scan.peek_name()));
    if (!flow.is_reply && scan.takes("from"))
      flow.from = scan.label("a port");
    else if (scan.takes("to"))
      flow.to = scan.label("a port");
    else if (via && scan.takes("via"))
      *via = scan.label("a device");
    else if (scan.takes("where"))
      flow.where = parser.condition();
    else if (scan.takes("arrives"))
      flow.arrives = parser.condition();
    else if (scan.takes("dropped"))
      flow.is_dropped = true;
    else
      scan.fail("expected from, to, where, arrives, dropped or then");
  }
  return flow;
}

std::vector<Flow> read_flows(ExprParser& parser, std::string* via) {
  std::vector<Flow> flows;
  do flows.push_back(read_flow(parser, via));
  while (parser.scan.takes("then"));
  return flows;
}

Kind read_kind(Scanner& scan) {
  const std::pair<const char*, Kind> words[]{{"reachable", Kind::Reachable},
                                             {"always", Kind::Always},
                                             {"isolated", Kind::Isolated},
                                             {"waypoint", Kind::Waypoint},
                                             {"invariant", Kind::Invariant}};
  for (const auto& [word, kind] : words)
    if (scan.takes(word)) return kind;
  if (scan.takes("no")) {
    if (scan.takes("loops")) return Kind::NoLoops;
    if (scan.takes("faults")) return Kind::NoFaults;
    if (scan.takes("black") && scan.takes("holes")) return Kind::NoBlackHoles;
  }
  scan.fail(
      "expected reachable, always, isolated, waypoint, invariant, no loops, no black holes or no faults");
}

Policy read_policy(const std::string& text, const Network& network, const std::string& path, uint32_t line) {
  ExprParser parser({text, path, line}, network.fields, true);
  Policy policy{.kind = read_kind(parser.scan), .place = fmt::format("{}:{}", escaped(path), line)};
  if (policy.kind == Kind::Invariant) do
      policy.fields.push_back(parser.field());
    while (parser.scan.takes(","));
  policy.flows = read_flows(parser, policy.kind == Kind::Waypoint ? &policy.via : nullptr);
  if (policy.kind == Kind::Waypoint && policy.via.empty()) parser.scan.fail("expected 'via DEVICE'");
  std::istringstream words(text);
  for (std::string word; words >> word;)
    if (word.starts_with('#'))
      std::getline(words, word);
    else
      policy.text += (policy.text.empty() ? "" : " ") + word;
  return policy;
}

} // namespace

std::vector<Policy> parse_policies(const std::string& text, const Network& network, const std::string& path) {
  std::vector<std::pair<std::string, uint32_t>> statements;
  std::istringstream lines(text.starts_with("\xef\xbb\xbf") ? text.substr(3) : text);
  uint32_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    Scanner scan(line, path, ++number);
    const bool continues = scan.at_end() || line[0] == ' ' || line[0] == '\t';
    if (!statements.empty() && continues)
      statements.back().first += '\n' + line;
    else if (!scan.at_end())
      statements.emplace_back(line, number);
  }
  if (statements.empty()) throw UserError("{} has no policy", escaped(path));
  std::vector<Policy> policies;
  policies.reserve(statements.size());
  for (const auto& [statement, line] : statements)
    policies.push_back(read_policy(statement, network, path, line));
  return policies;
}

std::vector<Flow> parse_flows(const std::string& text, const Network& network, const std::string& origin) {
  ExprParser parser({text, origin, 0}, network.fields, true);
  return read_flows(parser, nullptr);
}

} // namespace clew::net
