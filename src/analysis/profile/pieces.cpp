#include "analysis/profile/pieces.h"

#include "base/bits.h"
#include "cpu/access_tape.h"

#include <algorithm>

namespace clew::profiling {
namespace {

using ir::Code;

/// Bytes at a fixed distance from a value of the block, or from 0.
struct Stretch {
  std::optional<ir::Ref> base;
  int64_t low = 0, high = 0;
  Reference reference;
};

Stretch stretch_of(const ir::Block& block, const ir::Instruction& access) {
  Stretch stretch{};
  const unsigned width = block.code[access.a].width;
  uint64_t offset = 0;
  ir::Ref base = access.a;
  for (; block.code[base].code == Code::Add && block.code[block.code[base].b].code == Code::Constant;
       base = block.code[base].a)
    offset += block.code[block.code[base].b].number();
  if (block.code[base].code == Code::Constant)
    offset += block.code[base].number();
  else
    stretch.base = base;
  stretch.low = to_signed(offset & low_mask(width), width);
  stretch.high = stretch.low + access.width / 8;
  return stretch;
}

void join(std::vector<Stretch>& stretches, const Stretch& added) {
  constexpr int64_t widest = 64;
  for (Stretch& known : stretches) {
    if (known.base != added.base || added.low > known.high || added.high < known.low) continue;
    const bool is_in_place =
        added.reference.use == Use::Write && added.low >= known.low && added.high <= known.high;
    if (is_in_place) return;
    if (known.reference.use != added.reference.use ||
        std::max(known.high, added.high) - std::min(known.low, added.low) > widest)
      continue;
    if (added.low < known.low) known.low = added.low, known.reference.place = added.reference.place;
    known.high = std::max(known.high, added.high);
    return;
  }
  stretches.push_back(added);
}

} // namespace

Piece::Piece(uint64_t code, const ir::Block* whole, unsigned instructions, unsigned line_bits)
    : address(code), block(whole) {
  if (!block) {
    offsets = {0};
    return;
  }
  for (const ir::Instruction& at : block->code)
    if (at.code == Code::Mark) offsets.push_back(at.detail);
  offsets.push_back(block->bytes.size());
  offsets.resize(instructions + 1);
  end = ir::Jump::Plain;

  std::vector<std::vector<Stretch>> accesses;
  bool may_have_left = false;
  for (const ir::Instruction& at : block->code) {
    if (at.code == Code::Mark && accesses.size() == instructions) break;
    if (at.code == Code::Mark) accesses.emplace_back();
    if ((at.code == Code::Exit || at.code == Code::ExitIf) && at.jump() < ir::Jump::Breakpoint)
      end = std::max(end, at.jump());
    may_have_left = may_have_left || (at.code == Code::ExitIf && at.jump() <= ir::Jump::Breakpoint);
    if (!AccessTape::is_access(at)) continue;
    Stretch stretch = stretch_of(*block, at);
    stretch.reference = {static_cast<uint16_t>(words), 0, static_cast<uint16_t>(accesses.size() - 1),
                         at.code == Code::Load ? Use::Read : Use::Write, may_have_left};
    join(accesses.back(), stretch);
    words += 2;
  }
  for (unsigned i = 0; i < instructions; ++i) {
    const uint64_t first = address + offsets[i], last = std::max(first, address + offsets[i + 1] - 1);
    if (i == 0 || last >> line_bits != (first - 1) >> line_bits)
      references.push_back(
          {offsets[i], static_cast<uint16_t>(last - first), static_cast<uint16_t>(i), Use::Fetch});
    for (Stretch& stretch : accesses[i]) {
      stretch.reference.reach = stretch.high - stretch.low - 1;
      references.push_back(stretch.reference);
    }
    // A path that forks in a system call makes it again.
    if (i + 1 == instructions && end >= ir::Jump::SystemCall) continue;
    scale *= hash_factor;
    sum = sum * hash_factor + mix(first, 0);
  }
}

void Piece::part_delay_slots() {
  constexpr unsigned size = 4;
  for (size_t i = 0; i < instructions(); ++i) {
    if (offsets[i + 1] - offsets[i] != 2 * size) continue;
    offsets.insert(offsets.begin() + i + 1, offsets[i] + size);
    for (Reference& reference : references)
      reference.instruction +=
          reference.instruction > i || (reference.instruction == i && reference.use != Use::Fetch);
  }
}

} // namespace clew::profiling
