#include "lift/vex/converter.h"

#include "lift/vex/operations.h"

#include <boost/container/static_vector.hpp>

namespace clew::lift {
namespace {

using ir::Expr;
using ir::Jump;
using Trouble = Guest::Trouble;

/// Each bit of `mask` as a whole byte.
uint64_t spread_to_bytes(uint8_t mask) {
  uint64_t bytes = 0;
  for (unsigned i = 0; i < 8; ++i) bytes |= uint64_t{(mask >> i & 1U) * 0xff} << 8 * i;
  return bytes;
}

unsigned offset_of_part(const Arch& arch, unsigned width, unsigned part) {
  return 8 * (arch.big_endian ? (width - 1) / 64 - part : part);
}

Jump jump_of(const Arch& arch, IRJumpKind kind) {
  switch (kind) {
  case Ijk_Boring:
  case Ijk_Yield:
  case Ijk_ClientReq:
  case Ijk_InvalICache:
  case Ijk_FlushDCache:
  case Ijk_EmWarn: return Jump::Plain;
  case Ijk_Sys_syscall: return Jump::SystemCall;
  case Ijk_SigTRAP: return Jump::Breakpoint;
  case Ijk_SigFPE: return Jump::Divide;
  // Elsewhere VEX says this of whatever the CPU that it imagines lacks.
  case Ijk_SigILL: return arch.id <= ArchId::X86 ? Jump::Illegal : Jump::Unsupported;
  case Ijk_Call: return Jump::Call;
  case Ijk_Ret: return Jump::Return;

  case Ijk_SigBUS:
  case Ijk_SigSEGV:
  case Ijk_MapFail:
  case Ijk_Privileged: return Jump::Protection;
  default: return Jump::Unsupported;
  }
}

} // namespace

/// Moves on to the instruction's mark, if the current VEX block has it.
bool Converter::seek(uint64_t address) {
  for (; block_ && next_ < block_->stmts_used; ++next_) {
    const IRStmt& found = *block_->stmts[next_];
    if (found.tag == Ist_IMark && found.Ist.IMark.addr + found.Ist.IMark.delta == address) return true;
  }
  return false;
}

size_t Converter::convert(uint64_t address, const uint8_t* code, size_t size) {
  // An instruction that makes VEX fail an assertion spoils the whole block.
  for (const unsigned most_instructions : {99, 1}) {
    if (seek(address)) break;
    block_ = vex_block(guest_.arch, address, code, size, most_instructions);
    next_ = 0;
  }
  if (!seek(address)) return 0;
  temporaries_.resize(std::max<size_t>(temporaries_.size(), block_->tyenv->types_used));

  length_ = block_->stmts[next_++]->Ist.IMark.len;
  address_ = address;
  program_counter_ = guest_.word(address);
  loaded_from_ = {};
  branches_ = false;
  for (; next_ < block_->stmts_used && block_->stmts[next_]->tag != Ist_IMark; ++next_)
    if (guest_.trouble == Trouble::None) statement(*block_->stmts[next_]);
  return next_ == block_->stmts_used && block_->jumpkind == Ijk_NoDecode ? 0 : length_;
}

void Converter::finish_instruction() {
  if (guest_.trouble != Trouble::None) return;
  const bool is_last = next_ == block_->stmts_used;
  const Expr following = guest_.word(address_ + length_);
  const Expr target = is_last ? atom(block_->next).scalar() : following;
  const Jump jump = is_last ? jump_of(guest_.arch, block_->jumpkind) : Jump::Plain;
  if (jump >= Jump::Breakpoint)
    guest_.trap(jump);
  else if (branches_ || jump != Jump::Plain || target.known() != following.known())
    builder_.exit(target, jump);
}

/// Whether all that is left of the instruction is a plain jump to a constant.
bool Converter::only_falls_through() const {
  // VEX sets the pc, and reads it back as the block's target.
  for (int place = next_ + 1; place < block_->stmts_used; ++place) {
    const IRStmt& later = *block_->stmts[place];
    if (later.tag == Ist_IMark) return true;
    const bool sets_constant_pc = later.tag == Ist_Put && later.Ist.Put.offset == block_->offsIP &&
                                  later.Ist.Put.data->tag == Iex_Const;
    if (!sets_constant_pc && (later.tag != Ist_WrTmp || later.Ist.WrTmp.data->tag != Iex_Get)) return false;
  }
  return block_->jumpkind == Ijk_Boring;
}

void Converter::side_exit(const IRStmt& statement) {
  const auto& exit = statement.Ist.Exit;
  const Expr condition = atom(exit.guard).scalar(), target = constant(*exit.dst).scalar();
  // VEX warns of modes that it does not model, and guesses at division traps.
  if (exit.jk == Ijk_EmWarn || exit.jk == Ijk_SigFPE_IntDiv || condition.known() == 0) return;
  const Jump jump = jump_of(guest_.arch, exit.jk);
  if (jump >= Jump::Breakpoint)
    guest_.trap_if(condition, jump);
  else if (jump == Jump::Plain && only_falls_through())
    builder_.exit_if(condition, target, jump);
  else
    builder_.exit_early(condition, target, jump);
  branches_ = branches_ || jump <= Jump::Breakpoint;
}

/// No other thread runs without taking the reservation away.
void Converter::load_or_store_linked(const IRStmt& statement) {
  const auto& linked = statement.Ist.LLSC;
  const Slot reservation = *guest_.arch.reservation;
  const Expr address = atom(linked.addr).scalar();
  if (!linked.storedata) {
    temporaries_[linked.result] = load(address, vex_width(block_->tyenv->types[linked.result]));
    return builder_.put(reservation, 1);
  }
  const uint64_t succeeds = guest_.assumed(builder_.assume(reservation));
  if (succeeds != 0) store(address, atom(linked.storedata));
  temporaries_[linked.result] = builder_.constant(succeeds, 1);
  builder_.put(reservation, 0);
}

void Converter::statement(const IRStmt& statement) {
  const auto& as = statement.Ist;
  switch (statement.tag) {
  case Ist_NoOp:
  case Ist_AbiHint:
  case Ist_MBE: return;
  case Ist_WrTmp:
    if (const unsigned width = vex_width(block_->tyenv->types[as.WrTmp.tmp])) {
      temporaries_[as.WrTmp.tmp] = expression(*as.WrTmp.data, width);
      return;
    }
    break;
  case Ist_Put: {
    const Wide value = atom(as.Put.data);
    if (as.Put.offset == block_->offsIP)
      program_counter_ = value.scalar();
    else
      guest_.put(as.Put.offset, value);
    return;
  }
  case Ist_PutI:
    return guest_.put_element(as.PutI.details->descr->base, atom(as.PutI.details->data).scalar());
  case Ist_Store: return store(atom(as.Store.addr).scalar(), atom(as.Store.data));
  case Ist_LoadG: return guarded_load(*as.LoadG.details);
  case Ist_StoreG: return guarded_store(*as.StoreG.details);
  case Ist_CAS: return compare_and_swap(*as.CAS.details);
  case Ist_LLSC: return load_or_store_linked(statement);
  case Ist_Exit: return side_exit(statement);
  default: break;
  }
  guest_.give_up(Trouble::Unsupported);
}

void Converter::compare_and_swap(const IRCAS& swap) {
  const Expr address = atom(swap.addr).scalar();
  Wide expected = atom(swap.expdLo), fresh = atom(swap.dataLo);
  const unsigned half = expected.width();
  if (swap.expdHi) {
    expected.append(atom(swap.expdHi));
    fresh.append(atom(swap.dataHi));
  }
  // A locked instruction has just loaded what it expects, and no other thread runs in between.
  const bool is_loaded =
      loaded_from_.builder && loaded_from_.ref == address.ref && loaded_.width == expected.width();
  const Wide old = is_loaded ? loaded_ : load(address, expected.width());
  Expr matches = eq(old.part(0), expected.part(0));
  if (old.part_count() > 1) matches = matches & eq(old.part(1), expected.part(1));
  store(address,
        Wide::of(old.part_count(), [&](unsigned i) { return ite(matches, fresh.part(i), old.part(i)); }));
  temporaries_[swap.oldLo] = old.field(0, half);
  if (swap.expdHi) temporaries_[swap.oldHi] = old.field(half, half);
}

/// On ARM the guard is that of the whole instruction, which is then skipped.
Expr Converter::guard_of_access(const IRExpr* guard) {
  const Expr holds = atom(guard).scalar();
  if (guest_.arch.id != ArchId::Arm || holds.known()) return builder_.decided(holds);
  builder_.exit_early(~holds, guest_.word(address_ + length_), Jump::Plain);
  branches_ = true;
  return holds.like(1);
}

/// An access that is switched off goes to the top of the stack instead, where it cannot fault.
Expr Converter::address_if(Expr guard, Expr address) {
  return ite(guard, address, builder_.get(guest_.arch.stack_pointer));
}

void Converter::guarded_load(const IRLoadG& guarded) {
  IRType result_type = Ity_INVALID, loaded_type = Ity_INVALID;
  typeOfIRLoadGOp(guarded.cvt, &result_type, &loaded_type);
  const Expr guard = guard_of_access(guarded.guard);
  const Wide loaded = load(address_if(guard, atom(guarded.addr).scalar()), vex_width(loaded_type));
  const Wide otherwise = atom(guarded.alt);
  const bool is_signed = guarded.cvt == ILGop_8Sto32 || guarded.cvt == ILGop_16Sto32;
  temporaries_[guarded.dst] = Wide::of(loaded.part_count(), [&](unsigned i) {
    const Expr part = loaded.part(i), other = otherwise.part(i);
    return ite(guard, is_signed ? part.sign_extend(other.width) : part.zero_extend(other.width), other);
  });
}

void Converter::guarded_store(const IRStoreG& guarded) {
  const Expr guard = guard_of_access(guarded.guard), address = address_if(guard, atom(guarded.addr).scalar());
  const Wide fresh = atom(guarded.data);
  // A device notices a load.
  if (guard.known() == 1) return store(address, fresh);
  const Wide old = load(address, fresh.width());
  store(address,
        Wide::of(old.part_count(), [&](unsigned i) { return ite(guard, fresh.part(i), old.part(i)); }));
}

Wide Converter::load(Expr address, unsigned width) {
  if (width > 64)
    return Wide::of(width / 64, [&](unsigned i) {
      return guest_.load(address + offset_of_part(guest_.arch, width, i), 64);
    });
  loaded_from_ = address;
  return loaded_ = guest_.load(address, width);
}

void Converter::store(Expr address, const Wide& value) {
  for (unsigned i = 0; i < value.part_count(); ++i)
    guest_.store(address + offset_of_part(guest_.arch, value.width(), i), value.part(i));
}

Wide Converter::atom(const IRExpr* atom) {
  return atom->tag == Iex_RdTmp ? temporaries_[atom->Iex.RdTmp.tmp] : constant(*atom->Iex.Const.con);
}

Wide Converter::constant(const IRConst& constant) {
  const auto& as = constant.Ico;
  const auto bytes_by_mask = [&](unsigned parts, uint32_t mask) {
    return Wide::of(parts, [&](unsigned i) { return builder_.constant(spread_to_bytes(mask >> 8 * i), 64); });
  };
  switch (constant.tag) {
  case Ico_U1: return builder_.constant(as.U1, 1);
  case Ico_U8: return builder_.constant(as.U8, 8);
  case Ico_U16: return builder_.constant(as.U16, 16);
  case Ico_U32:
  case Ico_F32:
  case Ico_F32i: return builder_.constant(as.U32, 32);
  case Ico_U64:
  case Ico_F64:
  case Ico_F64i: return builder_.constant(as.U64, 64);
  case Ico_U128:
  case Ico_V128: return bytes_by_mask(2, as.V128);
  case Ico_V256: return bytes_by_mask(4, as.V256);
  default: return guest_.give_up(Trouble::Unsupported);
  }
}

Wide Converter::operate(IROp op, std::initializer_list<const IRExpr*> atoms, unsigned width) {
  boost::container::static_vector<Wide, 4> operands;
  for (const IRExpr* operand : atoms) operands.push_back(atom(operand));
  return lower_operation(guest_, op, {operands.data(), operands.size()}, width);
}

Wide Converter::expression(const IRExpr& expression, unsigned width) {
  const auto& as = expression.Iex;
  switch (expression.tag) {
  case Iex_RdTmp:
  case Iex_Const: return atom(&expression);
  case Iex_Get:
    if (as.Get.offset == block_->offsIP) return program_counter_;
    return guest_.get(as.Get.offset, width);
  case Iex_Load: return load(atom(as.Load.addr).scalar(), width);
  case Iex_Unop: return operate(as.Unop.op, {as.Unop.arg}, width);
  case Iex_Binop: return operate(as.Binop.op, {as.Binop.arg1, as.Binop.arg2}, width);
  case Iex_Triop: {
    const IRTriop& details = *as.Triop.details;
    return operate(details.op, {details.arg1, details.arg2, details.arg3}, width);
  }
  case Iex_Qop: {
    const IRQop& details = *as.Qop.details;
    return operate(details.op, {details.arg1, details.arg2, details.arg3, details.arg4}, width);
  }
  case Iex_ITE: {
    const Expr condition = atom(as.ITE.cond).scalar();
    const Wide then = atom(as.ITE.iftrue), otherwise = atom(as.ITE.iffalse);
    return Wide::of(then.part_count(),
                    [&](unsigned i) { return ite(condition, then.part(i), otherwise.part(i)); });
  }
  case Iex_CCall: {
    boost::container::static_vector<Expr, 8> arguments;
    for (IRExpr** argument = as.CCall.args; *argument; ++argument)
      arguments.push_back(atom(*argument).scalar());
    const std::string_view name = as.CCall.cee->name;
    return guest_.call(name.substr(name.find('_') + 1), {arguments.data(), arguments.size()})
        .zero_extend(width);
  }
  default: guest_.give_up(Trouble::Unsupported); return zeros(builder_, width);
  }
}

} // namespace clew::lift
