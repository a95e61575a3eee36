// Where VEX's x86 registers lie in our slots.
#include "arch/x86.h"
#include "lift/vex/library.h"
#include "lift/x86/helpers.h"
#include "lift/x86/supplement.h"

#include <libvex_guest_offsets.h>

namespace clew::lift {
namespace {

using ir::Expr;
using namespace x86_slot;

struct Layout {
  unsigned general, flags, direction, id_flag, sse_rounding, vectors, vector_stride;
  unsigned x87_top, x87_registers, x87_tags;
  std::array<unsigned, 6> selectors;
  std::vector<unsigned> ignored; ///< VEX's notes to its own run time, and alignment checking
};

#define CLEW_LAYOUT(arch, first_general, first_vector, stride, ...)                                          \
  Layout {                                                                                                   \
    OFFSET_##arch##_##first_general, OFFSET_##arch##_CC_OP, OFFSET_##arch##_DFLAG, OFFSET_##arch##_IDFLAG,   \
        OFFSET_##arch##_SSEROUND, OFFSET_##arch##_##first_vector, stride, OFFSET_##arch##_FTOP,              \
        OFFSET_##arch##_FPREG, OFFSET_##arch##_FPTAG,                                                        \
        {OFFSET_##arch##_ES, OFFSET_##arch##_CS, OFFSET_##arch##_SS,                                         \
         OFFSET_##arch##_DS, OFFSET_##arch##_FS, OFFSET_##arch##_GS},                                        \
    {                                                                                                        \
      OFFSET_##arch##_ACFLAG, OFFSET_##arch##_EMNOTE, OFFSET_##arch##_CMSTART, OFFSET_##arch##_CMLEN,        \
          __VA_ARGS__                                                                                        \
    }                                                                                                        \
  }

class X86Guest final : public Guest {
public:
  X86Guest(const Arch& architecture, ir::Builder& output);

  int vex_arch() const override { return arch.word_bits == 64 ? VexArchAMD64 : VexArchX86; }
  size_t decode(uint64_t address, const uint8_t* code) override {
    return x86::supplement(*this, address, code);
  }
  Expr get(unsigned offset, unsigned width) override;
  void put(unsigned offset, Expr value) override;
  void put_element(unsigned offset, Expr value) override;
  Expr call(std::string_view helper, std::span<const Expr> arguments, unsigned width) override {
    return x86::call_helper(*this, helper.substr(helper.find('_') + 1), arguments).zero_extend(width);
  }
  Expr float_mode() override { return builder.constant(assumed(builder.assume(sse_mode)), 8); }
  void end_instruction() override;

private:
  static constexpr Slot unknown = max_slots, ignored = max_slots + 1;
  struct Place {
    Slot slot = unknown;
    uint8_t low_bit = 0;
  };

  void map(unsigned offset, unsigned size, Slot slot);
  Place place_of(unsigned offset) const { return offset < places_.size() ? places_[offset] : Place{}; }

  Layout layout_;
  std::vector<Place> places_;
  SlotSet flags_put_;
};

X86Guest::X86Guest(const Arch& architecture, ir::Builder& output)
    : Guest(architecture, output),
      layout_(arch.word_bits == 64 ? CLEW_LAYOUT(amd64, RAX, ZMM0, 64)
                                   : CLEW_LAYOUT(x86, EAX, XMM0, 16, OFFSET_x86_LDT, OFFSET_x86_GDT)) {
  const unsigned word = arch.word_bytes();
  for (unsigned i = 0; i < register_count(arch.word_bits); ++i) {
    map(layout_.general + i * word, word, general + i);
    for (unsigned part = 0; part < layout_.vector_stride / 8; ++part)
      map(layout_.vectors + i * layout_.vector_stride + 8 * part, 8,
          part < vector_parts(arch.word_bits) ? vector(arch.word_bits, i, part) : ignored);
  }
  for (unsigned i = 0; i < 4; ++i) map(layout_.flags + i * word, word, cc_op + i);
  for (unsigned i = 0; i < 6; ++i) map(layout_.selectors[i], 2, selectors + i);
  for (unsigned i = 0; i < 8; ++i) map(layout_.x87_registers + 8 * i, 8, x87_significands + i);
  for (const unsigned offset : layout_.ignored) map(offset, 1, ignored);
  map(layout_.direction, word, direction);
  map(layout_.id_flag, 1, id_flag);
  map(layout_.x87_top, 1, x87_top);
  if (word == 8) {
    map(OFFSET_amd64_FS_CONST, 8, fs_base);
    map(OFFSET_amd64_GS_CONST, 8, gs_base);
  }
}

void X86Guest::map(unsigned offset, unsigned size, Slot slot) {
  places_.resize(std::max<size_t>(places_.size(), offset + size));
  for (unsigned i = 0; i < size; ++i) places_[offset + i] = {slot, static_cast<uint8_t>(8 * i)};
}

Expr X86Guest::get(unsigned offset, unsigned width) {
  if (offset == layout_.sse_rounding) return (float_mode() & float_mode::rounding).zero_extend(width);
  const auto [slot, low_bit] = place_of(offset);
  if (slot == unknown) return give_up(Trouble::Unsupported, width);
  if (slot == ignored) return builder.constant(0, width);
  const Expr whole = builder.get(slot);
  // A shift by a count that may be 0 passes the old flags on.
  if (arch.flags.contains(slot)) return builder.from_flags(whole);
  return width > whole.width ? whole.zero_extend(width) : whole.bits(low_bit, width);
}

void X86Guest::put(unsigned offset, Expr value) {
  const auto [slot, low_bit] = place_of(offset);
  if (slot == unknown) give_up(Trouble::Unsupported);
  if (slot >= max_slots) return;
  const unsigned width = builder.width_of(slot);
  builder.put(slot, value.width >= width ? value.low(width) : insert(builder.get(slot), low_bit, value));
  if (arch.flags.contains(slot)) flags_put_.insert(slot);
  if (slot >= x87_significands && slot < x87_exponents)
    builder.put(slot - x87_significands + x87_exponents, 0xffff);
}

/// MMX instructions mark all x87 registers alike. Other x87 code never comes from VEX.
void X86Guest::put_element(unsigned offset, Expr value) {
  if (offset != layout_.x87_tags || !value.known()) give_up(Trouble::Unsupported);
  builder.put(x87_used, value.known() == 0 ? 0 : 0xff);
}

void X86Guest::end_instruction() {
  if (!flags_put_.empty()) (arch.flags - flags_put_).for_each([&](Slot unused) { builder.put(unused, 0); });
  flags_put_ = {};
}

} // namespace

std::unique_ptr<Guest> make_x86_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<X86Guest>(arch, builder);
}

} // namespace clew::lift
