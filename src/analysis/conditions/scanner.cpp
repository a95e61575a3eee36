#include "analysis/conditions/scanner.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <cctype>

namespace clew {
namespace {

/// Longest first. The last three are C's, and are tokens only so that they can be refused by name.
constexpr std::string_view long_operators[] = {"<=$", ">=$", "@>>", "<=", ">=", "<$", ">$", "<<",
                                               ">>",  "<>",  "==",  "/$", "%$", "!=", "&&", "||"};

constexpr std::pair<std::string_view, std::string_view> spellings[] = {
    {"!=", "<>"}, {"&&", "&"}, {"||", "|"}, {"=", "=="}, {"~", "!"}};

} // namespace

bool is_word_character(unsigned char character) { return std::isalnum(character) || character == '_'; }

Scanner::Scanner(std::string_view text) : text_(text) {
  constexpr size_t longest = 1 << 16;
  if (text.size() > longest)
    throw UserError("a condition has at most {} characters, and this one has {}", longest, text.size());
}

std::string_view Scanner::peek() const {
  const std::string_view rest =
      text_.substr(std::min(text_.find_first_not_of(" \t\r\n", next_), text_.size()));
  for (const std::string_view token : long_operators)
    if (rest.starts_with(token)) return rest.substr(0, token.size());
  return rest.substr(0,
                     std::max<size_t>(1, std::ranges::find_if_not(rest, is_word_character) - rest.begin()));
}

std::string_view Scanner::take() {
  const std::string_view token = peek();
  next_ = token.end() - text_.begin();
  return token;
}

bool Scanner::accept(std::string_view token) { return peek() == token && (take(), true); }

void Scanner::expect(std::string_view token) {
  if (!accept(token)) fail_to_find(fmt::format("\"{}\"", token));
}

void Scanner::fail(std::string_view token, const std::string& problem) const {
  constexpr size_t context = 50;
  const size_t at = token.begin() - text_.begin(), first = at - std::min(at, context);
  const std::string before = (first > 0 ? "..." : "") + escaped(text_.substr(first, at - first));
  throw UserError("at column {} of the condition, {}\n  {}{}{}\n  {}^", at + 1, problem, before,
                  escaped(text_.substr(at, context)), text_.size() > at + context ? "..." : "",
                  std::string(before.size(), ' '));
}

void Scanner::fail_to_find(std::string_view wanted) const {
  const std::string_view token = peek();
  for (const auto& [in_c, in_vine] : spellings)
    if (token == in_c) fail(token, fmt::format("Vine writes {} as {}", in_c, in_vine));
  fail(token, fmt::format("expected {}, but found {}", wanted,
                          token.empty() ? "the end" : '"' + escaped(token.substr(0, 40)) + '"'));
}

} // namespace clew
