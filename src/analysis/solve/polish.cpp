#include "analysis/solve/polish.h"

#include "os/input/inputs.h"
#include "term/walk.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cctype>

namespace clew {
namespace {

class Polisher {
public:
  explicit Polisher(Machine& machine) : solver_(machine.solver()), path_(machine.state().path) {}

  /// A string's bytes after its first NUL are not really there, so they are made NULs too.
  void shorten(std::span<const Value> string) {
    const auto ends_at = [&](size_t length) {
      return all(string.subspan(length), [](Value byte) { return eq(byte, 0); });
    };
    size_t longest =
        std::ranges::find_if(string, [&](Value byte) { return number_of(byte) == 0; }) - string.begin();
    if (!try_to(ends_at(longest))) longest = string.size();
    for (size_t shortest = 0; shortest < longest;) {
      // Most checks fix the length, which one try shows.
      const size_t middle =
          shortest == 0 && longest > 1 && is_first_try_ ? longest - 1 : (shortest + longest) / 2;
      is_first_try_ = false;
      if (try_to(ends_at(middle)))
        longest = middle;
      else
        shortest = middle + 1;
    }
    try_to(all(string.first(longest), [](Value byte) { return ne(byte, 0); }));
  }

  void minimize(Value length) {
    if (has_patience()) try_to(eq(length, solver_.minimize(path_, length, conflicts)));
  }

  void make_printable(std::span<const Value> bytes) {
    std::vector<Value> tied;
    std::ranges::copy_if(bytes, std::back_inserter(tied),
                         [&](Value byte) { return !is_free_variable(byte); });
    const auto is_printable = [](Value byte) { return within(byte, ' ', '~') | eq(byte, '\n'); };
    if (!try_to(all(tied, [](Value byte) { return within(byte, '!', '~'); })) &&
        !try_to(all(tied, is_printable)))
      for (const Value byte : tied) try_to(is_printable(byte));
    for (const Value byte : bytes)
      if (is_free(byte) && !std::isalnum(static_cast<int>(number_of(byte))))
        for (const NumberSet::Interval range : plainest_first)
          if (move_into(byte, range)) break;
  }

private:
  static constexpr uint64_t conflicts = 500;
  static constexpr NumberSet::Interval plainest_first[] = {{'a', 'z'}, {'0', '9'}, {'A', 'Z'},
                                                           {'!', '~'}, {' ', ' '}, {'\n', '\n'}};

  /// Whether no constraint ties it to other variables. Their bits are only a filter.
  bool is_free(Value byte) {
    if ((byte.term()->variable_bits & path_.compound_bits()) == 0) return true;
    if (!byte.term()->is_variable()) return false;
    const auto is_seen = [&](Term term) { return constrained_.contains(term); };
    if (std::exchange(walked_version_, path_.version()) != path_.version())
      for (const Constraint* compound : path_.compounds())
        walk(compound->term, is_seen, [&](Term term) { constrained_.insert(term); });
    return !is_seen(byte.term());
  }
  bool is_free_variable(Value byte) { return byte.term()->is_variable() && is_free(byte); }

  /// Most bytes of a test are free variables, and those need no query.
  bool move_into(Value byte, NumberSet::Interval range) {
    if (!is_free_variable(byte)) return try_to(within(byte, range.first, range.last));
    const NumberSet choices = path_.domain(byte.term()) & NumberSet(range.first, range.last);
    if (!choices.empty()) path_.edit_model().set(byte.term()->variable, choices.near(number_of(byte)));
    return !choices.empty();
  }

  template <class Condition>
  static Value all(std::span<const Value> bytes, Condition&& condition) {
    Value every = Value::truth(true);
    for (const Value byte : bytes) every = every & condition(byte);
    return every;
  }

  uint64_t number_of(Value value) const { return path_.model().evaluate(value); }
  bool has_patience() const { return hard_tries_ < 3; }

  bool try_to(Value condition) {
    if (!has_patience() && number_of(condition) == 0) return false;
    const Verdict verdict = solver_.assume(path_, condition, conflicts);
    hard_tries_ += verdict == Verdict::Unknown;
    return verdict == Verdict::Sat;
  }

  Solver& solver_;
  PathCondition& path_;
  boost::unordered_flat_set<Term> constrained_; ///< the parts of the compound constraints
  uint64_t walked_version_ = 0;
  unsigned hard_tries_ = 0;
  bool is_first_try_ = true;
};

} // namespace

std::string without_blank_lines(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    if (line.find_first_not_of(" \t\n") != line.npos) plain += line;
    text.remove_prefix(line.size());
  }
  return plain;
}

std::string without_leading_zeros(std::string_view text) {
  const auto is_word = [](unsigned char byte) { return std::isalnum(byte) != 0; };
  std::string plain;
  bool is_at_start = true;
  for (size_t at = 0; at < text.size(); ++at) {
    const char byte = text[at], next = at + 1 < text.size() ? text[at + 1] : ' ';
    const bool is_sign = byte == '+' && (plain.empty() || !is_word(plain.back()));
    if (is_at_start && (byte == '0' || is_sign) && std::isxdigit(static_cast<unsigned char>(next))) continue;
    plain += byte;
    is_at_start = !is_word(byte) && byte != '.';
  }
  return plain;
}

void polish_inputs(Machine& machine) {
  Polisher polisher(machine);
  const InputTerms terms = input_terms(machine);
  for (const std::vector<Value>& string : terms.strings) polisher.shorten(string);
  for (const Value length : terms.lengths) polisher.minimize(length);
  polisher.make_printable(input_terms(machine).bytes);
}

} // namespace clew
