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

  Wide get(unsigned offset, unsigned width) override {
    return offset == layout_.sse_rounding ? builder.constant(floats().mode & float_mode::rounding, width)
                                          : Guest::get(offset, width);
  }
  void put(unsigned offset, const Wide& value) override;
  void put_element(unsigned offset, Expr value) override;
  Expr call(std::string_view helper, std::span<const Expr> arguments) override {
    return x86::call_helper(*this, helper, arguments);
  }
  void raise_inexact(Expr condition) override { raise_bit(sse_status, 5, condition); }
  Floats float_rules() override {
    return {*this, static_cast<uint8_t>(assumed(builder.assume(sse_mode))), NanRule::Sse, MisfitRule::Least};
  }

private:
  size_t decode(uint64_t address, const uint8_t* code) override {
    return x86::supplement(*this, address, code);
  }

  Layout layout_;
};

X86Guest::X86Guest(const Arch& architecture, ir::Builder& output)
    : Guest(architecture, output, 15),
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

void X86Guest::put(unsigned offset, const Wide& value) {
  Guest::put(offset, value);
  if (const auto slot = slot_at(offset); slot >= x87_significands && slot < x87_exponents)
    builder.put(*slot - x87_significands + x87_exponents, 0xffff);
}

/// MMX instructions mark all x87 registers alike. Other x87 code never comes from VEX.
void X86Guest::put_element(unsigned offset, Expr value) {
  if (offset != layout_.x87_tags || !value.known()) give_up(Trouble::Unsupported);
  builder.put(x87_used, value.known() == 0 ? 0 : 0xff);
}

} // namespace

std::unique_ptr<Guest> make_x86_guest(const Arch& arch, ir::Builder& builder) {
  return std::make_unique<X86Guest>(arch, builder);
}

} // namespace clew::lift
