// Reads the pieces of SEFL's text. Between them, white space and comments from `#` count for nothing.
#pragma once

#include "net/sefl/notation.h"

namespace clew::net {

struct Literal {
  Wide low = 0, high = 0; ///< equal unless it is a prefix or a range
  bool is_ipv6 = false;
};

class Scanner {
public:
  /// `origin` is a file, whose `text` begins at `line`; or an option, if `line` is 0.
  Scanner(std::string text, std::string origin, uint32_t line);

  bool at_end() { return skip(), at_ == text_->size(); }
  /// Whether `token` comes next: a sign, or a whole word.
  bool sees(std::string_view token);
  bool takes(std::string_view token);
  /// Whether `sign` comes next with no space before it.
  bool touches(char sign) const { return rest().starts_with(sign) && at_ > 0 && (*text_)[at_ - 1] > 0x20; }
  void expect(std::string_view token);

  /// Letters, digits, `_`, dots and any of `extra`. Empty if none comes next.
  std::string_view peek_name(std::string_view extra = "");
  std::string name(std::string_view what, std::string_view extra = "");
  /// The name of a device or a port: in quotes, or up to white space or one of `{},;` and `ends`.
  std::string label(std::string_view what, std::string_view ends = "");
  std::string quoted();
  /// A number or an address, perhaps with `/length`.
  std::optional<Literal> literal();
  /// The text up to the next comma or closing bracket that is not inside brackets or quotes.
  std::string raw();

  uint32_t line() { return skip(), line_; }
  /// Throws `UserError`.
  [[noreturn]] void fail(std::string_view message);

private:
  void skip();
  std::string_view rest() const { return std::string_view(*text_).substr(at_); }

  std::shared_ptr<const std::string> text_;
  std::string origin_;
  size_t at_ = 0;
  uint32_t line_;
};

} // namespace clew::net
