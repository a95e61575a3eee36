// The steps of FIPS 197. Each column of the state is 32 bits of the vector.
#include "lift/x86/aes.h"

#include "lift/x86/vector_operands.h"

#include <bit>

namespace clew::lift::x86 {
namespace {

using ir::Expr;

/// The S-box, eight entries to a word.
using Box = std::array<uint64_t, 32>;

constexpr uint8_t reduction = 0x1b;

constexpr Box make_box(bool inverse) {
  std::array<uint8_t, 256> powers_of_three{1};
  for (size_t i = 1; i < powers_of_three.size(); ++i) {
    const uint8_t last = powers_of_three[i - 1];
    powers_of_three[i] = last ^ last << 1 ^ (last >= 0x80 ? reduction : 0);
  }
  Box box{};
  const auto enter = [&](uint8_t byte, uint8_t reciprocal) {
    uint8_t image = 0x63;
    for (int by = 0; by < 5; ++by) image ^= std::rotl(reciprocal, by);
    if (inverse) std::swap(byte, image);
    box[byte / 8] |= uint64_t{image} << byte % 8 * 8;
  };
  enter(0, 0);
  for (size_t i = 0; i < 255; ++i) enter(powers_of_three[i], powers_of_three[255 - i]);
  return box;
}

constexpr Box forward_box = make_box(false), inverse_box = make_box(true);

Expr select_word(std::span<const uint64_t> words, Expr byte) {
  if (words.size() == 1) return byte.builder->constant(words[0], 64);
  const size_t half = words.size() / 2;
  const Expr low = select_word(words.first(half), byte);
  return ite(byte.bit(3 + std::countr_zero(half)), select_word(words.last(half), byte), low);
}

Expr substituted(const Box& box, Expr byte) {
  return (select_word(box, byte) >> (byte.low(3).zero_extend(64) << 3)).low(8);
}

Expr rotated_right(Expr column, unsigned bytes) {
  return apply(Op::RotateLeft, column, column.like(32 - 8 * bytes));
}

Expr doubled(Expr column) {
  const Expr carries = column >> 7 & 0x01010101;
  static_assert(reduction == 0b11011);
  return (column << 1 & 0xfefefefe) ^ carries ^ carries << 1 ^ carries << 3 ^ carries << 4;
}

Expr mixed(Expr column, bool inverse) {
  if (inverse) column = column ^ doubled(doubled(column ^ rotated_right(column, 2)));
  const Expr next = rotated_right(column, 1), pairs = column ^ next;
  return doubled(pairs) ^ next ^ rotated_right(pairs, 2);
}

Wide round_of(const Wide& state, const Wide& key, bool decrypts, bool is_last) {
  return Wide::of(4, [&](unsigned column) {
    const Expr bytes =
        Wide::of(4, [&](unsigned row) {
          const unsigned from = (decrypts ? column + 4 - row : column + row) % 4;
          return substituted(decrypts ? inverse_box : forward_box, state.lane(4 * from + row, 8));
        }).scalar();
    return (is_last ? bytes : mixed(bytes, decrypts)) ^ key.lane(column, 32);
  });
}

Wide key_material(const Wide& key, uint8_t round_constant) {
  Wide result;
  for (const unsigned column : {1, 3}) {
    const Expr word = Wide::of(4, [&](unsigned row) {
                        return substituted(forward_box, key.lane(4 * column + row, 8));
                      }).scalar();
    result.append(word);
    result.append(rotated_right(word, 1) ^ round_constant);
  }
  return result;
}

} // namespace

void lift_aes(Instruction& in) {
  const bool makes_key = in.opcode == 0x0f3adf;
  in.read_operands(makes_key ? 1 : 0);
  if (vector_width(in) != 128) in.guest.give_up(Guest::Trouble::Unsupported);
  const Wide source = last_source(in, 128);
  if (makes_key) return put_vector(in, in.reg(), key_material(source, in.next_byte()));
  put_vector(in, in.reg(),
             in.opcode == 0x0f38db
                 ? Wide::of(4, [&](unsigned column) { return mixed(source.lane(column, 32), true); })
                 : round_of(first_source(in, 128), source, (in.opcode & 2) != 0, (in.opcode & 1) != 0));
}

} // namespace clew::lift::x86
