// The text of expressions, in models and in queries.
#pragma once

#include "net/sefl/network.h"
#include "net/sefl/scanner.h"

#include <map>
#include <stdexcept>

namespace clew::net {

class ExprParser {
public:
  /// In a query, a comparison with a field that the packet lacks is false, and `ip.` also stands for `ip6.`.
  ExprParser(Scanner text, const std::vector<Field>& known, bool is_query);

  Expr expression();
  Expr condition();
  /// A name, or `[ADDRESS, WIDTH]`.
  Field field();
  Address address();
  unsigned small_number(unsigned most);
  /// A value, a prefix, `LOW..HIGH`, or a constant that was declared.
  Literal range();

  /// Runs a builder, and gives its error a place.
  template <class Build>
  auto checked(Build build) {
    try {
      return build();
    } catch (const std::runtime_error& error) {
      scan.fail(error.what());
    }
  }

  Scanner scan;
  std::map<std::string, Field, std::less<>> fields;
  std::map<std::string, Literal, std::less<>> constants;
  unsigned depth = 0; ///< of nesting, which the stack limits

private:
  std::optional<Literal> literal();
  Expr conjunction();
  Expr negation();
  Expr comparison();
  Expr membership(const Expr& value);
  Expr arithmetic(unsigned level);
  Expr operand();
  Expr primary();
  Expr guarded(const Expr& value, bool is_ipv6, const std::function<Expr(const Expr&)>& test);

  bool is_query_;
};

/// The condition of a query. `origin` names the option, for errors.
Expr parse_condition(const std::string& text, const Network& network,
                     const std::string& origin = "the condition");

} // namespace clew::net
