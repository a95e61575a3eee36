// Symbols as their programmer wrote them.
#pragma once

#include <string>
#include <string_view>

namespace clew {

/// A C++ or Rust symbol with its scopes but without its parameters; any other as it is.
std::string source_name(std::string_view symbol);

/// A name that a user has typed: with or without its result, template arguments and parameters.
class TypedName {
public:
  /// `text` outlives it.
  explicit TypedName(std::string_view text);

  enum class Scopes : bool { All, Innermost };
  /// Whether `symbol` is that function, or a copy that the optimiser has made of it.
  bool names(std::string_view symbol, Scopes given) const;

private:
  std::string text_;
  std::string_view word_; ///< a part of every symbol that it names
};

} // namespace clew
