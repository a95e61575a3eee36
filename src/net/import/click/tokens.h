// The words of Click's language, and of its configuration strings.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clew::net::click {

/// Reads on demand, because "(" starts a configuration string or a group, depending on what is before it.
class Tokens {
public:
  Tokens(std::string path, std::string text);

  const std::string& path() const { return path_; }
  uint32_t line() const { return line_; }

  /// Empty at the end of the file.
  std::string_view peek() const { return token_; }
  bool at_name() const;
  std::string take();
  bool accept(std::string_view token);
  void expect(std::string_view token);
  /// What stands between the parentheses that come next, if they do, without comments.
  std::optional<std::string> take_configuration();
  /// Whether a compound element's parameters come next: `$a, KEY $b |`.
  bool at_parameters() const;

  [[noreturn]] void fail(std::string_view cause) const;

private:
  void advance();
  bool skip_comment();
  void move_to(size_t position);

  std::string path_, text_, token_;
  size_t at_ = 0;
  uint32_t line_ = 1;
};

/// Splits at commas, or at white space, outside quotes and `\<...>`.
std::vector<std::string> arguments_of(std::string_view configuration);
std::vector<std::string> words_of(std::string_view argument);

/// Replaces `$name`, `${name}` and `${name-default}`. A name with no value stays.
std::string substituted(std::string_view configuration,
                        const std::function<const std::string*(const std::string&)>& value_of);

/// The bytes that a string with quotes, backslashes and `\<hex>` stands for.
std::string unquoted(std::string_view argument);

} // namespace clew::net::click
