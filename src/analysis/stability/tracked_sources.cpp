// The tracker's part for what comes from outside the program's code: the system, and known functions.
#include "analysis/explore/checks/library_calls.h"
#include "analysis/stability/tracker.h"
#include "analysis/trace/function_calls.h"
#include "cpu/calling.h"

namespace clew::tracing {
namespace {

using Kind = Cause::Kind;
using Role = KnownFunction::Role;

/// What a stand-in may use of the stack.
constexpr uint64_t scratch_size = 1024;

} // namespace

Kind cause_of(Source::Kind kind) {
  switch (kind) {
  case Source::Kind::Random: return Kind::Random;
  case Source::Kind::Time: return Kind::Time;
  case Source::Kind::Address: return Kind::Address;
  case Source::Kind::Thread: return Kind::Thread;
  default: return Kind::Environment;
  }
}

/// A clock never fails, and a fraction of a second stays one. An id is positive.
Cells Tracker::cells_for(const Source& source, Value number) {
  constexpr uint64_t billion = 1'000'000'000;
  const unsigned width = number.width();
  if (source.kind == Source::Kind::Address)
    return machine_.memory().mappings().find(number.number()) ? pointer(map_.region_at(number.number()))
                                                              : Cells{};
  if (source.kind == Source::Kind::Answer)
    return task_.changing_answers.contains(std::string(source.name))
               ? cells_of(taints_.shared(origin(Kind::Environment, source.name, false)), width)
               : Cells{};
  const OriginSet origins = origin(cause_of(source.kind), source.name);
  uint32_t taint = 0;
  if (source.kind == Source::Kind::Environment)
    taint = taints_.fresh(origins, width, 22, [](Value id) { return resize(id, 32) + 2; });
  else if (source.kind == Source::Kind::Random || width < 32)
    taint = taints_.fresh(origins, width);
  else if (number.number() < billion)
    taint = taints_.fresh(origins, width, 30,
                          [](Value any) { return ite(ult(any, billion), any, Value(0, 30)); });
  else
    taint = taints_.fresh(origins, width, 28, [&](Value later) { return number + resize(later, width); });
  return cells_of(taint, width);
}

void Tracker::taint(const Source& source, const HostStep& step) {
  if (source.size == 0 && step.result)
    set_slot(*step.result, cells_for(source, machine_.registers().get(*step.result)));
  if (source.kind == Source::Kind::Answer)
    for (const AddressRange& written : step.writes)
      memory_.fill(written.start, written.size, cells_for(source, Value(0, 8))[0]);
  const uint64_t size = machine_.memory().accessible(source.address, source.size, Read);
  if (source.kind == Source::Kind::Random && size != 0)
    return memory_.fill(source.address, size, taints_.shared(origin(Kind::Random, source.name)) << 3);
  for (uint64_t at = source.address, part = 0; at < source.address + size; at += part) {
    part = std::min<uint64_t>(word_bits_ / 8, source.address + size - at);
    memory_.write(
        at, part,
        in_memory_order(cells_for(source, machine_.in_byte_order(machine_.memory().read(at, part))), part));
  }
}

/// What the stand-in has stored for its caller has the source, or else its result has.
void Tracker::relay(Source source, const HostStep& step) {
  std::vector<AddressRange> given = step.writes;
  const uint64_t top = stack_pointer_of(machine_);
  std::erase_if(given, [&](const AddressRange& written) { return top - written.start - 1 < scratch_size; });
  source.size = 0;
  if (given.empty() || source.kind == Source::Kind::Answer)
    return taint(source, {.writes = given, .result = step.result});
  for (const AddressRange& written : given)
    taint({source.kind, source.name, written.start, written.size}, {});
}

void Tracker::after_host(const HostStep& step) {
  Strand& current = strand();
  if (!current.call || current.call->function->role == Role::Copy) {
    if (step.result) current.slots[*step.result] = {};
    for (const AddressRange& written : step.writes) note_host_write(written);
    if (current.relayed && recorder_.is_wanted(recorder_.locate(machine_.pc())))
      relay(*std::exchange(current.relayed, {}), step);
    for (const Source& source : step.sources) {
      taint(source, step);
      const bool is_in_scratch = current.callers_stack - source.address - 1 < scratch_size;
      if (step.is_for_stand_in && (source.size == 0 || is_in_scratch)) current.relayed = source;
    }
    if (current.call && step.result) {
      const auto& [to, from, size, unused] = current.call->arguments;
      memory_.copy(to, from, machine_.memory().accessible(to, size, Write));
    }
  }
  arrive(machine_.pc());
}

void Tracker::arrive(uint64_t pc) {
  std::optional<OpenCall>& open = strand().call;
  if (open) {
    if (pc == open->return_address && stack_pointer_of(machine_) >= open->stack_pointer)
      finish(*std::exchange(open, {}));
    return;
  }
  if (const size_t count = recorder_.code().modules.size();
      std::exchange(known_modules_, count) != count ||
      (functions_.empty() && pc == engine_.platform->entry()))
    functions_ = known_functions(engine_.platform->modules(machine_.state()));
  const auto known = functions_.find(pc);
  if (known == functions_.end()) return;
  const CallFrame frame(machine_);
  const uint64_t return_address = frame.return_address().number();
  open = {known->second, return_address, stack_pointer_of(machine_), strand().last_own, strand().was_own};
  for (unsigned i = 0; i < open->arguments.size(); ++i) open->arguments[i] = frame.argument(i).number();
  if (known->second->role != Role::Seed) return;
  const CallingConvention& calls = machine_.arch().calls;
  seed_ = taints_.origins_of(calls.arguments.empty()
                                 ? memory_.read(open->stack_pointer + calls.first_stack_argument, 4)
                                 : strand().slots[calls.arguments[0]]);
  is_seeded_ = true;
}

Cells Tracker::allocate(const OpenCall& call, uint64_t block) {
  const KnownFunction& function = *call.function;
  const uint64_t size =
      call.arguments[function.size] * (function.count < 0 ? 1 : call.arguments[function.count]);
  if (block == 0) return {};
  const uint64_t kept =
      function.block < 0 ? 0 : std::min(size, map_.free_block(call.arguments[function.block]));
  // An old block that is not known may have had any size.
  const bool is_written =
      function.clears || (kept == 0 && function.block >= 0 && call.arguments[function.block] != 0);
  if (kept != 0) memory_.copy(block, call.arguments[function.block], kept);
  strand().last_own = call.site;
  memory_.fill(block + kept, size - kept,
               is_written ? 0 : taints_.shared(origin(Kind::Uninitialized, function.name)) << 3);
  forget(block + size, align_up(size, 4) - size);
  const int asked = function.alignment < 0 ? 0 : std::countr_zero(call.arguments[function.alignment] | block);
  const uint32_t region =
      map_.add_region(std::string(function.name), std::max(asked, word_bits_ == 64 ? 4 : 3), call.site, true);
  map_.add_block(block, {size, region, call.site, call.is_from_own});
  return pointer(region);
}

Cells Tracker::draw(const OpenCall& call) {
  const std::string_view name = call.function->name;
  strand().last_own = call.site;
  if ((is_seeded_ && seed_ == 0) || is_pinned(task_.fixes, Kind::Random, name)) return {};
  const unsigned bits = drawn_bits(*call.function, machine_.arch());
  const OriginSet origins = origins_.join(seed_, origin(Kind::Random, name));
  // The numbers below the bits of 1.0 are the doubles from 0 up to it.
  if (call.function->role == Role::DrawFraction)
    return cells_of(taints_.fresh(origins, 64, 62,
                                  [](Value any) {
                                    return ite(ult(any, std::bit_cast<uint64_t>(1.0)), any, Value(0, 62));
                                  }),
                    64);
  return cells_of(
      taints_.fresh(origins, word_bits_, bits,
                    [&](Value drawn) { return bits == 32 ? resize_signed(drawn, word_bits_) : drawn; }),
      word_bits_);
}

/// A fuzzer gives every run the same variables, so only the program itself can change one.
Cells Tracker::read_variable(const OpenCall& call) {
  if (!call.is_from_own) return {};
  const std::string name = guest_text(machine_, machine_.word(call.arguments[0]));
  const Value text = machine_.registers().get(machine_.arch().calls.result);
  const auto value = text.is(0) ? std::nullopt : std::optional(guest_text(machine_, text));
  found_.variables[name] |= is_in_call_ && variables_.try_emplace(name, value).first->second != value;
  strand().last_own = call.site;
  return cells_of(taints_.shared(origin(Kind::Environment, name, false)), word_bits_);
}

void Tracker::finish(const OpenCall& call) {
  const CallingConvention& calls = machine_.arch().calls;
  if (call.function->role == Role::Copy) return;
  for (const Slot slot : calls.scratch) strand().slots[slot] = {};
  Cells result{};
  switch (call.function->role) {
  case Role::Allocate:
  case Role::Reallocate: result = allocate(call, machine_.registers().get(calls.result).number()); break;
  case Role::Free:
    forget(call.arguments[call.function->block], map_.free_block(call.arguments[call.function->block]));
    break;
  case Role::Draw: result = draw(call); break;
  case Role::DrawFraction: return set_slot(calls.float_arguments[0], draw(call));
  case Role::Variable: result = read_variable(call); break;
  default: break;
  }
  set_slot(calls.result, result);
}

} // namespace clew::tracing
