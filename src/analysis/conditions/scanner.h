#pragma once

#include <string>
#include <string_view>

namespace clew {

/// Cuts a condition into words, numbers and operators. A token is a part of the text, and so knows its
/// column.
class Scanner {
public:
  /// Throws `UserError` if the text is too long.
  explicit Scanner(std::string_view text);

  /// Empty at the end.
  std::string_view peek() const;
  std::string_view take();
  /// Takes the next token if it is that one.
  bool accept(std::string_view token);
  void expect(std::string_view token);

  /// These throw a `UserError` that shows the text, with a mark under the token.
  [[noreturn]] void fail(std::string_view token, const std::string& problem) const;
  [[noreturn]] void fail_to_find(std::string_view wanted) const;

private:
  std::string_view text_;
  size_t next_ = 0;
};

bool is_word_character(unsigned char character);

} // namespace clew
