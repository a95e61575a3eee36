#include "analysis/explore/checks/bounds.h"

#include "base/text.h"
#include "loader/source_names.h"
#include "os/input/stream.h"
#include "term/rule.h"

#include <fmt/core.h>

namespace clew {
namespace {

using Kind = MemoryObject::Kind;

/// An address, taken apart.
struct Sum {
  explicit Sum(Value address) { add(Part(address), false, 8); }

  void add(Part part, bool is_negated, unsigned depth) {
    if (part.is_concrete()) {
      constant = (constant + (is_negated ? -part.number() : part.number())) & low_mask(part.width());
      return;
    }
    // The rewriter joins a base and an offset that have no bit in common.
    const bool joins = part.is(Op::Or) && (part[0].live_bits() & part[1].live_bits()) == 0;
    if (part.is(Op::Concat) && part[0].is_concrete()) {
      add(Part(Value(part[0].number() << part[1].width(), part.width())), is_negated, 0);
      add(Part(resize(part[1], part.width())), is_negated, 0);
    } else if (depth != 0 && (part.is(Op::Add) || part.is(Op::Sub) || joins)) {
      add(part[0], is_negated, depth - 1);
      add(part[1], is_negated != part.is(Op::Sub), depth - 1);
    } else {
      constexpr uint64_t far = 1 << 16;
      const Value addend = is_negated ? -part : Value(part);
      if ((part.is(Op::Ite) || part.is_lookup()) && part.facts().min >= far) pointers.push_back(addend);
      addends.push_back(addend);
    }
  }

