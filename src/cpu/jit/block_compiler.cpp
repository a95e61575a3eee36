#include "cpu/jit/block_compiler.h"

#include "cpu/jit/operations.h"
#include "cpu/jit/prober.h"

#include <algorithm>

namespace clew::jit {
namespace {

using ir::Code;
using Kind = ExitPoint::Kind;

class BlockCompiler {
public:
  BlockCompiler(Assembler& code, const Plan& plan, Translation& translation, const Tlb& tlb,
                std::vector<ExitPoint>& exits)
      : code_(code), plan_(plan), block_(plan.block), translation_(translation), tlb_(tlb), exits_(exits),
        values_(code, plan), operations_(code, plan, values_), instruction_(block_.address),
        taped_(plan.tape && !plan.tape->hits ? AccessTape::words_of(block_, block_.guest_instructions) : 1) {}

  CompiledBlock compile(bool guards_slots, std::optional<uint32_t> piece);

private:
  /// Code that seldom runs, and so follows the block.
  struct Stub {
    uint8_t* jump;
    uint32_t exit;
    const uint8_t* retry = nullptr; ///< for a miss in the TLB, at `base` plus `offset`
    int32_t offset = 0;
    Reg64 base = rdx;
  };

  uint32_t add_exit(const ExitPoint& exit) { return exits_.push_back(exit), exits_.size() - 1; }
  ExitPoint retreat_point() const {
    return {.kind = Kind::Retreat,
            .refund = static_cast<uint16_t>(block_.guest_instructions - finished_),
            .taped = taped_,
            .pc = instruction_,
            .translation = &translation_};
  }
  uint8_t* leave_if(unsigned condition, const ExitPoint& exit) {
    return stubs_.emplace_back(Stub{code_.jump_if(condition), add_exit(exit)}).jump;
  }

  void check_assumptions();
  void charge_budget(std::optional<uint32_t> piece);
  void guard_slots(const SlotSet& slots, const ExitPoint& exit);
  Xbyak::RegExp look_up_page(unsigned group);
  /// Where the block's access of that number lies on the tape.
  Xbyak::Address taped_address(unsigned number) const {
    return code_.qword[budget_register.cvt32() - sizeof(uint32_t) * (taped_ - 1 - 2 * number)];
  }
  void tape_access(unsigned place);
  void tape_no_accesses(unsigned place);
  void access(unsigned place);
  void exit(unsigned condition, ir::Ref target, ir::Jump jump);
  void emit_stubs();

