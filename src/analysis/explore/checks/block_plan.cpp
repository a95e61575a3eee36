#include "analysis/explore/checks/block_plan.h"

#include "arch/x86.h"

namespace clew {
namespace {

using ir::Code;

bool is_division(Code code) { return code >= Code::UDiv && code <= Code::SRemWide; }

/// Past changes of width and of byte order.
ir::Ref source_of(const ir::Block& block, ir::Ref value) {
  while (block.code[value].code == Code::ByteSwap || block.code[value].code == Code::ZeroExtend ||
         block.code[value].code == Code::SignExtend ||
         (block.code[value].code == Code::Extract && block.code[value].detail == 0))
    value = block.code[value].a;
  return value;
}

} // namespace

void BlockPlan::mark(unsigned place, Step step) {
  marks.resize(block.code.size());
  if (std::exchange(marks[place], 1) == 0)
    steps_.emplace(std::ranges::lower_bound(steps_, place, {}, &PlacedStep::first), place, std::move(step));
  is_simple = false;
}

void BlockPlan::split(ir::Ref sum, Step& step, unsigned depth) const {
  const ir::Instruction& at = block.code[sum];
  if (at.code == Code::Constant) {
    step.constant += at.number();
    ++step.constants;
  } else if (at.code == Code::Add && depth > 0) {
    split(at.a, step, depth - 1);
    split(at.b, step, depth - 1);
  } else if (at.code == Code::Sub && depth > 0 && block.code[at.b].code == Code::Constant) {
    split(at.a, step, depth - 1);
    step.constant -= block.code[at.b].number();
    ++step.constants;
  } else {
    step.addends.push_back({sum, cell_of(sum)});
  }
}

PointerCell BlockPlan::cell_at(ir::Ref address) const {
  const ir::Instruction& at = block.code[address];
  const bool has_offset = at.code == Code::Add && block.code[at.b].code == Code::Constant;
  const ir::Instruction& base = has_offset ? block.code[at.a] : at;
  if (base.code != Code::Get) return {};
  return {PointerCell::Kind::Memory, base.detail,
          static_cast<int32_t>(has_offset ? block.code[at.b].number() : 0)};
}

PointerCell BlockPlan::cell_of(ir::Ref value) const {
  const ir::Instruction& at = block.code[source_of(block, value)];
  return at.code == Code::Get    ? PointerCell{PointerCell::Kind::Register, at.detail}
         : at.code == Code::Load ? cell_at(at.a)
                                 : PointerCell{};
}

/// Whether `value` is what the cell held, plus a constant.
bool BlockPlan::moves(ir::Ref value, PointerCell cell) const {
  Step sum;
  split(source_of(block, value), sum, 4);
  return sum.addends.size() == 1 && sum.addends[0].cell == cell;
}

bool BlockPlan::replaces(PointerCell cell) const {
  if (cell.kind == PointerCell::Kind::Register) return replaced_slots_.contains(cell.slot);
  return cell.kind == PointerCell::Kind::Memory &&
         (written_slots_.contains(cell.slot) || std::ranges::count(replaced_cells_, cell) != 0);
}

/// The compiler itself chose the fixed places in a frame and among the globals, so those need no check.
void BlockPlan::plan_access(unsigned place, uint8_t ordinal, const Arch& arch) {
  const ir::Instruction& at = block.code[place];
  const bool is_store = at.code == Code::Store, is_program = owner == CodeMap::Owner::Program;
  if (const PointerCell cell = cell_at(at.a);
      is_store && cell.kind != PointerCell::Kind::None && !moves(at.b, cell))
    replaced_cells_.push_back(cell);
  if (!is_store && !is_program) return;
  Step step{.ordinal = ordinal};
  split(at.a, step, 4);
  const auto is_based_on = [&](Slot slot) {
    return step.addends.size() == 1 && step.addends[0].cell == PointerCell{PointerCell::Kind::Register, slot};
  };

  if (!step.addends.empty() && !is_based_on(arch.stack_pointer) &&
      !(frame_pointer && is_based_on(*frame_pointer)))
    return mark(place, std::move(step));
  if (is_program && is_store && arch.calls.link &&
      cell_of(at.b) == PointerCell{PointerCell::Kind::Register, *arch.calls.link})
    mark(place, {Step::Kind::SaveLink});
}

void BlockPlan::note_exposure(ir::Ref value, const Arch& arch, const CodeMap& code) const {
  Step sum;
  split(value, sum, 4);
  const int64_t word = arch.word_bytes(), offset = to_signed(sum.constant, arch.word_bits);
  // In the function's first block, places still count from the stack pointer on entry.
  for (const Addend& addend : sum.addends) {
    if (addend.cell == PointerCell{PointerCell::Kind::Register, *frame_pointer} && sum.constants != 0)
      code.expose(*frame, offset - 2 * word);
    if (addend.cell == PointerCell{PointerCell::Kind::Register, arch.stack_pointer} && offset < -word)
      code.expose(*frame, offset - word);
  }
}

/// The check comes before any trap.
void BlockPlan::plan_division(unsigned place, unsigned mark_place) {
  const ir::Instruction& at = block.code[place];
  const ir::Ref divisor = at.arity == 3 ? at.c : at.b;
  if (block.code[divisor].code == Code::Constant && block.code[divisor].number() != 0) return;
  for (unsigned earlier = std::max<unsigned>(mark_place, divisor); earlier < place; ++earlier)
    if (block.code[earlier].code == Code::ExitIf && block.code[earlier].jump() == ir::Jump::Divide)
      place = earlier;
  mark(place, {Step::Kind::Division, divisor});
}

BlockPlan::BlockPlan(const ir::Block& planned, const Arch& arch, const CodeMap& code, const Checks& checks)
    : block(planned), owner(code.owner(planned.address)) {
  if (owner == CodeMap::Owner::Loader) return;
  const bool is_program = owner == CodeMap::Owner::Program;
  if (is_program) frame = code.frame_at(arch.code_address(block.address));
  if (arch.id <= ArchId::X86 && frame && !frame->is_optimised) frame_pointer = x86_slot::bp;
  written_slots_ = block.writes;
  // It may be where a tail call arrives.
  if (is_program && arch.calls.link && block.writes.contains(arch.stack_pointer)) is_simple = false;
  // GCC compares strings there sixteen bytes at a time.
  if (arch.id == ArchId::PowerPc32 || arch.id == ArchId::PowerPc64)
    word_slack = frame && !frame->is_optimised ? 0 : 15;
  for (unsigned place = 0, mark_place = 0, accesses = 0; place < block.code.size(); ++place) {
    const ir::Instruction& at = block.code[place];
    if (at.code == Code::Load || at.code == Code::Store) plan_access(place, accesses++, arch);
    if (at.code == Code::Mark) mark_place = place, accesses = 0;
    // On x86 the library's divisions trap by themselves.
    if (is_division(at.code) && (is_program || arch.id > ArchId::X86)) plan_division(place, mark_place);
    if (!is_program) continue;
    if (frame_pointer &&
        (at.code == Code::Store ||
         (at.code == Code::Put && at.detail != arch.stack_pointer && at.detail != *frame_pointer)))
      note_exposure(at.code == Code::Put ? at.a : at.b, arch, code);
    constexpr uint32_t top_bits = 0x80808080;
    if (at.code == Code::Constant && static_cast<uint32_t>(at.number()) == top_bits)
      word_slack = std::max<uint64_t>(word_slack, at.width / 8 - 1);
    if (at.code == Code::Put && !moves(at.a, {PointerCell::Kind::Register, at.detail}))
      replaced_slots_.insert(at.detail);
    if ((at.code == Code::FloatDiv || at.code == Code::ExtendedDiv) && checks.float_division)
      mark(place, {Step::Kind::FloatDivision, at.b});
    if (at.code == Code::ExitIf && at.jump() == ir::Jump::Plain && checks.uninitialized)
      mark(place, {Step::Kind::Branch, at.a});
    if ((at.code == Code::Exit || at.code == Code::ExitIf) && at.jump() != ir::Jump::Plain &&
        at.jump() <= ir::Jump::Return)
      is_simple = false;
    if (at.code == Code::Exit && block.code[at.a].code != Code::Constant) is_simple = false;
  }
}

} // namespace clew
