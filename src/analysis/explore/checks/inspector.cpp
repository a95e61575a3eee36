#include "analysis/explore/checks/inspector.h"

#include "analysis/explore/checks/uninitialized.h"
#include "cpu/code_cache.h"
#include "os/input/stream.h"

#include <fmt/core.h>

namespace clew {
namespace {

using Owner = CodeMap::Owner;

/// How far past its variable an access is still taken for the next of a walk.
constexpr uint64_t longest_step = 64;
constexpr uint64_t largest_frame = 1 << 20;

uint64_t magnitude(uint64_t number, unsigned width) { return std::min(number, -number & low_mask(width)); }

} // namespace

uint64_t edge_source(const State& state, const ir::Block& block, Arrival arrival) {
  // A state that a jump has forked off begins at its target.
  const bool is_forked = arrival.from == 0 && state.instructions - state.last_fork.instructions <= 1 &&
                         state.last_fork.address != block.address;
  return is_forked ? state.last_fork.address : arrival.from;
}

BlockPlan& Inspector::plan_of(const ir::Block& block) {
  BlockPlan*& recent = recent_[(block.address ^ block.address >> 10) % recent_.size()];
  if (!recent || &recent->block != &block)
    recent = &plans_.try_emplace(&block, block, machine_.arch(), code_, checks_).first->second;
  return *recent;
}

bool Inspector::may_compile(const ir::Block& block) {
  const BlockPlan& plan = plan_of(block);
  if (plan.owner != Owner::Program || !plan.is_simple) return plan.is_simple;
  if (!tracker_->may_miss_blocks()) return false;
  const CallStack& stack = call_stack(machine_);
  return std::ranges::none_of(stack.cursors, [&](const Cursor& cursor) {
    return cursor.depth == stack.calls.size() && cursor.cell.kind != PointerCell::Kind::None;
  });
}

void Inspector::forget_replaced_pointers() {
  const CallStack& stack = call_stack(machine_);
  for (size_t i = stack.cursors.size(), depth = stack.calls.size();
       i-- > 0 && call_stack(machine_).cursors[i].depth == depth;)
    if (running_->replaces(call_stack(machine_).cursors[i].cell))
      edit_call_stack(machine_).cursors[i].cell = {};
}

/// Code that runs after a fault is its handler. Go's runtime makes a panic of it.
void Inspector::check_handled_fault() {
  const LastFault* fault = machine_.state().thread().components.find<LastFault>();
  if (fault && fault->address < null_pages && code_.has_plain_stacks())
    report_finding(
        machine_, {.kind = BugKind::NullDereference,
                   .what = fmt::format("an access to {:#x} faults, and a handler takes over", fault->address),
                   .trace = trace_at(machine_, fault->pc)});
}

const uint8_t* Inspector::on_block(const ir::Block& block, Arrival arrival) {
  running_ = &plan_of(block);
  host_writes_.clear();
  const State& state = machine_.state();
  if (state.process().is_foreign) return nullptr;
  if (running_->owner == Owner::Program) {
    check_handled_fault();
    if (arrival.jump == ir::Jump::Call || arrival.jump == ir::Jump::Return) running_->is_simple = false;
    drop_finished_calls(machine_);
    // A function gives up its frame before a tail call.
    if (const std::vector<CallRecord>& calls = call_stack(machine_).calls;
        !calls.empty() && calls.back().slot < stack_pointer(machine_))
      forget_saved_link(machine_);
    forget_replaced_pointers();
    tracker_->on_block(block, edge_source(state, block, arrival));
  }
  return running_->marks.empty() ? nullptr : running_->marks.data();
}

Inspector::Pointer Inspector::pointer_of(const Step& step, const Interpreter& operands) const {
  const unsigned width = machine_.arch().word_bits;
  Pointer pointer;
  for (const BlockPlan::Addend& addend : step.addends)
    if (const Value value = operands.value(addend.ref);
        value.is_concrete() &&
        magnitude(value.number(), width) >
            std::max(magnitude(pointer.number, width), magnitude(step.constant & low_mask(width), width)))
      pointer = {value.number(), addend.cell};
  return pointer;
}

/// Whether one of the block's instructions so far names that address. Where addresses are fixed, a compiler
/// may itself have folded something into it.
bool Inspector::is_spelled_out(uint64_t address) const {
  if (!code_.own_modules()[0].image->layout().position_independent) return false;
  CodeCache code(machine_.setup().translator, nullptr);
  return std::ranges::any_of(running_->block.code, [&](const ir::Instruction& mark) {
    const uint64_t pc = running_->block.address + mark.detail;
    const ir::Block* alone = mark.code == ir::Code::Mark && pc <= machine_.pc()
                                 ? code.lift(machine_.memory(), pc, machine_.registers().words(), 1)
                                 : nullptr;
    return alone && std::ranges::any_of(alone->code, [&](const ir::Instruction& at) {
             return at.code == ir::Code::Constant && at.number() == address;
           });
  });
}

/// Unoptimised code adds an index to the very pointer that the source names.
std::optional<MemoryObject> Inspector::indexed_variable(const MemoryUse& use, const Step& step,
                                                        Pointer pointer) const {
  if (!running_->frame || running_->frame->is_optimised) return std::nullopt;
  const unsigned width = use.address.width();
  const bool is_loaded = pointer.cell.kind == PointerCell::Kind::Memory;
  const Value holder = is_loaded ? machine_.registers().get(pointer.cell.slot) : Value();
  const bool is_local_pointer =
      holder.is_concrete() && holder.number() - stack_pointer(machine_) < largest_frame;
  const uint64_t base = (pointer.number + (is_local_pointer ? 0 : step.constant)) & low_mask(width);
  const std::optional<MemoryObject> object = bounds_.object_at(base);
  if (!object || !object->is_variable()) return std::nullopt;

  const auto is_array = [&](const MemoryObject& one) { return one.size.number() > use.size.number(); };
  const bool starts_array = base == object->start && is_array(*object);
  const bool is_named =
      !is_loaded && step.addends.size() == 1U + (pointer.number != 0) && step.constants <= 1 && starts_array;
  // A pointer that was passed in may be the end of what lies before.
  if (!is_local_pointer && !is_named) return std::nullopt;
  if (use.address.is_symbolic() && is_possible(machine_, ult(use.address - object->start, object->size)))
    return object;

  const uint64_t address = machine_.state().path.model().evaluate(use.address);
  const int64_t offset = to_signed(address - base, width);
  const bool is_global = object->kind == MemoryObject::Kind::Global;
  if (offset < 0 &&
      (is_local_pointer || step.constants == 0 || -offset > static_cast<int64_t>(longest_step) ||
       (is_global && machine_.memory().accessible(base, 1, Write) == 0)))
    return std::nullopt;
  const std::optional<MemoryObject> reached = bounds_.object_at(address);
  if (!reached || !reached->is_variable() || reached->start == object->start || !is_array(*reached))
    return object;
  // The start of any variable may be the end of an array. A pointer may lie before its array, to count from
  // 1. And the lifter folds what the index of a global has subtracted from it into the base.
  const bool is_folded = is_named && is_global && step.constants != 0 &&
                         (!is_spelled_out(base) || is_spelled_out(reached->start));
  return offset < 0 || !starts_array || is_folded ? std::nullopt : object;
}

void Inspector::check_variable_access(const MemoryUse& use, const Step& step, const Interpreter& operands) {
  const uint64_t address = use.address.number(), size = use.size.number(), pc = machine_.pc();
  const Pointer found = pointer_of(step, operands);
  const uint64_t pointer = found.number;
  PointerCell cell = found.cell;
  // The frame pointer and the stack pointer lead to any place in a frame.
  const auto is_own = [&](Slot slot) {
    return cell == PointerCell{PointerCell::Kind::Register, slot} ||
           (cell.kind != PointerCell::Kind::Memory && machine_.registers().get(slot).is(pointer));
  };
  const bool is_carried =
      running_->frame_pointer && !is_own(machine_.arch().stack_pointer) && !is_own(*running_->frame_pointer);
  if (running_->replaces(cell)) cell = {};

  const CallStack& stack = call_stack(machine_);
  const auto depth = static_cast<uint32_t>(stack.calls.size());
  const auto last = std::find_if(stack.cursors.rbegin(), stack.cursors.rend(), [&](const Cursor& one) {
    return one.depth != depth || (one.instruction == pc && one.ordinal == step.ordinal);
  });
  const bool has_cursor = last != stack.cursors.rend() && last->depth == depth;
  const bool goes_on =
      has_cursor && (last->base == pointer || (last->cell == cell && cell.kind != PointerCell::Kind::None));
  if (goes_on && address >= last->start && address + size <= last->end) return;
  std::optional<MemoryObject> meant = bounds_.claimed_object(address);
  if (!meant && goes_on && address + longest_step >= last->start && address < last->end + longest_step)
    meant = bounds_.object_at(last->start);
  if (!meant) meant = indexed_variable(use, step, {pointer, cell});
  if (!meant && is_carried) meant = bounds_.overrun_local(address);
  if (meant) bounds_.check_inside(use, *meant);
  if (machine_.state().ending) return;

  const std::optional<MemoryObject> object = bounds_.object_at(address);
  const bool is_array =
      object && object->is_variable() && object->size.number() >= 2 * size && address + size <= object->end();
  const bool may_move = cell.kind != PointerCell::Kind::None || step.addends.size() > (pointer != 0);
  if (!has_cursor && !(is_array && may_move)) return;
  const ptrdiff_t index = stack.cursors.rend() - last - 1;
  std::vector<Cursor>& cursors = edit_call_stack(machine_).cursors;
  if (has_cursor) cursors.erase(cursors.begin() + index);
  if (is_array && may_move)
    cursors.push_back({pc, pointer, object->start, object->end(), depth, cell, step.ordinal});
}

void Inspector::check_own_access(const MemoryUse& use, const Step& step, const Interpreter& operands) {
  if (use.address.is_symbolic() && checks_.uninitialized)
    check_initialized(machine_, use.address, "an address");
  if (machine_.state().ending) return;
  if (use.address.is_symbolic()) {
    const std::optional<MemoryObject> named = indexed_variable(use, step, pointer_of(step, operands));
    return named ? bounds_.check_inside(use, *named) : bounds_.check(use);
  }
  if (heap_blocks(machine_).at(use.address.number())) return bounds_.check(use);
  check_variable_access(use, step, operands);
}

/// Once a library runs again, the function that it has called is over, though its return may not have been
/// seen.
void Inspector::drop_finished_callback() {
  if (const std::vector<CallRecord>& calls = call_stack(machine_).calls;
      !calls.empty() && !code_.is_program(calls.back().caller))
    drop_last_call(machine_);
  // A stub or a tail call has led there, and what it saved is gone.
  forget_saved_link(machine_);
}

void Inspector::check_library_write(const MemoryUse& use) {
  if (!code_.is_program(machine_.pc())) drop_finished_callback();
  if (use.address.is_symbolic() || heap_blocks(machine_).at(use.address.number())) return bounds_.check(use);
  if (!call_stack(machine_).receivers.empty()) bounds_.check_receivers(use);
}

void Inspector::on_marked(unsigned place, const Interpreter& operands) {
  const ir::Instruction& at = running_->block.code[place];
  const Step& step = running_->step_at(place);
  switch (step.kind) {
  case Step::Kind::Access: {
    const MemoryUse use{machine_.simplify(operands.value(at.a)), machine_.word(at.width / 8),
                        at.code == ir::Code::Store ? Write : Read, "",
                        at.code == ir::Code::Load && at.width >= 32 ? running_->word_slack : 0};
    const bool is_program = running_->owner == Owner::Program;
    is_program ? check_own_access(use, step, operands) : check_library_write(use);
    if (use.access == Read || use.address.is_symbolic() || machine_.state().ending) return;
    // Unwinding an exception puts the handler's address in place of a return address.
    const Value stored = at.width == machine_.arch().word_bits ? operands.value(at.b) : Value();
    if (use.address.number() >= stack_pointer(machine_) &&
        (stored.is_symbolic() ||
         machine_.memory().accessible(machine_.in_byte_order(stored).number(), 1, Execute) == 0))
      bounds_.check_stack_write(use.address.number(), use.size.number(), is_program);
    return;
  }
  case Step::Kind::SaveLink: {
    const std::vector<CallRecord>& calls = call_stack(machine_).calls;
    const Value address = operands.value(at.a);
    if (!calls.empty() && calls.back().slot == 0 && address.is_concrete() &&
        machine_.in_byte_order(operands.value(at.b)).is(calls.back().return_address))
      edit_call_stack(machine_).calls.back().slot = address.number();
    return;
  }
  case Step::Kind::Division:
    return suspect(machine_, eq(operands.value(step.operand), 0), [] {
      return Finding{BugKind::DivisionByZero, "a divisor is 0"};
    });
  case Step::Kind::FloatDivision:
    // The operand of an x87 division has no sign in it.
    return suspect(machine_, eq(operands.value(step.operand) << (at.code == ir::Code::FloatDiv), 0), [] {
      return Finding{BugKind::DivisionByZero, "a floating-point divisor is 0"};
    });
  case Step::Kind::Branch: return check_initialized(machine_, operands.value(step.operand), "a branch");
  }
}

/// The input controls a jump if it can send it to a place that no table of the program would hold.
void Inspector::check_jump(const Departure& departure) {
  const uint64_t marker = 0x41414140;
  const bool is_claimed =
      claim_ && claim_->pc == departure.instruction && departure.target.is(claim_->address);
  const Value is_astray = eq(departure.target, marker);
  if (!is_claimed && (departure.target.is_concrete() || !is_possible(machine_, is_astray))) return;
  machine_.require(is_astray);
  report_finding(machine_, {.kind = BugKind::ControlledJump,
                            .what = fmt::format("the input controls where a {} goes, and sends it to {:#x}",
                                                departure.jump == ir::Jump::Return ? "return"
                                                : departure.jump == ir::Jump::Call ? "call"
                                                                                   : "jump",
                                                marker),
                            .trace = trace_at(machine_, departure.instruction),
                            .claim = Claim{departure.instruction, marker}});
}

void Inspector::enter_function(const Departure& call) {
  const bool is_to_program = call.target.is_concrete() && code_.is_program(call.target.number());
  if (!code_.is_program(call.instruction)) {
    if (!is_to_program) return;
    drop_finished_callback();
  }
  push_call(machine_, call.instruction);
  const std::vector<CallRecord>& calls = call_stack(machine_).calls;
  if (calls.empty()) return;
  // Such a call only fetches the pc.
  if (call.target.is(calls.back().return_address) && calls.back().caller == call.instruction)
    return drop_last_call(machine_);
  if (const FrameLayout* frame = checks_.uninitialized && is_to_program
                                     ? code_.frame_at(machine_.arch().code_address(call.target.number()))
                                     : nullptr)
    for (const FrameVariable& variable : frame->variables)
      if (const uint64_t start = frame_address(machine_.arch(), calls.back()) + variable.offset;
          start + variable.size <= calls.back().stack_pointer)
        make_uninitialized(machine_, start, variable.size);
}

void Inspector::on_departure(const Departure& departure) {
  if (machine_.state().ending || machine_.state().process().is_foreign) return;
  last_jump_ = departure.instruction;
  if (departure.target.is_symbolic() || claim_) check_jump(departure);
  // MSVC's helpers for alloca and `__try` return with the stack lower than they found it.
  if (const std::vector<CallRecord>& calls = call_stack(machine_).calls;
      departure.jump == ir::Jump::Return && !calls.empty() && calls.back().slot != 0 &&
      departure.target.is(calls.back().return_address) &&
      stack_pointer(machine_) < calls.back().stack_pointer)
    drop_last_call(machine_);
  if (departure.jump == ir::Jump::Call && !machine_.state().ending) enter_function(departure);
}

void Inspector::on_host_write(Value address, Value size) {
  if (!machine_.state().process().is_foreign) host_writes_.push_back({address, size, Write});
}

void Inspector::after_host() {
  if (host_writes_.empty()) return;
  for (MemoryUse& use : std::exchange(host_writes_, {})) {
    if (machine_.state().ending) return;
    // A summary has already returned, so the pc is in its caller, whose frame is not the innermost yet.
    const uint64_t pc = machine_.pc();
    const std::vector<CallRecord>& calls = call_stack(machine_).calls;
    if (code_.is_program(pc) && !calls.empty() && calls.back().return_address == pc) machine_.jump(0);
    use.address = machine_.simplify(use.address);
    check_library_write(use);
    if (use.address.is_concrete() && !use.size.is(0))
      if (const std::optional<MemoryObject> object = bounds_.object_at(use.address.number());
          object && object->kind == MemoryObject::Kind::Frame)
        bounds_.check_inside(use, *object);
    if (!machine_.state().ending) machine_.jump(pc);
  }
}

void Inspector::on_fault(MemoryFault fault) {
  host_writes_.clear();
  machine_.state().thread().components.edit<LastFault>() = {
      fault.address, fault.access, fault.access == Execute ? last_jump_ : machine_.pc()};
}

} // namespace clew
