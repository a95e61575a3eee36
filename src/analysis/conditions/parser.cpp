// Reads a condition, checks its types, and lowers it to the engine's operations.
#include "analysis/conditions/expression.h"
#include "analysis/conditions/scanner.h"
#include "loader/text_file.h"

#include <cctype>
#include <fmt/core.h>

namespace clew {
namespace {

using Node = Expression::Node;
using Kind = Node::Kind;
using Ref = size_t;

struct Binary {
  std::string_view spelling;
  unsigned level; ///< a higher one binds more tightly
  Op op;
  bool swaps = false;
};

constexpr unsigned unary_level = 7;
constexpr Binary binaries[] = {
    {"|", 1, Op::Or},          {"^", 1, Op::Xor},       {"&", 1, Op::And},        {"==", 2, Op::Eq},
    {"<>", 2, Op::Ne},         {"<", 3, Op::Ult},       {"<=", 3, Op::Ule},       {"<$", 3, Op::Slt},
    {"<=$", 3, Op::Sle},       {">", 3, Op::Ult, true}, {">=", 3, Op::Ule, true}, {">$", 3, Op::Slt, true},
    {">=$", 3, Op::Sle, true}, {"<<", 4, Op::Shl},      {">>", 4, Op::LShr},      {"@>>", 4, Op::AShr},
    {"+", 5, Op::Add},         {"-", 5, Op::Sub},       {"@", 5, Op::Concat},     {"*", 6, Op::Mul},
    {"/", 6, Op::UDiv},        {"%", 6, Op::URem},      {"/$", 6, Op::SDiv},      {"%$", 6, Op::SRem}};

std::string type_name(unsigned width) { return fmt::format("reg{}_t", width); }

/// 0 unless `token` is a type.
unsigned width_of_type(std::string_view token) {
  for (const unsigned width : {1, 8, 16, 32, 64})
    if (token == type_name(width)) return width;
  return 0;
}

bool is_number(std::string_view token) {
  return !token.empty() && std::isdigit(static_cast<uint8_t>(token[0]));
}

bool is_name(std::string_view token) {
  constexpr std::string_view keywords[] = {"true", "false", "mem", "cast", "let", "in"};
  return !token.empty() && is_word_character(token[0]) && !is_number(token) && width_of_type(token) == 0 &&
         std::ranges::count(keywords, token) == 0;
}

class Parser {
public:
  Parser(std::string_view text, const Arch& arch) : scanner_(text), arch_(arch), registers_(arch) {}

  Expression condition() {
    const std::string_view first = scanner_.peek();
    const Ref root = expression(0);
    if (!scanner_.peek().empty()) scanner_.fail_to_find("an operator");
    check_width(first, root, 1, "the whole");
    return {std::move(nodes_), root};
  }

private:
  unsigned width(Ref ref) const { return nodes_[ref].width; }
  Ref add(const Node& node) { return nodes_.push_back(node), nodes_.size() - 1; }
  Ref constant(uint64_t number, unsigned bits) { return add({Kind::Constant, uint8_t(bits), number}); }
  Ref applied(Operation what, Ref a, Ref b = 0, Ref c = 0) {
    return add({.kind = Kind::Operation, .width = what.width, .operation = what, .operands = {a, b, c}});
  }
  Ref resized(Ref a, unsigned bits, Op extension = Op::ZeroExtend) {
    return bits == width(a)
               ? a
               : applied(operation(bits < width(a) ? Op::Extract : extension, width(a), bits), a);
  }

  void check_width(std::string_view token, Ref ref, unsigned wanted, std::string_view what) const {
    if (width(ref) != wanted)
      scanner_.fail(token,
                    fmt::format("{} is a {}, not a {}", what, type_name(width(ref)), type_name(wanted)));
  }
  void check_alike(std::string_view token, Ref a, Ref b) const {
    if (width(a) != width(b))
      scanner_.fail(token, fmt::format("{} has a {} and a {}; cast one of them", token, type_name(width(a)),
                                       type_name(width(b))));
  }

  unsigned type();
  Ref expression(unsigned least_level);
  Ref combine(const Binary& binary, std::string_view token, Ref a, Ref b);
  Ref choice(std::string_view token, Ref condition);
  Ref operand();
  Ref number();
  Ref named();
  Ref load();
  Ref cast();
  Ref let();

