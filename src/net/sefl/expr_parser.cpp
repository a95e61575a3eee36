#include "net/sefl/expr_parser.h"

#include "net/sefl/fields.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew::net {
namespace {

constexpr unsigned most_depth = 200;

void add_presences(const Expr& expr, std::vector<Expr>& tests) {
  if (expr->kind == ExprNode::Kind::Read) tests.push_back(exists(expr->field));
  for (const Expr& operand : expr->operands) add_presences(operand, tests);
}

Expr if_present(const Expr& test) {
  std::vector<Expr> tests;
  add_presences(test, tests);
  tests.push_back(test);
  return all_of(tests);
}

} // namespace

ExprParser::ExprParser(Scanner text, const std::vector<Field>& known, bool is_query)
    : scan(std::move(text)), is_query_(is_query) {
  for (const auto* list : {&standard_fields(), &known})
    for (const Field& each : *list) fields.insert_or_assign(name_of(each.name), each);
  const std::pair<const char*, unsigned> names[]{{"false", 0},  {"true", 1},  {"icmp", 1}, {"ipip", 4},
                                                 {"tcp", 6},    {"udp", 17},  {"gre", 47}, {"esp", 50},
                                                 {"icmp6", 58}, {"sctp", 132}};
  for (const auto& [name, number] : names) constants[name] = {number, number};
}

std::optional<Literal> ExprParser::literal() {
  if (const std::optional<Literal> found = scan.literal()) return found;
  const auto constant = constants.find(scan.peek_name());
  if (constant == constants.end()) return {};
  scan.name("a constant");
  return constant->second;
}

Literal ExprParser::range() {
  std::optional<Literal> first = literal(), last = first;
  if (first && scan.takes("..")) last = literal();
  if (!last) scan.fail("expected a number, an address or a prefix");
  if (last->high < first->low) scan.fail("the range runs backwards");
  return {first->low, last->high, first->is_ipv6};
}

unsigned ExprParser::small_number(unsigned most) {
  const std::optional<Literal> found = literal();
  if (!found || found->high > most) scan.fail(fmt::format("expected a number up to {}", most));
  return found->high;
}

Address ExprParser::address() {
  constexpr unsigned farthest = 1 << 20;
  const bool has_tag = !scan.sees("-") && !ExprParser(*this).literal();
  Address found(has_tag ? scan.name("a tag") : "");
  if (!has_tag && !scan.sees("-")) found.offset = small_number(farthest);
  while (std::abs(found.offset) <= static_cast<int>(farthest) && (scan.sees("+") || scan.sees("-")))
    found.offset += scan.takes("+") ? small_number(farthest) : (scan.takes("-"), -small_number(farthest));
  return found;
}

Field ExprParser::field() {
  if (scan.takes("[")) {
    const Address place = address();
    scan.expect(",");
    const unsigned width = small_number(max_width);
    scan.expect("]");
    const std::string& tag = name_of(place.tag);
    return checked([&] {
      return header(tag.empty() ? fmt::format("[{}]", place.offset)
                                : fmt::format("[{}{:+}]", tag, place.offset),
                    place, width);
    });
  }
  for (const std::string_view extra : {"-", ""})
    if (const auto found = fields.find(scan.peek_name(extra)); found != fields.end())
      return scan.name("a field", extra), found->second;
  const std::string_view name = scan.peek_name("-");
  const std::string_view moment = name.substr(0, name.find('.') + 1);
  if (const auto found = fields.find(name.substr(moment.size()));
      is_query_ && is_history(moment) && found != fields.end())
    return global(scan.name("a field", "-"), found->second.width, found->second.notation);
  scan.fail("expected a field, such as vlan, ip.src, ip.dst, ip.proto, ip.ttl, l4.src, l4.dst or tcp.flags");
}

Expr ExprParser::primary() {
  if (scan.takes("(")) {
    Expr inner = expression();
    scan.expect(")");
    return inner;
  }
  if (scan.takes("icmp.type")) return icmp::type;
  if (scan.takes("icmp.code")) return icmp::code;
  if (scan.takes("exists")) {
    scan.expect("(");
    const Field tested = field();
    scan.expect(")");
    return exists(tested);
  }
  if (!is_query_ && scan.takes("symbolic")) {
    scan.expect("(");
    const unsigned width = small_number(max_width);
    const std::string name = scan.takes(",") ? scan.quoted() : "symbol";
    scan.expect(")");
    return checked([&] { return symbolic(width, name); });
  }
  if (scan.takes("concat")) {
    scan.expect("(");
    const Expr high = expression();
    scan.expect(",");
    const Expr low = expression();
    scan.expect(")");
    return checked([&] { return concat(high, low); });
  }
  if (scan.takes("payload")) {
    if (!scan.takes("[")) {
      const bool is_anywhere = scan.takes("contains");
      if (!is_anywhere && !scan.takes("starts")) scan.fail("expected 'contains', 'starts' or '['");
      const std::string text = scan.quoted();
      if (text.size() > payload::bytes)
        scan.fail(fmt::format("only {} bytes of the payload are modelled", payload::bytes));
      return is_anywhere ? payload::contains(text) : payload::holds_at(0, text);
    }
    const unsigned index = small_number(payload::bytes - 1);
    scan.expect("]");
    return payload::byte(index);
  }
  const std::optional<Literal> number = literal();
  if (number && number->low != number->high) scan.fail("a prefix goes after 'in', '==' or '!='");
  return number ? Expr(number->low) : Expr(field());
}