  Assembler& code_;
  const Plan& plan_;
  const ir::Block& block_;
  Translation& translation_;
  const Tlb& tlb_;
  std::vector<ExitPoint>& exits_;
  Values values_;
  Operations operations_;
  uint64_t instruction_;
  uint16_t taped_;        ///< the words of its record
  unsigned accesses_ = 0; ///< before the current one
  unsigned finished_ = 0; ///< guest instructions before the current one
  std::optional<Prober> prober_;
  std::vector<Stub> stubs_;
  CompiledBlock compiled_{};
};

void BlockCompiler::guard_slots(const SlotSet& slots, const ExitPoint& exit) {
  for (size_t half = 0; half < 2 * slots.words.size(); ++half) {
    const auto mask = static_cast<uint32_t>(slots.words[half / 2] >> half % 2 * 32);
    if (mask == 0) continue;
    code_.test(code_.dword[Assembler::at(code_.data.symbolic.words.data()) + 4 * half], mask);
    leave_if(not_equal, exit);
  }
}

/// A symbolic slot holds a term's address, which matches no assumed value.
void BlockCompiler::check_assumptions() {
  compiled_.entry = code_.getCurr();
  const auto leave_on_mismatch = [&] {
    compiled_.mismatches.push_back(
        {block_.address, leave_if(not_equal, {.kind = Kind::Direct, .pc = block_.address})});
  };
  for (uint64_t page = page_of(block_.address); const uint32_t version : translation_.versions) {
    if (version == 0) break;
    code_.cmp(code_.dword[Assembler::at(&tlb_.code_entry(page).version)], version);
    leave_on_mismatch();
    page += page_size;
  }
  for (const auto [slot, value] : block_.assumptions) {
    code_.mov(rax, value);
    code_.pinned(slot) >= 0 ? code_.cmp(rax, Reg64(code_.pinned(slot)))
                            : code_.cmp(rax, code_.ptr[Assembler::slot_address(slot)]);
    leave_on_mismatch();
  }
  compiled_.body = code_.getCurr<uint8_t*>();
}

void BlockCompiler::charge_budget(std::optional<uint32_t> piece) {
  if (prober_) {
    prober_->advance_clock();
  } else if (piece) {
    if (taped_ != 0) code_.mov(code_.dword[budget_register.cvt32()], *piece);
    code_.mov(rax, taped_ * sizeof *piece - (uint64_t{block_.guest_instructions} << 32));
    code_.add(budget_register, rax);
  } else {
    code_.sub(budget_register, block_.guest_instructions);
  }
  const ExitPoint spent{
      .kind = Kind::Direct, .refund = block_.guest_instructions, .taped = taped_, .pc = block_.address};
  leave_if(prober_ ? less : negative, spent);
  if (prober_) prober_->count_run();
  if (taped_ <= 1) return;
  // The first block of a run always fits.
  code_.cmp(budget_register.cvt32(),
            reinterpret_cast<uintptr_t>(code_.data.pieces + Data::most_records + taped_));
  leave_if(below_or_equal ^ 1, spent);
}

void BlockCompiler::tape_access(unsigned place) {
  const Plan::Step& step = plan_.steps[place];
  const Plan::Group& group = plan_.groups[step.group];
  if (group.base)
    code_.lea(rax, code_.ptr[values_.clean(*group.base, rdx) + step.offset]);
  else
    code_.mov(rax, group.page + step.offset);
  code_.mov(taped_address(accesses_), rax);
}

/// The block may be left at `place`, before its other accesses.
void BlockCompiler::tape_no_accesses(unsigned place) {
  if (block_.code[place].jump() > ir::Jump::Breakpoint) return;
  for (unsigned number = accesses_; number < taped_ / 2U; ++number)
    code_.mov(taped_address(number), AccessTape::no_address);
}

/// Returns the host's address of the group's base.
Xbyak::RegExp BlockCompiler::look_up_page(unsigned number) {
  const Plan::Group& group = plan_.groups[number];
  const bool is_shared = group.members.size() > 1, checks_shadow = translation_.checks_shadow;
  const std::optional<Reg64> kept =
      is_shared ? std::optional(values_.allocate(plan_.host_address_of(number))) : std::nullopt;
  const uint8_t* const retry = code_.getCurr();
  const Reg64 base = group.base ? values_.clean(*group.base, rdx) : rdx;
  Xbyak::RegExp entry = Assembler::at(&tlb_.entry(group.page));
  if (group.base || group.high > int{page_size}) {
    if (!group.base) code_.mov(rdx, group.page);
    // Matching the last byte's page against the first byte's entry rejects what spans two pages.
    code_.lea(rax, code_.ptr[base + group.low]);
    code_.lea(rcx, code_.ptr[base + (group.high - 1)]);
    code_.shr(eax, page_bits - std::countr_zero(sizeof(Tlb::Entry)));
    code_.and_(rcx, -static_cast<int32_t>(page_size));
    code_.and_(eax, (Tlb::entry_count - 1) * sizeof(Tlb::Entry));
    entry = rax + reinterpret_cast<size_t>(tlb_.entries());
  } else {
    code_.mov(rdx, group.page);
  }
  const size_t tag = checks_shadow  ? group.writes ? offsetof(Tlb::Entry, checked_write_tag)
                                                   : offsetof(Tlb::Entry, checked_read_tag)
                      : group.writes ? offsetof(Tlb::Entry, write_tag)
                                    : offsetof(Tlb::Entry, read_tag);
  code_.cmp(group.base || group.high > int{page_size} ? rcx : rdx, code_.ptr[entry + tag]);
  ExitPoint miss = retreat_point();
  miss.span = group.high - group.low;
  miss.writes = group.writes;
  miss.is_shared = is_shared;
  miss.has_open_groups =
      std::ranges::any_of(std::span(plan_.groups).first(number), [&](const Plan::Group& earlier) {
        return earlier.members.back() > group.members[0];
      });
  stubs_.push_back({code_.jump_if(not_equal), add_exit(miss), retry, group.low, base});

  if (checks_shadow) {
    code_.mov(rcx, code_.ptr[entry + offsetof(Tlb::Entry, to_shadow)]);
    for (const ir::Ref member : group.members) {
      code_.cmp(Xbyak::AddressFrame(block_.code[member].width)[rcx + base + plan_.steps[member].offset], 0);
      leave_if(not_equal, retreat_point());
    }
  }
  code_.mov(kept.value_or(rax), code_.ptr[entry + offsetof(Tlb::Entry, to_host)]);
  if (!kept) return rax + base;
  code_.add(*kept, base);
  values_.define(plan_.host_address_of(number), *kept);
  return *kept;
}

void BlockCompiler::access(unsigned place) {
  const ir::Instruction& at = block_.code[place];
  const Plan::Step& step = plan_.steps[place];
  if (taped_ > 1) tape_access(place);
  ++accesses_;
  const Xbyak::RegExp base =
      plan_.leads_group(place) ? look_up_page(step.group) : values_.host_address(step.group, rax);
  const Xbyak::Address address = Xbyak::AddressFrame(at.width)[base + step.offset];
  if (at.code == Code::Store) {
    if (const std::optional<int32_t> number = values_.immediate(at.b, at.width))
      return code_.mov(address, *number);
    return code_.mov(address, values_.in_register(at.b, rcx).changeBit(at.width));
  }
  if (step.last_use == 0) return;
  // Making room only copies a register out, so the address stays good. A prober needs the base afterwards.
  const Reg64 result = prober_ ? values_.allocate(place) : values_.allocate_late(place);
  at.width < 32 ? code_.movzx(result.cvt32(), address) : code_.mov(result.changeBit(at.width), address);
  values_.define(place, result);
}

void BlockCompiler::exit(unsigned condition, ir::Ref target, ir::Jump jump) {
  if (jump > ir::Jump::Breakpoint) return void(leave_if(condition, retreat_point()));
  const std::optional<uint64_t> address = values_.constant(target);
  const ExitPoint point{.kind = address ? Kind::Direct : Kind::Indirect,
                        .jump = jump,
                        .pc = address.value_or(0),
                        .instruction = instruction_};
  if (address) {
    uint8_t* const emitted = leave_if(condition, point);
    if (jump <= ir::Jump::Return) compiled_.links.push_back({*address, emitted});
    return;
  }
  const Reg64 wanted = values_.clean(target, rdx);
  const size_t table = reinterpret_cast<size_t>(code_.data.targets);
  static_assert(sizeof(Data::Target) == 16);
  code_.lea(eax, code_.ptr[wanted + wanted]);
  code_.and_(eax, 2 * (Data::target_count - 1));
  code_.cmp(wanted, code_.ptr[rax * 8 + table]);
  uint8_t* const misses = code_.jump_if(jump <= ir::Jump::Return ? not_equal : always);
  code_.jmp(code_.qword[rax * 8 + table + offsetof(Data::Target, host)]);
  code_.aim_here(misses);
  code_.mov(code_.ptr[Assembler::at(&code_.data.target)], wanted);
  code_.mov(eax, add_exit(point));
  code_.jmp(code_.leave);
}

void BlockCompiler::emit_stubs() {
  for (const Stub& stub : stubs_) {
    code_.aim_here(stub.jump);
    code_.mov(eax, stub.exit);
    if (stub.retry) {
      code_.lea(rdx, code_.ptr[stub.base + stub.offset]);
      code_.call(code_.miss);
    }
    code_.jmp(stub.retry ? stub.retry : code_.leave);
  }
}

CompiledBlock BlockCompiler::compile(bool guards_slots, std::optional<uint32_t> piece) {
  if (piece == Tape::unheard) taped_ = 0;
  code_.align(16);
  check_assumptions();
  if (plan_.tape && plan_.tape->hits) prober_.emplace(code_, plan_, values_, *piece);
  charge_budget(piece);
  if (guards_slots) guard_slots(block_.reads | block_.writes, retreat_point());
  for (unsigned place = 0; place < block_.code.size(); ++place) {
    const ir::Instruction& at = block_.code[place];
    if (!plan_.steps[place].is_live) continue;
    values_.start(place);
    if (prober_) prober_->before(place);
    switch (at.code) {
    case Code::Constant:
    case Code::Get: break;
    case Code::Put: values_.put(at.detail, at.a); break;
    case Code::Load:
    case Code::Store: access(place); break;
    case Code::Mark:
      finished_ += at.detail != 0;
      instruction_ = block_.address + at.detail;
      break;
    case Code::ExitIf:
      tape_no_accesses(place);
      exit(operations_.test(at.a), at.b, at.jump());
      break;
    case Code::Exit: exit(always, at.a, at.jump()); break;
    default: operations_.emit(place);
    }
    if (prober_) prober_->after(place);
  }
  emit_stubs();
  if (prober_) prober_->emit_stubs();
  return std::move(compiled_);
}

} // namespace

CompiledBlock compile_block(Assembler& code, const Plan& plan, Translation& translation, const Tlb& tlb,
                            bool guards_slots, std::optional<uint32_t> piece, std::vector<ExitPoint>& exits) {
  return BlockCompiler(code, plan, translation, tlb, exits).compile(guards_slots, piece);
}

} // namespace clew::jit