  Scanner scanner_;
  const Arch& arch_;
  RegisterNames registers_;
  std::vector<Node> nodes_;
  std::vector<std::pair<std::string_view, Ref>> bound_; ///< innermost last
  unsigned depth_ = 0;
};

unsigned Parser::type() {
  if (!scanner_.accept(":")) scanner_.fail_to_find("a type such as :reg32_t");
  if (width_of_type(scanner_.peek()) == 0)
    scanner_.fail_to_find("reg1_t, reg8_t, reg16_t, reg32_t or reg64_t");
  return width_of_type(scanner_.take());
}

Ref Parser::expression(unsigned least_level) {
  constexpr unsigned deepest = 200;
  if (++depth_ > deepest) scanner_.fail(scanner_.peek(), fmt::format("it nests more than {} deep", deepest));
  Ref left = operand();
  for (;;) {
    const Binary* binary = std::ranges::find(binaries, scanner_.peek(), &Binary::spelling);
    if (binary == std::end(binaries) || binary->level < least_level) break;
    const std::string_view token = scanner_.take();
    left = combine(*binary, token, left, expression(binary->level + 1));
  }
  if (least_level == 0 && scanner_.peek() == "?") left = choice(scanner_.take(), left);
  --depth_;
  return left;
}

Ref Parser::combine(const Binary& binary, std::string_view token, Ref a, Ref b) {
  if (binary.op == Op::Shl || binary.op == Op::LShr || binary.op == Op::AShr) {
    // The count may be of any type, and must not lose bits.
    const unsigned bits = std::max(width(a), width(b));
    const Ref shifted = resized(a, bits, binary.op == Op::AShr ? Op::SignExtend : Op::ZeroExtend);
    return resized(applied(operation(binary.op, bits), shifted, resized(b, bits)), width(a));
  }
  check_alike(token, a, b);
  if (binary.op == Op::Concat && (width(a) == 1 || width(a) == 64))
    scanner_.fail(token, fmt::format("no type holds two of {}", type_name(width(a))));
  if (binary.swaps) std::swap(a, b);
  return applied(operation(binary.op, width(a), binary.op == Op::Concat ? 2 * width(a) : 0), a, b);
}

Ref Parser::choice(std::string_view token, Ref condition) {
  check_width(token, condition, 1, "what comes before ?");
  const Ref then = expression(0);
  scanner_.expect(":");
  const Ref otherwise = expression(0);
  check_alike(token, then, otherwise);
  return applied(operation(Op::Ite, 1, width(then)), condition, then, otherwise);
}

Ref Parser::operand() {
  if (scanner_.accept("(")) {
    const Ref inner = expression(0);
    scanner_.expect(")");
    return inner;
  }
  if (const bool negates = scanner_.accept("-"); negates || scanner_.accept("!")) {
    const Ref a = expression(unary_level);
    return negates ? applied(operation(Op::Sub, width(a)), constant(0, width(a)), a)
                   : applied(operation(Op::Not, width(a)), a);
  }
  if (const bool holds = scanner_.accept("true"); holds || scanner_.accept("false"))
    return constant(holds, 1);
  if (scanner_.accept("mem")) return load();
  if (scanner_.accept("cast")) return cast();
  if (scanner_.accept("let")) return let();
  if (is_number(scanner_.peek())) return number();
  if (is_name(scanner_.peek())) return named();
  scanner_.fail_to_find("a value");
}

Ref Parser::number() {
  const std::optional<uint64_t> value = number_in(scanner_.peek(), 10);
  if (!value) scanner_.fail_to_find("a number of up to 64 bits, in decimal or after 0x");
  const std::string_view token = scanner_.take();
  const unsigned bits = type();
  if (*value > low_mask(bits)) scanner_.fail(token, "the number does not fit in a " + type_name(bits));
  return constant(*value, bits);
}

Ref Parser::named() {
  const std::string_view name = scanner_.take();
  const auto binding =
      std::find_if(bound_.rbegin(), bound_.rend(), [&](const auto& entry) { return entry.first == name; });
  const NamedRegister* source = registers_.find(name);
  if (binding == bound_.rend() && !source)
    scanner_.fail(name, fmt::format("{} has no register {}", arch_.name, name.substr(0, 40)));
  const Ref ref = binding != bound_.rend()
                      ? binding->second
                      : add({.kind = Kind::Register, .width = source->width, .source = *source});
  // Any other colon belongs to a choice.
  if (Scanner ahead = scanner_;
      ahead.accept(":") && ahead.peek().starts_with("reg") && ahead.peek().ends_with("_t"))
    check_width(name, ref, type(), name.substr(0, 40));
  return ref;
}

Ref Parser::load() {
  scanner_.expect("[");
  const std::string_view first = scanner_.peek();
  const Ref address = expression(0);
  scanner_.expect("]");
  if (width(address) > arch_.word_bits) check_width(first, address, arch_.word_bits, "the address");
  const std::string_view colon = scanner_.peek();
  const uint8_t bits = type();
  if (bits == 1) scanner_.fail(colon, "memory is read in whole bytes");
  if (nodes_[address].kind == Kind::Constant) return add({Kind::Variable, bits, nodes_[address].number});
  return add({.kind = Kind::Load, .width = bits, .operands = {resized(address, arch_.word_bits)}});
}

Ref Parser::cast() {
  scanner_.expect("(");
  const Ref a = expression(0);
  scanner_.expect(")");
  const std::string_view kind = scanner_.peek();
  const bool widens = kind == "U" || kind == "S";
  if (!widens && kind != "H" && kind != "L") scanner_.fail_to_find("U, S, H or L");
  scanner_.take();
  const unsigned bits = type();
  if (widens ? bits < width(a) : bits > width(a))
    scanner_.fail(kind, fmt::format("{} cannot make a {} of a {}; use {}", kind, type_name(bits),
                                    type_name(width(a)), widens ? "H or L" : "U or S"));
  if (kind == "H" && bits < width(a))
    return applied(operation(Op::Extract, width(a), bits, width(a) - bits), a);
  return resized(a, bits, kind == "S" ? Op::SignExtend : Op::ZeroExtend);
}

Ref Parser::let() {
  if (!is_name(scanner_.peek())) scanner_.fail_to_find("a name");
  const std::string_view name = scanner_.take();
  const unsigned bits = type();
  scanner_.expect("=");
  const std::string_view first = scanner_.peek();
  const Ref value = expression(0);
  check_width(first, value, bits, "the value");
  scanner_.expect("in");
  bound_.emplace_back(name, value);
  const Ref body = expression(0);
  bound_.pop_back();
  return body;
}

} // namespace

Expression parse_condition(std::string_view text, const Arch& arch) { return Parser(text, arch).condition(); }

} // namespace clew