Expr ExprParser::operand() {
  const bool is_inverted = scan.takes("~");
  Expr value = primary();
  // A statement may begin with `[`, so the brackets of a slice follow the value at once.
  if (scan.touches('[') && scan.takes("[")) {
    const Literal bits = range();
    if (bits.high >= max_width) scan.fail("there is no such bit");
    scan.expect("]");
    value = slice(value, bits.low, bits.high - bits.low + 1);
  }
  return is_inverted ? checked([&] { return ~value; }) : value;
}

Expr ExprParser::arithmetic(unsigned level) {
  static constexpr std::string_view levels[]{"|", "^", "&", "+-"};
  if (level == std::size(levels)) return operand();
  Expr left = arithmetic(level + 1);
  while (!scan.sees("||") && !scan.sees("&&") && !scan.sees("->")) {
    const auto sign = std::ranges::find_if(levels[level], [&](const char& c) { return scan.takes({&c, 1}); });
    if (sign == levels[level].end()) break;
    const Expr right = arithmetic(level + 1);
    left = checked([&] {
      return *sign == '|'   ? left | right
             : *sign == '^' ? left ^ right
             : *sign == '&' ? left & right
             : *sign == '+' ? left + right
                            : left - right;
    });
  }
  return left;
}

Expr ExprParser::guarded(const Expr& value, bool is_ipv6, const std::function<Expr(const Expr&)>& test) {
  return checked([&] {
    if (!is_query_) return test(value);
    const Field* read = value->kind == ExprNode::Kind::Read ? &value->field : nullptr;
    if (read && is_ipv6 && (*read == ip::src || *read == ip::dst))
      return if_present(test(*read == ip::src ? ip6::src : ip6::dst));
    for (const auto& [old, twin] :
         {std::pair(ip::proto, ip6::proto), {ip::ttl, ip6::ttl}, {ip::tos, ip6::tos}})
      if (read && *read == old) return if_present(test(old)) || if_present(test(twin));
    return if_present(test(value));
  });
}

Expr ExprParser::membership(const Expr& value) {
  const bool is_list = scan.takes("{");
  std::vector<Expr> tests;
  do {
    const Literal item = range();
    tests.push_back(
        guarded(value, item.is_ipv6, [&](const Expr& v) { return in_range(v, item.low, item.high); }));
  } while (is_list && scan.takes(","));
  if (is_list) scan.expect("}");
  return any_of(tests);
}

Expr ExprParser::comparison() {
  Expr left = arithmetic(0);
  if (scan.takes("in")) return membership(left);
  if (scan.takes("not")) return scan.expect("in"), !membership(left);
  using Compare = Expr (*)(const Expr&, const Expr&);
  static constexpr std::pair<std::string_view, Compare> signs[]{{"==", eq}, {"!=", ne}, {"<=", le},
                                                                {">=", ge}, {"<", lt},  {">", gt}};
  for (const auto& sign : signs) {
    if (!scan.takes(sign.first)) continue;
    const std::optional<Literal> next = Scanner(scan).literal();
    const auto constant = constants.find(scan.peek_name());
    const Literal ahead = next ? *next : constant != constants.end() ? constant->second : Literal();
    if (ahead.low != ahead.high && (sign.second == eq || sign.second == ne))
      return sign.second == eq ? membership(left) : !membership(left);
    const Expr right = arithmetic(0);
    return guarded(left, ahead.is_ipv6, [&](const Expr& value) { return sign.second(value, right); });
  }
  if (is_query_ && scan.sees("=")) scan.fail("to compare, write '=='");
  return left;
}

Expr ExprParser::negation() {
  if (++depth > most_depth) scan.fail(fmt::format("it nests more than {} deep", most_depth));
  const bool is_negated = scan.takes("!") || scan.takes("not");
  const Expr inner = is_negated ? negation() : comparison();
  --depth;
  return is_negated ? checked([&] { return !inner; }) : inner;
}

Expr ExprParser::conjunction() {
  std::vector<Expr> parts{negation()};
  while (scan.takes("&&") || scan.takes("and")) parts.push_back(negation());
  return parts.size() == 1 ? parts[0] : checked([&] { return all_of(parts); });
}

Expr ExprParser::expression() {
  std::vector<Expr> parts{conjunction()};
  while (scan.takes("||") || scan.takes("or")) parts.push_back(conjunction());
  return parts.size() == 1 ? parts[0] : checked([&] { return any_of(parts); });
}

Expr ExprParser::condition() {
  const Expr test = expression();
  if (test->width > 1 || (test->width == 0 && test->number > 1))
    scan.fail("expected a comparison, such as ip.proto == tcp");
  return sized(test, 1);
}

Expr parse_condition(const std::string& text, const Network& network, const std::string& origin) {
  ExprParser parser({text, origin, 0}, network.fields, true);
  Expr test = parser.condition();
  if (!parser.scan.at_end()) parser.scan.fail("expected '&&', '||' or the end");
  return test;
}

} // namespace clew::net
