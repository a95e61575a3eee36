#include "lift/s390x/storage.h"

#include "arch/s390x.h"
#include "lift/s390x/conditions.h"

namespace clew::lift::s390x {
namespace {

using ir::Expr;
using ir::Jump;
using namespace s390x_slot;

enum : uint8_t { move = 0xd2, conjoin = 0xd4, compare, disjoin, differ };

class Storage : StorageInstruction {
public:
  Storage(Guest& guest, const StorageInstruction& instruction)
      : StorageInstruction(instruction), guest_(guest), builder_(guest.builder) {}

  void lift();

private:
  /// Calls `visit(offset, width)` for pieces that cover a constant length.
  template <class Visit>
  void each_piece(Visit&& visit) const {
    for (unsigned done = 0, size = 0; done < *length.known(); done += size)
      visit(done, 8 * (size = std::bit_floor(std::min<unsigned>(*length.known() - done, 8))));
  }
  Expr combined(Expr a, Expr b) const {
    return apply(opcode == conjoin ? Op::And : opcode == disjoin ? Op::Or : Op::Xor, a, b);
  }
  void go_on_if(Expr condition, Phase phase) const;
  bool lift_whole() const;
  void lift_step(unsigned size) const;

  Guest& guest_;
  ir::Builder& builder_;
};

void Storage::go_on_if(Expr condition, Phase phase) const {
  builder_.put(s390x_slot::step, (step & ~uint64_t{0xff}) | static_cast<uint8_t>(phase));
  builder_.exit_early(condition, guest_.word(guest_.here()), Jump::Plain);
  builder_.put(s390x_slot::step, step);
}

/// Does all of it at once, if that can be done again after a fault.
bool Storage::lift_whole() const {
  if (!length.known() || step != 0) return false;
  const uint64_t size = *length.known();
  if (opcode == compare && size <= 8) {
    Expr a, b;
    each_piece([&](unsigned offset, unsigned width) {
      const Expr x = guest_.load(target + offset, width), y = guest_.load(source + offset, width);
      a = offset == 0 ? x : concat(a, x), b = offset == 0 ? y : concat(b, y);
    });
    return set_condition(guest_, Setter::UnsignedCompare, a, b), true;
  }
  const bool clears = opcode == differ && target.ref == source.ref,
             fills = opcode == move && target.ref == (source + 1).ref;
  if (clears || fills) {
    const Expr filling =
        clears ? guest_.word(0) : builder_.load(source, 8).zero_extend(64) * 0x0101010101010101;
    each_piece([&](unsigned offset, unsigned width) { builder_.store(target + offset, filling.low(width)); });
    if (clears) set_condition(guest_, Setter::Set, guest_.word(0));
    return true;
  }
  if (opcode != move) return false;
  go_on_if(ult(target - source + (size - 1), 2 * size - 1), Phase::Words);
  each_piece([&](unsigned offset, unsigned width) {
    builder_.store(target + offset, builder_.load(source + offset, width));
  });
  return builder_.exit(guest_.word(following), Jump::Plain), true;
}

/// The slot `progress` counts bytes in its low half, and has the top bit once a result was not zero.
void Storage::lift_step(unsigned size) const {
  const Expr before = builder_.get(progress), done = before.low(32).zero_extend(64);
  // A byte that has just been stored must be fetched again.
  if (size == 8) go_on_if(ult(length - done, 8) | ult(target - source - 1, 7), Phase::Bytes);
  const Expr given = guest_.load(source + done, 8 * size);
  Expr after = before + size, is_last = eq(done + size, length);
  if (opcode == compare) {
    const Expr held = guest_.load(target + done, 8 * size);
    set_condition(guest_, Setter::UnsignedCompare, held, given);
    is_last = builder_.decided(is_last) | ne(held, given);
  }
  is_last = builder_.decided(is_last);
  if (opcode == move) {
    guest_.store(target + done, given);
  } else if (opcode != compare) {
    const Expr result = combined(guest_.load(target + done, 8 * size), given);
    guest_.store(target + done, result);
    after = concat(after.sign() | ne(result, 0), after.low(63));
    set_condition(guest_, Setter::Bitwise, after.sign());
  }
  builder_.put(progress, ite(is_last, after.like(0), after));
  builder_.put(s390x_slot::step, ite(is_last, after.like(0), after.like(step)));
  builder_.exit_if(is_last, guest_.word(following), Jump::Plain);
  builder_.exit(guest_.word(guest_.here()), Jump::Plain);
}

void Storage::lift() {
  if (!lift_whole()) lift_step(static_cast<Phase>(step) == Phase::Bytes ? 1 : 8);
}

} // namespace

void lift_storage(Guest& guest, const StorageInstruction& instruction) { Storage(guest, instruction).lift(); }

Expr storage_address(Guest& guest, const uint8_t* field) {
  const unsigned base = field[0] >> 4;
  return (base == 0 ? guest.word(0) : guest.builder.get(r(base))) + ((field[0] & 15) << 8 | field[1]);
}

} // namespace clew::lift::s390x
