#include "net/sefl/expr.h"

#include "base/error.h"
#include "net/sefl/notation.h"

#include <deque>
#include <mutex>
#include <span>
#include <unordered_map>

namespace clew::net {
namespace {

using Kind = ExprNode::Kind;

struct Names {
  std::mutex mutex;
  std::deque<std::string> texts{""};
  std::unordered_map<std::string_view, uint32_t> ids;
};

Names& names() {
  static Names all;
  return all;
}

/// Every node is one. Expressions are walked by recursion, and a shared part as often as it is used.
struct MeasuredNode : ExprNode {
  explicit MeasuredNode(ExprNode node) : ExprNode(std::move(node)) {
    constexpr uint32_t highest = 5000, largest = 10'000'000;
    for (const Expr& operand : operands) {
      const auto& part = static_cast<const MeasuredNode&>(*operand);
      height = std::max(height, part.height + 1);
      size += part.size;
    }
    if (height > highest) throw UserError("an expression is more than {} operations deep", highest);
    if (size > largest) throw UserError("an expression comes to more than {} parts", largest);
  }
  uint32_t height = 0, size = 1;
};

unsigned checked(unsigned width) {
  if (width == 0 || width > max_width) throw UserError("a width is 1 to {} bits, not {}", max_width, width);
  return width;
}

unsigned width_of(const Expr& value) {
  if (value->width == 0) throw UserError("a plain number has no width here: combine it with a field");
  return value->width;
}

Expr combine(Kind kind, const Expr& a, const Expr& b) {
  const bool compares = kind == Kind::Equal || kind == Kind::Less;
  const unsigned width = a->width != 0 ? a->width : b->width == 0 && compares ? max_width : width_of(b);
  return Expr({.kind = kind, .width = compares ? 1 : width, .operands = {sized(a, width), sized(b, width)}});
}

/// A balanced tree, so that a long list is not a deep one.
Expr join(Kind kind, std::span<const Expr> conditions) {
  if (conditions.size() == 1) return sized(conditions[0], 1);
  const size_t half = conditions.size() / 2;
  return combine(kind, join(kind, conditions.first(half)), join(kind, conditions.subspan(half)));
}

} // namespace

uint32_t name_id(std::string_view name) {
  if (name.empty()) return 0;
  Names& all = names();
  const std::lock_guard lock(all.mutex);
  if (const auto found = all.ids.find(name); found != all.ids.end()) return found->second;
  const auto id = static_cast<uint32_t>(all.texts.size());
  all.ids.emplace(all.texts.emplace_back(name), id);
  return id;
}

const std::string& name_of(uint32_t id) {
  const std::lock_guard lock(names().mutex);
  return names().texts[id];
}

Field header(std::string_view name, Address address, unsigned width, Notation notation) {
  return {Field::Space::Header, notation, checked(width), name_id(name), address};
}
Field global(std::string_view key, unsigned width, Notation notation) {
  return {Field::Space::Global, notation, checked(width), name_id(key)};
}
Field local(std::string_view key, unsigned width, Notation notation) {
  return {Field::Space::Private, notation, checked(width), name_id(key)};
}

Expr::Expr(ExprNode node) : node_(std::make_shared<const MeasuredNode>(std::move(node))) {}
Expr::Expr(Wide number) : Expr(ExprNode{.number = number}) {}
Expr::Expr(const Field& field) : Expr(ExprNode{.kind = Kind::Read, .width = field.width, .field = field}) {}

Expr symbolic(unsigned width, std::string_view name, Notation notation) {
  return Expr({.kind = Kind::Symbol, .width = width, .field = global(name, width, notation)});
}
Expr exists(const Field& field) { return Expr({.kind = Kind::Exists, .width = 1, .field = field}); }
Expr always() { return sized(1, 1); }
Expr never() { return sized(0, 1); }

Expr sized(const Expr& value, unsigned width) {
  if (value->width == width) return value;
  if (value->width != 0)
    throw UserError("a value of {} bits stands where {} are needed", value->width, width);
  if (value->number > wide_mask(checked(width)))
    throw UserError("{} does not fit in {} bits", to_text(value->number, Notation::Decimal), width);
  return Expr(ExprNode{.width = width, .number = value->number});
}

Expr operator+(const Expr& a, const Expr& b) { return combine(Kind::Add, a, b); }
Expr operator-(const Expr& a, const Expr& b) { return combine(Kind::Subtract, a, b); }
Expr operator&(const Expr& a, const Expr& b) { return combine(Kind::And, a, b); }
Expr operator|(const Expr& a, const Expr& b) { return combine(Kind::Or, a, b); }
Expr operator^(const Expr& a, const Expr& b) { return combine(Kind::Xor, a, b); }
Expr operator~(const Expr& a) { return Expr({.kind = Kind::Not, .width = width_of(a), .operands = {a}}); }
Expr operator&&(const Expr& a, const Expr& b) { return sized(a, 1) & b; }
Expr operator||(const Expr& a, const Expr& b) { return sized(a, 1) | b; }
Expr operator!(const Expr& a) { return ~sized(a, 1); }
Expr eq(const Expr& a, const Expr& b) { return combine(Kind::Equal, a, b); }
Expr ne(const Expr& a, const Expr& b) { return !eq(a, b); }
Expr lt(const Expr& a, const Expr& b) { return combine(Kind::Less, a, b); }
Expr le(const Expr& a, const Expr& b) { return !lt(b, a); }

Expr all_of(const std::vector<Expr>& conditions) {
  return conditions.empty() ? always() : join(Kind::And, conditions);
}
Expr any_of(const std::vector<Expr>& conditions) {
  return conditions.empty() ? never() : join(Kind::Or, conditions);
}

Expr slice(const Expr& value, unsigned low, unsigned width) {
  return Expr({.kind = Kind::Slice,
               .width = checked(width),
               .number = low,
               .operands = {value->width == 0 ? sized(value, max_width) : value}});
}
Expr concat(const Expr& high, const Expr& low) {
  return Expr(
      {.kind = Kind::Concat, .width = checked(width_of(high) + width_of(low)), .operands = {high, low}});
}

Expr masked(const Expr& value, Wide bits, Wide mask) {
  mask &= wide_mask(width_of(value));
  return Expr({.kind = Kind::Masked, .width = 1, .number = bits & mask, .mask = mask, .operands = {value}});
}
Expr in_prefix(const Expr& value, Wide prefix, unsigned length) {
  const unsigned width = width_of(value);
  if (length > width) throw UserError("a prefix of {} bits is longer than its field of {}", length, width);
  return masked(value, sized(prefix, width)->number, ~wide_mask(width - length));
}
Expr in_range(const Expr& value, Wide low, Wide high) {
  const unsigned width = width_of(value);
  return Expr({.kind = Kind::Between,
               .width = 1,
               .number = sized(low, width)->number,
               .mask = sized(high, width)->number,
               .operands = {value}});
}

} // namespace clew::net
