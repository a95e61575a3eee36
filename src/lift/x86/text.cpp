// A *mask* here has one bit for each of the 8 or 16 characters of a vector.
#include "lift/x86/text.h"

#include "base/bits.h"
#include "lift/x86/flags.h"
#include "lift/x86/vector_operands.h"

namespace clew::lift::x86 {
namespace {

using ir::Expr;

class StringComparison {
public:
  StringComparison(const Instruction& in, uint8_t control)
      : in_(in), control_(control), width_((control & 1) != 0 ? 16 : 8), count_(128 / width_),
        pattern_(get_vector(in, in.reg(), 128)), text_(last_source(in, 128)),
        in_pattern_(valid_characters(pattern_, ax)), in_text_(valid_characters(text_, dx)) {}

  void lift() const;

private:
  Wide repeated(Expr character) const {
    return Wide::of(count_, [&](unsigned) { return character; });
  }
  Expr mask_of(Op comparison, const Wide& a, const Wide& b) const;
  Expr valid_characters(const Wide& string, Register length) const;
  Expr matches() const;

  const Instruction& in_;
  uint8_t control_;
  unsigned width_, count_;
  Wide pattern_, text_;
  Expr in_pattern_, in_text_;
};

Expr StringComparison::mask_of(Op comparison, const Wide& a, const Wide& b) const {
  const auto half = [&](unsigned part) {
    const Expr lanes = in_.builder.lanes(comparison, width_, a.part(part), b.part(part));
    if (width_ == 8) return in_.builder.apply(operation(Op::SignBits, 64, 8), lanes);
    return Wide::of(4, [&](unsigned i) { return lanes.bit(16 * i); }).scalar();
  };
  const Expr low = half(0);
  return concat(half(1), low);
}

Expr StringComparison::valid_characters(const Wide& string, Register length) const {
  if ((in_.opcode & 2) != 0) {
    const Expr nuls = mask_of(Op::Eq, string, repeated(in_.builder.constant(0, width_)));
    return (nuls - 1) & ~nuls;
  }
  const Expr given = in_.get_register(length, in_.operand_width() == 64 ? 64 : 32);
  return ~(given.like(~uint64_t{0}) << ite(given.sign(), -given, given)).low(count_);
}

Expr StringComparison::matches() const {
  const auto character = [&](unsigned i) { return repeated(pattern_.lane(i, width_)); };
  const auto if_valid = [&](unsigned i) { return in_pattern_.bit(i).sign_extend(count_); };
  const Op at_most = (control_ & 2) != 0 ? Op::Sle : Op::Ule;
  enum Aggregation : uint8_t { any_of, in_ranges, pairwise, substring };
  Expr found = in_text_.like(0);
  switch (control_ >> 2 & 3) {
  case any_of:
    for (unsigned i = 0; i < count_; ++i)
      found = found | (mask_of(Op::Eq, text_, character(i)) & if_valid(i));
    return found & in_text_;
  case in_ranges:
    for (unsigned i = 0; i < count_; i += 2) {
      const Expr from_first = mask_of(at_most, character(i), text_);
      found = found | (from_first & mask_of(at_most, text_, character(i + 1)) & if_valid(i + 1));
    }
    return found & in_text_;
  case pairwise:
    return (mask_of(Op::Eq, text_, pattern_) & in_pattern_ & in_text_) | ~(in_pattern_ | in_text_);
  default: break;
  }
  // A match may run off the end of the vector, but not off the end of the text.
  for (unsigned i = 0; i < count_; ++i)
    found = found | ((~(mask_of(Op::Eq, text_, character(i)) & in_text_) >> i) & if_valid(i));
  return ~found;
}

void StringComparison::lift() const {
  const bool negates = (control_ & 0x10) != 0, only_in_text = (control_ & 0x20) != 0;
  const Expr mask =
      matches() ^ (negates && only_in_text ? in_text_ : in_text_.like(negates ? ~uint64_t{0} : 0));
  const bool is_high_form = (control_ & 0x40) != 0;
  if ((in_.opcode & 1) != 0) {
    const Expr last =
        ite(eq(mask, 0), mask.like(count_), mask.like(count_ - 1) - apply(Op::LeadingZeros, mask));
    in_.put_register(cx, (is_high_form ? last : apply(Op::TrailingZeros, mask)).zero_extend(32));
  } else {
    put_vector(in_, 0,
               is_high_form ? Wide::of(count_, [&](unsigned i) { return mask.bit(i).sign_extend(width_); })
                            : mask.zero_extend(64));
  }
  Flags::set(in_.guest, at_bit(ne(mask, 0), Flags::carry_bit, 16) |
                            at_bit(~in_text_.sign(), Flags::zero_bit, 16) |
                            at_bit(~in_pattern_.sign(), Flags::sign_bit, 16) |
                            at_bit(mask.bit(0), Flags::overflow_bit, 16));
}

} // namespace

void compare_strings(Instruction& in) {
  in.read_operands(1);
  StringComparison(in, in.next_byte()).lift();
}

} // namespace clew::lift::x86
