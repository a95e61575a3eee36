#include "net/sefl/scanner.h"

#include "base/error.h"
#include "base/text.h"

#include <cctype>

namespace clew::net {
namespace {

bool is_letter(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }
bool is_space(char c) { return std::isspace(static_cast<unsigned char>(c)) != 0 || c == '\0'; }

} // namespace

Scanner::Scanner(std::string text, std::string origin, uint32_t line)
    : text_(std::make_shared<const std::string>(std::move(text))), origin_(std::move(origin)), line_(line) {
  if (rest().starts_with("\xef\xbb\xbf")) at_ = 3;
}

void Scanner::skip() {
  for (bool is_comment = false; at_ < text_->size(); ++at_) {
    const char c = (*text_)[at_];
    is_comment = c != '\n' && c != '\r' && (is_comment || c == '#');
    if (!is_comment && !is_space(c)) return;
    if (c == '\n' && line_ != 0) ++line_;
  }
}

void Scanner::fail(std::string_view message) {
  const std::string found =
      at_end() ? "the end"
               : "'" + escaped(rest().substr(0, std::min<size_t>(rest().find_first_of("\r\n"), 30))) + "'";
  throw UserError("{}{}: {}, at {}", escaped(origin_), line_ == 0 ? "" : ':' + std::to_string(line_), message,
                  found);
}

bool Scanner::sees(std::string_view token) {
  skip();
  return is_letter(token[0]) ? peek_name() == token : rest().starts_with(token);
}

bool Scanner::takes(std::string_view token) { return sees(token) && (at_ += token.size(), true); }

void Scanner::expect(std::string_view token) {
  if (!takes(token)) fail(fmt::format("expected '{}'", token));
}

std::string_view Scanner::peek_name(std::string_view extra) {
  skip();
  const std::string_view text = rest();
  size_t end = 0;
  while (end < text.size() &&
         (is_letter(text[end]) || (end > 0 && !text.substr(end).starts_with("..") &&
                                   (text[end] == '.' || extra.find(text[end]) != extra.npos))))
    ++end;
  return text.substr(0, end);
}

std::string Scanner::name(std::string_view what, std::string_view extra) {
  const std::string_view found = peek_name(extra);
  if (found.empty()) fail(fmt::format("expected {}", what));
  at_ += found.size();
  return std::string(found);
}

std::string Scanner::label(std::string_view what, std::string_view ends) {
  if (sees("\"")) return quoted();
  std::string found;
  for (const char c : rest()) {
    if (is_space(c) || std::string_view("{},;").find(c) != ends.npos || ends.find(c) != ends.npos) break;
    found += c;
  }
  if (found.empty()) fail(fmt::format("expected {}", what));
  at_ += found.size();
  return found;
}

std::string Scanner::quoted() {
  expect("\"");
  std::string bytes;
  for (; !rest().starts_with('"'); ++at_) {
    if (rest().size() < 2 || rest()[0] == '\n') fail("the quotes are not closed");
    if (rest()[0] != '\\') {
      bytes += rest()[0];
      continue;
    }
    const char code = (*text_)[++at_];
    const std::optional<Wide> byte = code == 'x' && rest().size() > 3
                                         ? parse_number("0" + std::string(rest().substr(0, 3)))
                                         : std::nullopt;
    const size_t simple = std::string_view("nrt\\\"").find(code);
    if (!byte && simple == std::string_view::npos) fail(R"(the escapes are \n, \r, \t, \\, \" and \xNN)");
    bytes += byte ? static_cast<char>(*byte) : "\n\r\t\\\""[simple];
    if (byte) at_ += 2;
  }
  ++at_;
  return bytes;
}

std::optional<Literal> Scanner::literal() {
  const std::string_view all = (skip(), rest());
  size_t end = 0;
  while (end < all.size() && !all.substr(end).starts_with("..") &&
         (is_letter(all[end]) || all[end] == ':' || all[end] == '.' || all[end] == '/'))
    ++end;
  const std::string_view text = all.substr(0, end);
  Literal found;
  if (const std::optional<Wide> number = parse_number(text)) {
    found = {*number, *number};
  } else if (const std::optional<Prefix> prefix = parse_prefix(text)) {
    const Wide free = wide_mask(prefix->width - prefix->length);
    found = {prefix->address & ~free, prefix->address | free, prefix->width == 128};
  } else if (const std::optional<Wide> mac = parse_mac(text); mac && text.size() >= 14) {
    found = {*mac, *mac};
  } else {
    if (!text.empty() && std::isdigit(static_cast<unsigned char>(text[0])) != 0)
      fail("this is no number or address");
    return {};
  }
  at_ += end;
  return found;
}

std::string Scanner::raw() {
  std::string text;
  for (int depth = 0; !at_end();) {
    const char c = rest()[0];
    if (depth == 0 && (c == ',' || c == ')' || c == ']')) break;
    if (!text.empty() && is_space((*text_)[at_ - 1])) text += ' ';
    depth += c == '(' || c == '[' || c == '{' ? 1 : c == ')' || c == ']' || c == '}' ? -1 : 0;
    const size_t start = at_;
    c == '"' ? void(quoted()) : void(++at_);
    text += text_->substr(start, at_ - start);
  }
  return text;
}

} // namespace clew::net
