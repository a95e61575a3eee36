#include "solver/smt_solver.h"

#include "base/text.h"

#include <algorithm>
#include <charconv>
#include <sstream>
#include <unordered_map>

namespace clew {
namespace {

std::string request_for_numbers(const SmtQuery& query) {
  std::string names;
  for (const Term variable : query.variables) names += " " + smtlib_name(variable);
  return names.empty() ? "" : "(get-value (" + names + "))\n";
}

/// Reads `#b101`, `#x5` or the `bv5` of `(_ bv5 3)`.
std::optional<uint64_t> parse_number(std::string_view word) {
  const int base = word.starts_with("#b") ? 2 : word.starts_with("#x") ? 16 : word.starts_with("bv") ? 10 : 0;
  if (base == 0) return std::nullopt;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(word.begin() + 2, word.end(), number, base);
  return error == std::errc() && end == word.end() ? std::optional(number) : std::nullopt;
}

/// Takes each number as the value of the name before it.
std::unordered_map<std::string, uint64_t> parse_numbers(std::string text) {
  std::ranges::replace_if(
      text, [](char c) { return c == '(' || c == ')' || c == '|' || c == '='; }, ' ');
  std::unordered_map<std::string, uint64_t> numbers;
  std::istringstream words(text);
  for (std::string word, name; words >> word;) {
    if (const std::optional<uint64_t> number = parse_number(word))
      numbers.emplace(name, *number);
    else if (word != "_")
      name = word;
  }
  return numbers;
}

} // namespace

SmtSolver::Answer SmtSolver::ask(std::span<const Value> conditions, uint64_t conflicts) {
  SmtQuery query = to_smtlib(conditions, has_float_theory_);
  const std::optional<std::string> output = run(query.script, request_for_numbers(query), conflicts);
  if (!output) return {Verdict::Unknown};

  // After an error a solver may go on, and answer for only a part of the script.
  std::istringstream lines(*output);
  std::string line, word;
  while (std::getline(lines, line) &&
         (!(std::istringstream(line) >> word) || word == "success" || word.starts_with(';'))) {
  }
  if (word == "unsat") return {Verdict::Unsat};
  if (word == "unknown" || word == "timeout") return {Verdict::Unknown};
  if (word == "sat") return {Verdict::Sat, std::move(query), output->substr(output->find("sat") + 3)};
  constexpr size_t most_shown = 200;
  if (!query.uses_float_theory)
    blame(line.empty() ? "ended without an answer"
                       : "answered \"" + escaped(line.substr(0, most_shown)) + '"');
  has_float_theory_ = false;
  return ask(conditions, conflicts);
}

Verdict SmtSolver::check(std::span<const Value> conditions, uint64_t conflicts) {
  const Answer answer = ask(conditions, conflicts);
  return answer.query.has_opaque_terms ? Verdict::Unknown : answer.verdict;
}

Verdict SmtSolver::solve(std::span<const Value> conditions, Model& model, uint64_t conflicts) {
  const Answer answer = ask(conditions, conflicts);
  if (answer.verdict != Verdict::Sat) return answer.verdict;
  const auto numbers = parse_numbers(answer.rest);
  Model found = model;
  for (const Term variable : answer.query.variables) {
    const auto number = numbers.find(smtlib_name(variable));
    if (number == numbers.end()) blame("answered sat, but gave no values");
    found.set(variable->variable, number->second & low_mask(variable->width()));
  }
  if (std::ranges::any_of(conditions, [&](Value condition) { return found.evaluate(condition) == 0; })) {
    if (answer.query.has_opaque_terms) return Verdict::Unknown;
    blame("gave values that do not satisfy the query");
  }
  model = std::move(found);
  return Verdict::Sat;
}

} // namespace clew
