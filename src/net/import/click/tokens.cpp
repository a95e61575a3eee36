#include "net/import/click/tokens.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>

namespace clew::net::click {
namespace {

using std::string_view;
constexpr size_t none = string_view::npos;
constexpr string_view space = " \t\n";

bool in_variable(unsigned char c) { return std::isalnum(c) || c == '_'; }
bool in_name(unsigned char c) { return in_variable(c) || c == '@'; }

/// Just past the quoted string or hex data that starts at `at`, or else past the character there.
size_t past(string_view text, size_t at) {
  if (text.substr(at).starts_with("\\<")) return std::min(text.find('>', at), text.size() - 1) + 1;
  const char quote = text[at++];
  if (quote != '"' && quote != '\'') return at;
  while (at < text.size() && text[at] != quote) at += quote == '"' && text[at] == '\\' ? 2 : 1;
  return std::min(at + 1, text.size());
}

std::vector<std::string> split(string_view text, string_view separators) {
  std::vector<std::string> parts(1);
  for (size_t at = 0; at < text.size(); at = past(text, at)) {
    if (separators.find(text[at]) != none)
      parts.emplace_back();
    else
      parts.back() += text.substr(at, past(text, at) - at);
  }
  for (std::string& part : parts) {
    part.erase(part.find_last_not_of(space) + 1);
    part.erase(0, part.find_first_not_of(space));
  }
  return parts;
}

} // namespace

Tokens::Tokens(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
  advance();
}

void Tokens::move_to(size_t position) {
  position = std::min(position, text_.size());
  line_ += std::count(text_.begin() + at_, text_.begin() + position, '\n');
  at_ = position;
}

bool Tokens::skip_comment() {
  if (text_.compare(at_, 2, "//") == 0)
    move_to(text_.find('\n', at_));
  else if (text_.compare(at_, 2, "/*") == 0)
    move_to(std::min(text_.find("*/", at_ + 2), text_.size()) + 2);
  else
    return false;
  return true;
}

void Tokens::advance() {
  for (;;) {
    move_to(text_.find_first_not_of(space, at_));
    // The C preprocessor's line marks, and "#!".
    if (text_[at_] == '#' && (at_ == 0 || text_[at_ - 1] == '\n') && !std::isalpha(uint8_t(text_[at_ + 1])))
      move_to(text_.find('\n', at_));
    else if (!skip_comment())
      break;
  }
  size_t end = std::min(at_ + 1, text_.size());
  if (in_name(text_[at_]) || text_[at_] == '$') {
    while (in_name(text_[end]) || (text_[end] == '/' && in_name(text_[end + 1]))) ++end;
  } else {
    for (const string_view sign : {"->", "=>", "::", "||", "..."})
      if (text_.compare(at_, sign.size(), sign) == 0) end = at_ + sign.size();
  }
  token_ = text_.substr(at_, end - at_);
  at_ = end;
}

bool Tokens::at_name() const { return in_name(token_[0]); }

std::string Tokens::take() {
  std::string token = token_;
  advance();
  return token;
}

bool Tokens::accept(string_view token) {
  if (token_ != token) return false;
  advance();
  return true;
}

void Tokens::expect(string_view token) {
  if (!accept(token)) fail(fmt::format("expected '{}'", token));
}

std::optional<std::string> Tokens::take_configuration() {
  if (token_ != "(") return {};
  std::string configuration;
  for (int depth = 1;;) {
    if (at_ >= text_.size()) fail("a '(' is never closed");
    if (skip_comment()) {
      configuration += ' ';
      continue;
    }
    depth += (text_[at_] == '(') - (text_[at_] == ')');
    if (depth == 0) break;
    const size_t end = past(text_, at_);
    configuration.append(text_, at_, end - at_);
    move_to(end);
  }
  ++at_;
  advance();
  return configuration;
}

bool Tokens::at_parameters() const {
  const size_t next = text_.find_first_not_of(space, at_);
  return token_ == "|" || token_[0] == '$' || (at_name() && next != none && text_[next] == '$');
}

void Tokens::fail(string_view cause) const {
  throw UserError("{}:{}: {}, at {}", escaped(path_), line_, cause,
                  token_.empty() ? "the end of the file" : "'" + escaped(token_) + "'");
}

std::vector<std::string> arguments_of(string_view configuration) {
  std::vector<std::string> arguments = split(configuration, ",");
  if (arguments.back().empty()) arguments.pop_back();
  return arguments;
}

std::vector<std::string> words_of(string_view argument) {
  std::vector<std::string> words = split(argument, space);
  std::erase(words, "");
  return words;
}

std::string substituted(string_view text,
                        const std::function<const std::string*(const std::string&)>& value_of) {
  std::string result;
  bool in_quotes = false;
  for (size_t at = 0, end; at < text.size(); at = end) {
    in_quotes ^= text[at] == '"';
    end = text[at] == '\'' && !in_quotes ? past(text, at) : at + 1;
    if (text[at] == '$') {
      string_view name;
      if (const size_t close = text.find('}', at); text.substr(at).starts_with("${") && close != none) {
        name = text.substr(at + 2, close - at - 2);
        end = close + 1;
      } else {
        while (end < text.size() && in_variable(text[end])) ++end;
        name = text.substr(at + 1, end - at - 1);
      }
      const size_t dash = name.find('-');
      if (const std::string* value = value_of(std::string(name.substr(0, dash))); value || dash != none) {
        result += value ? string_view(*value) : name.substr(dash + 1);
        continue;
      }
    }
    result += text.substr(at, end - at);
  }
  return result;
}

std::string unquoted(string_view text) {
  std::string bytes;
  char quote = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (quote ? c == quote : c == '"' || c == '\'') {
      quote = quote ? '\0' : c;
    } else if (quote != '\'' && text.substr(at).starts_with("\\<")) {
      std::string digits(text.substr(at, past(text, at) - at));
      at += digits.size() - 1;
      std::erase_if(digits, [](unsigned char digit) { return !std::isxdigit(digit); });
      bytes += from_hex(digits.substr(0, digits.size() & ~size_t(1)));
    } else if (quote == '"' && c == '\\' && at + 1 < text.size()) {
      const size_t known = string_view("abtnvfr").find(text[++at]);
      bytes += known == none ? text[at] : char('\a' + known);
    } else {
      bytes += c;
    }
  }
  return bytes;
}

} // namespace clew::net::click