  uint64_t constant = 0;
  std::vector<Value> addends;
  std::vector<Value> pointers; ///< the addends that choose among what may be pointers
};

std::string name_of(const MemoryObject& object) {
  switch (object.kind) {
  case Kind::Heap: return object.block->freed ? "a freed heap block" : "a heap block";
  case Kind::Global: return "the global " + escaped(source_name(object.name));
  case Kind::Local: return "the local variable " + escaped(object.name);
  default: return "the stack between two return addresses";
  }
}

} // namespace

uint64_t frame_address(const Arch& arch, const CallRecord& call) {
  return call.stack_pointer + (!arch.calls.link           ? arch.word_bytes()
                               : arch.id == ArchId::S390x ? arch.calls.first_stack_argument
                                                          : 0);
}

std::optional<MemoryObject> BoundsCheck::on_stack(uint64_t address) const {
  const std::vector<CallRecord>& calls = call_stack(machine_).calls;
  const Arch& arch = machine_.arch();
  constexpr uint64_t largest_stack = 8 << 20;
  uint64_t floor = stack_pointer(machine_) - arch.calls.red_zone, pc = machine_.pc();
  if (calls.empty() || address - floor > largest_stack || address >= calls[0].stack_pointer)
    return std::nullopt;
  std::optional<MemoryObject> frame;
  for (auto call = calls.rbegin(); call != calls.rend(); pc = call++->caller) {
    const uint64_t origin = frame_address(arch, *call);
    if (const FrameLayout* layout = address < origin ? code_.frame_at(pc) : nullptr) {
      const uint64_t in_file = pc - std::ranges::find_if(code_.own_modules(), [&](const Module& one) {
                                      return one.holds(pc);
                                    })->bias;
      for (const FrameVariable& variable : layout->variables)
        if (address - (origin + variable.offset) < variable.size &&
            std::ranges::any_of(variable.scope, [&](const auto& code) {
              return in_file >= code.first && in_file < code.second;
            }))
          return MemoryObject{Kind::Local, origin + variable.offset, machine_.word(variable.size),
                              variable.name};
    }
    if (!frame && call->slot > address && address >= floor)
      frame = {Kind::Frame, floor, machine_.word(call->slot - floor)};
    if (call->slot != 0) floor = call->slot + arch.word_bytes();
    if (address < origin && (frame || address < floor)) break;
  }
  return frame;
}

std::optional<MemoryObject> BoundsCheck::overrun_local(uint64_t address) const {
  constexpr uint64_t furthest = 64;
  const std::vector<CallRecord>& calls = call_stack(machine_).calls;
  uint64_t pc = machine_.pc();
  auto call = calls.rbegin();
  if (address < stack_pointer(machine_) - machine_.arch().calls.red_zone) return std::nullopt;
  while (call != calls.rend() && call->stack_pointer <= address) pc = call++->caller;
  const FrameLayout* frame = call != calls.rend() ? code_.frame_at(pc) : nullptr;
  if (!frame || frame->is_optimised) return std::nullopt;
  const uint64_t origin = frame_address(machine_.arch(), *call);
  const auto offset = static_cast<int64_t>(address - origin);
  const std::optional<int64_t> source = code_.exposed_before(*frame, offset);
  const std::optional<MemoryObject> object = source ? on_stack(origin + *source) : std::nullopt;
  if (!object || object->kind != Kind::Local || address - object->end() >= furthest) return std::nullopt;
  // A pointer may also have come backwards, from the end of the variable that the address is in.
  for (const FrameVariable& variable : frame->variables)
    if (static_cast<uint64_t>(offset - variable.offset) < variable.size &&
        code_.exposed_before(*frame, variable.offset + variable.size) != source)
      return std::nullopt;
  return object;
}

std::optional<MemoryObject> BoundsCheck::object_at(uint64_t address) const {
  if (const HeapBlock* block = heap_blocks(machine_).at(address))
    return MemoryObject{Kind::Heap, block->start, block->size, "", block};
  if (const CodeMap::Global* global = code_.global_at(address))
    return MemoryObject{Kind::Global, global->start, machine_.word(global->end - global->start),
                        global->name};
  return code_.has_plain_stacks() ? on_stack(address) : std::nullopt;
}

std::optional<MemoryObject> BoundsCheck::claimed_object(uint64_t address) const {
  if (!claim_ || claim_->pc != machine_.pc()) return std::nullopt;
  const uint64_t origin = claim_->is_on_stack ? stack_pointer(machine_) : 0;
  return machine_.word(origin + claim_->address).is(address)
             ? object_at(machine_.word(origin + claim_->object).number())
             : std::nullopt;
}

/// An optimiser folds constants into a base, which may then lie in another object. But whatever the input
/// adds to a base, one access is meant for one object: so any that it can stay in will do.
std::optional<MemoryObject> BoundsCheck::object_for(Value address, uint64_t base) const {
  if (machine_.memory().accessible(base, 1, Read) == 0) return std::nullopt;
  const Stride reach = machine_.solver().bounds(machine_.state().path, address);
  std::optional<MemoryObject> frame;
  for (const uint64_t guess : {base, machine_.state().path.model().evaluate(address), reach.first}) {
    const std::optional<MemoryObject> object = object_at(guess);
    if (!object || !is_possible(machine_, ult(address - object->start, object->size))) continue;
    if (object->kind != Kind::Frame) return object;
    if (!frame) frame = object;
  }
  return frame;
}

/// A choice between two objects can be compiled to a sum with a mask.
bool BoundsCheck::chooses_object(uint64_t base, Value addend) const {
  const auto two = machine_.solver().candidates(machine_.state().path, addend, 2);
  if (!two || two->size() != 2) return false;
  const uint64_t low = machine_.word(base + two->front()).number(),
                 high = machine_.word(base + two->back()).number();
  const std::optional<MemoryObject> first = object_at(low), second = object_at(high);
  return first && second && first->start != second->start && low - first->start == high - second->start;
}

/// Each variable that `choice` can put the base in is checked for the inputs that choose it.
void BoundsCheck::check_choices(const MemoryUse& use, uint64_t base, Value choice) const {
  constexpr size_t most_choices = 16;
  const auto choices = machine_.solver().candidates(machine_.state().path, choice, most_choices);
  for (const uint64_t chosen : choices.value_or(std::vector<uint64_t>())) {
    const std::optional<MemoryObject> object = object_at(machine_.word(base + chosen).number());
    if (!object || !object->is_variable() || machine_.state().ending) continue;
    const Value is_chosen = eq(choice, chosen), is_bad = is_chosen & is_outside(use, *object);
    if (!is_bad.is(0) && is_possible(machine_, is_chosen & ult(use.address - object->start, object->size)))
      suspect(machine_, is_bad, [&] { return finding_for(use, *object); });
  }
}

Value BoundsCheck::is_outside(const MemoryUse& use, const MemoryObject& object) const {
  const Value offset = use.address - object.start, is_done = ne(use.size, 0);
  if (object.block && object.block->freed) return is_done;
  const Value room = object.size + use.slack;
  if (use.size.is_concrete() && room.is_concrete())
    return use.size.number() > room.number() ? is_done : is_done & ~ule(offset, room - use.size);
  return is_done & ~(ule(offset, room) & ule(use.size, room - offset));
}

Finding BoundsCheck::finding_for(const MemoryUse& use, const MemoryObject& object) const {
  const std::string action = use.access == Write ? "write" : "read";
  Finding finding{BugKind::OutOfBounds,
                  use.function.empty() ? "a " + action : fmt::format("{}'s {}", use.function, action),
                  Overrun{use.address, use.size, object.start, object.size, name_of(object),
                          object.kind == Kind::Heap,
                          object.kind == Kind::Local || object.kind == Kind::Frame}};
  if (object.block) finding.allocated = *object.block->allocated;
  if (object.block && object.block->freed)
    finding.kind = BugKind::UseAfterFree, finding.freed = *object.block->freed;
  return finding;
}

void BoundsCheck::check_inside(const MemoryUse& use, const MemoryObject& object) const {
  if (const Value is_bad = is_outside(use, object); !is_bad.is(0))
    suspect(machine_, is_bad, [&] { return finding_for(use, object); });
}

/// The address chooses among pointers, or is all the input's.
void BoundsCheck::check_scattered(const MemoryUse& use) const {
  constexpr size_t most_places = 4096, most_objects = 64;
  const HeapBlocks& heap = heap_blocks(machine_);
  const Stride reach = machine_.solver().bounds(machine_.state().path, use.address);
  if (heap.runs.empty() || reach.last < heap.start || reach.first >= heap.end) return;
  std::vector<const HeapBlock*> blocks;
  const auto check_slot = [&](const HeapBlock& block) {
    if (std::ranges::count(blocks, &block) != 0) return;
    blocks.push_back(&block);
    constexpr uint64_t near = 32;
    const MemoryObject object = *object_at(block.start);
    suspect(machine_, within(use.address, block.start - near, block.slot_end - 1) & is_outside(use, object),
            [&] { return finding_for(use, object); });
  };
  if (const auto places = machine_.solver().candidates(machine_.state().path, use.address, most_places)) {
    for (const uint64_t place : *places)
      if (const HeapBlock* block = heap.at(place)) check_slot(*block);
    return;
  }
  for (const auto& run : std::vector(heap.runs))
    for (const HeapBlock& block : *run) {
      if (block.slot_end <= reach.first || block.start - page_size > reach.last) continue;
      if (blocks.size() == most_objects)
        return machine_.report(
            {Caveat::Kind::Gap, "a pointer can go to too many heap blocks to check them all", ""});
      check_slot(block);
    }
}

void BoundsCheck::check(const MemoryUse& use) const {
  if (use.address.is_concrete()) {
    std::optional<MemoryObject> object = claimed_object(use.address.number());
    if (!object) object = object_at(use.address.number());
    if (object) check_inside(use, *object);
    return;
  }
  const Sum sum(use.address);
  if (sum.pointers.size() > 1) return check_scattered(use);
  std::optional<Value> choice = sum.pointers.empty() ? std::nullopt : std::optional(sum.pointers[0]);
  for (const Value addend : sum.addends)
    if (!choice && chooses_object(sum.constant, addend)) choice = addend;
  if (choice)
    check_choices(use, sum.constant, *choice);
  else if (const std::optional<MemoryObject> object = object_for(use.address, sum.constant))
    return check_inside(use, *object);
  check_scattered(use);
}

void BoundsCheck::check_stack_write(uint64_t address, uint64_t size, bool is_by_program) const {
  const std::vector<CallRecord>& calls = call_stack(machine_).calls;
  const Arch& arch = machine_.arch();
  const uint64_t top = stack_pointer(machine_), word = arch.word_bytes();
  if (calls.empty() || address + size <= top || address > calls[0].stack_pointer + word ||
      !code_.has_plain_stacks())
    return;
  for (auto call = calls.rbegin(); call != calls.rend(); ++call) {
    if (call->slot >= top && call->slot < address + size && address < call->slot + word)
      return report_finding(machine_, {BugKind::OutOfBounds,
                                       "a write goes past its buffer on the stack, into a return address"});
    if (call->slot > address + size) break;
  }
  // Above main, its arguments and the room that a callee may use there, the stack is the C library's own.
  const uint64_t margin = arch.calls.first_stack_argument + 8 * word;
  if (is_by_program && calls.size() > 1 && address >= calls[1].stack_pointer + margin &&
      address < calls[0].stack_pointer && !code_.is_static() && code_.is_entry_code(calls[0].caller) &&
      !code_.is_program(calls[1].caller))
    report_finding(machine_, {BugKind::OutOfBounds,
                              "a write goes past its buffer on the stack, and past the frame of main"});
}

void BoundsCheck::check_receivers(const MemoryUse& use) const {
  const std::vector<uint64_t> receivers = call_stack(machine_).receivers;
  const uint64_t address = use.address.number();
  std::optional<MemoryObject> passed;
  for (const uint64_t receiver : receivers) {
    const std::optional<MemoryObject> object = address >= receiver ? object_at(receiver) : std::nullopt;
    if (!object || object->block) continue;
    if (address < object->end()) return check_inside(use, *object);
    if (address == object->end()) passed = object;
  }
  if (passed) check_inside(use, *passed);
}

} // namespace clew
