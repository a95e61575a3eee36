// SEFL's expressions: unsigned numbers of 1 to 128 bits that wrap. A condition is one bit wide.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace clew::net {

using Wide = unsigned __int128;

constexpr unsigned max_width = 128;
constexpr Wide wide_mask(unsigned width) { return width >= max_width ? ~Wide{0} : (Wide{1} << width) - 1; }

/// A number for `name` that is the same throughout the process. The empty name is 0.
uint32_t name_id(std::string_view name);
const std::string& name_of(uint32_t id);

/// A position in the packet: so many bits after a tag, or after position 0 if the tag is empty.
struct Address {
  Address(std::string_view tag_name = {}, int bits = 0) : tag(name_id(tag_name)), offset(bits) {}
  bool operator==(const Address&) const = default;
  uint32_t tag;
  int offset;
};

enum class Notation : uint8_t { Decimal, Hex, Ipv4, Ipv6, Mac };

/// A header field, or a key of the metadata that travels with a packet.
struct Field {
  enum class Space : uint8_t { Header, Global, Private };
  bool operator==(const Field&) const = default;
  Space space = Space::Header;
  Notation notation = Notation::Decimal;
  unsigned width = 0;
  uint32_t name = 0; ///< the key of metadata; only a label for a header field
  Address address;
};

Field header(std::string_view name, Address address, unsigned width, Notation notation = Notation::Decimal);
/// Metadata that every box sees. No answer shows a key that begins with `_`.
Field global(std::string_view key, unsigned width, Notation notation = Notation::Decimal);
/// Metadata of which each box has its own.
Field local(std::string_view key, unsigned width, Notation notation = Notation::Decimal);

struct ExprNode;

/// A plain number takes the width of what it is combined with. The builders throw `UserError` if widths
/// differ or the number does not fit.
class Expr {
public:
  Expr(Wide number = 0);
  Expr(const Field& field);
  explicit Expr(ExprNode node);
  const ExprNode* operator->() const { return node_.get(); }
  const ExprNode& operator*() const { return *node_; }

private:
  std::shared_ptr<const ExprNode> node_;
};

struct ExprNode {
  enum class Kind : uint8_t {
    Number,
    Read,
    Exists,
    Symbol,
    Add,
    Subtract,
    And, ///< of conditions: the second is not read if the first is false for every packet
    Or,
    Xor,
    Not,
    Equal,
    Less,
    Slice, ///< from bit `number` up; bits beyond the operand are 0
    Concat,
    Masked, ///< operand & mask == number
    Between ///< number <= operand <= mask
  };
  Kind kind = Kind::Number;
  unsigned width = 0; ///< 0 for a plain number
  Wide number = 0;
  Wide mask = 0;
  Field field;
  std::vector<Expr> operands;
};

/// Any value, and another each time that it is evaluated.
Expr symbolic(unsigned width, std::string_view name = "symbol", Notation notation = Notation::Decimal);
/// Whether the field is allocated and has a value.
Expr exists(const Field& field);
Expr always();
Expr never();

Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator&(const Expr& a, const Expr& b);
Expr operator|(const Expr& a, const Expr& b);
Expr operator^(const Expr& a, const Expr& b);
Expr operator~(const Expr& a);
Expr operator&&(const Expr& a, const Expr& b);
Expr operator||(const Expr& a, const Expr& b);
Expr operator!(const Expr& a);
Expr eq(const Expr& a, const Expr& b);
Expr ne(const Expr& a, const Expr& b);
Expr lt(const Expr& a, const Expr& b);
Expr le(const Expr& a, const Expr& b);
inline Expr gt(const Expr& a, const Expr& b) { return lt(b, a); }
inline Expr ge(const Expr& a, const Expr& b) { return le(b, a); }
Expr all_of(const std::vector<Expr>& conditions);
Expr any_of(const std::vector<Expr>& conditions);

/// `width` bits, of which the least significant is bit `low` of `value`.
Expr slice(const Expr& value, unsigned low, unsigned width);
inline Expr resize(const Expr& value, unsigned width) { return slice(value, 0, width); }
Expr concat(const Expr& high, const Expr& low);
/// `value`, which must have `width` bits or be a plain number that fits them.
Expr sized(const Expr& value, unsigned width);

/// Whether `value` and `bits` agree wherever `mask` has a one.
Expr masked(const Expr& value, Wide bits, Wide mask);
Expr in_prefix(const Expr& value, Wide prefix, unsigned length);
/// Both ends count.
Expr in_range(const Expr& value, Wide low, Wide high);

} // namespace clew::net
