#include "analysis/script/access.h"

#include "analysis/script/trail.h"
#include "analysis/script/undefined.h"
#include "arch/x86.h"
#include "solver/path_listing.h"

#include <fmt/core.h>

namespace clew::script {
namespace {

/// Makes a concrete range readable, and writable too if the state is strict.
void reach(Machine& machine, uint64_t address, size_t size, Access access) {
  const Access needed = trail_of(machine.state()).is_strict ? access : Read;
  for (uint64_t done = 0, more = 0; done < size; done += more)
    if ((more = machine.reachable(address + done, size - done, needed)) == 0)
      throw MemoryFault{address + done, access};
}

Value settled(Machine& machine, Value address) {
  if (address.is_concrete()) return address;
  checked_path(machine);
  return machine.simplify(address);
}

/// The slots of a register that takes several, lowest first.
std::vector<Slot> vector_slots(const Arch& arch, const RegisterNames& names, std::string_view name) {
  const bool is_x86 = arch.id == ArchId::Amd64 || arch.id == ArchId::X86,
             is_wide = is_x86 && name.starts_with("ymm");
  const std::string stem = is_wide ? "x" + std::string(name.substr(1))
                           : arch.id == ArchId::AArch64 && name.starts_with('q')
                               ? "v" + std::string(name.substr(1))
                               : std::string(name);
  std::vector<Slot> slots;
  for (unsigned part = 0; part < (is_wide ? 4 : 2); ++part) {
    const NamedRegister* found = names.find(fmt::format("{}_{}", stem, part));
    if (!found) return {};
    slots.push_back(found->slot);
  }
  return slots;
}

using FlagPlaces = std::vector<std::pair<const NamedRegister*, unsigned>>;

/// Each flag, and its bit in the word that holds them all.
FlagPlaces flag_places(const RegisterNames& names) {
  using Bits = std::vector<std::pair<const char*, unsigned>>;
  FlagPlaces places;
  for (const auto& [name, bit] :
       names.find("nf") ? Bits{{"nf", 31}, {"zf", 30}, {"cf", 29}, {"vf", 28}}
                        : Bits{{"of", 11}, {"sf", 7}, {"zf", 6}, {"af", 4}, {"pf", 2}, {"cf", 0}})
    if (const NamedRegister* flag = names.find(name); flag && flag->kind == NamedRegister::Kind::Flag)
      places.emplace_back(flag, bit);
  return places;
}

bool is_flags_word(const RegisterNames& names, std::string_view name) {
  return (name == "flags" || name == "eflags" || name == "rflags") && !flag_places(names).empty();
}

/// With `value` in the place of the flag `changed`.
Value flags_word(Machine& machine, const RegisterNames& names, const NamedRegister* changed = nullptr,
                 Value value = {}) {
  const ForkDropper dropper{machine};
  Value word = machine.word(0);
  for (const auto& [flag, bit] : flag_places(names))
    word = word | resize(flag == changed ? value : flag->read(machine), word.width()) << bit;
  return word;
}

/// x86 and both ARMs keep their flags in the same four slots, the first of which is 0 for a plain word.
void set_flags(Machine& machine, Value word) {
  for (const Slot slot : {x86_slot::cc_op, x86_slot::cc_dep1, x86_slot::cc_dep2, x86_slot::cc_ndep})
    machine.registers().set(slot, resize(slot == x86_slot::cc_dep1 ? word : machine.word(0),
                                         machine.registers().get(slot).width()));
}

} // namespace

bool is_cheap(const PathCondition& path, Value condition) {
  if (condition.is_concrete() || path.model().evaluate(condition) != 0) return true;
  const Term variable = condition.term()->sole_variable;
  return variable && variable->width() <= 8 && (variable->variable_bits & path.compound_bits()) == 0;
}

void add_condition(Machine& machine, Value condition) {
  PathCondition& path = machine.state().path;
  if (!is_cheap(path, condition) || machine.solver().assume(path, condition) != Verdict::Sat)
    machine.require(condition);
}

bool is_possible(Machine& machine) {
  State& state = machine.state();
  stop_postponing(state);
  if (!try_assume(machine.solver(), state.path, state.unchecked)) return false;
  state.unchecked = Value::truth(true);
  return true;
}

const PathCondition& checked_path(Machine& machine) {
  if (!is_possible(machine)) throw Impossible();
  return machine.state().path;
}

std::vector<Value> conditions_of(const State& state) {
  std::vector<Value> conditions;
  for (const Constraint* constraint : constraints_of(state.path))
    conditions.push_back(constraint->condition());
  if (const Value rest = state.unchecked & trail_of(state).postponed; !rest.is(1)) conditions.push_back(rest);
  return conditions;
}

BitVector load(Machine& machine, Value address, size_t size) {
  const ForkDropper dropper{machine};
  constexpr size_t large = 1 << 20;
  // So much is a mistake unless it is there, and would take gigabytes of variables.
  if (size > large) machine.check_access(machine.concretize(settled(machine, address)), size, Read);
  BitVector bytes;
  for (size_t done = 0; done < size; done += 8) {
    const unsigned part = std::min<size_t>(8, size - done);
    address = settled(machine, address);
    if (address.is_concrete()) reach(machine, address.number() + done, part, Read);
    bytes.append(address.is_concrete() ? machine.memory().read(address.number() + done, part)
                                       : machine.load_bytes(address + done, part));
  }
  return bytes;
}

void store(Machine& machine, Value address, const BitVector& value, bool big_endian) {
  const ForkDropper dropper{machine};
  const BitVector bytes = big_endian && value.width() > 8 ? reverse_bytes(value) : value;
  for (size_t done = 0; const Value limb : bytes.limbs()) {
    address = settled(machine, address);
    if (address.is_concrete()) {
      reach(machine, address.number() + done, limb.width() / 8, Write);
      machine.memory().write(address.number() + done, limb);
    } else {
      machine.store_bytes(address + done, limb);
    }
    done += 8;
  }
}

std::vector<uint64_t> symbolic_addresses(const AddressSpace& memory) {
  std::vector<uint64_t> addresses;
  for (const uint64_t page : memory.written_pages())
    for (uint64_t offset = 0;
         (offset += memory.concrete_prefix(page + offset, page_size - offset)) < page_size; ++offset)
      addresses.push_back(page + offset);
  return addresses;
}

std::optional<BitVector> read_register(Machine& machine, const RegisterNames& names, std::string_view name) {
  if (const NamedRegister* found = names.find(name)) {
    const ForkDropper dropper{machine};
    if (found->kind != NamedRegister::Kind::Pc) return found->read(machine);
    return machine.state().thread().pending_jump.value_or(machine.word(machine.pc()));
  }
  if (is_flags_word(names, name)) return flags_word(machine, names);
  BitVector whole;
  for (const Slot slot : vector_slots(machine.arch(), names, name))
    whole.append(machine.registers().get(slot));
  return whole.width() == 0 ? std::nullopt : std::optional(whole);
}

void write_register(Machine& machine, const RegisterNames& names, std::string_view name,
                    const BitVector& value) {
  const NamedRegister* found = names.find(name);
  if (!found && is_flags_word(names, name)) {
    uint64_t mask = 0;
    for (const auto& [flag, bit] : flag_places(names)) mask |= uint64_t{1} << bit;
    set_flags(machine, value.value() & mask);
  } else if (!found) {
    for (size_t limb = 0; const Slot slot : vector_slots(machine.arch(), names, name))
      machine.registers().set(slot, value.limbs()[limb++]);
  } else if (found->kind == NamedRegister::Kind::Pc) {
    machine.state().thread().pending_jump.reset();
    machine.jump(value.value());
  } else if (found->kind == NamedRegister::Kind::Flag) {
    set_flags(machine, flags_word(machine, names, found, value.value()));
  } else {
    const Value old = machine.registers().get(found->slot);
    const unsigned end = found->low_bit + found->width;
    Value fresh =
        found->low_bit == 0 ? value.value() : concat(value.value(), extract(old, 0, found->low_bit));
    if (end < old.width()) fresh = concat(extract(old, end, old.width() - end), fresh);
    machine.registers().set(found->slot, fresh);
  }
}

std::pair<std::unique_ptr<State>, Value> merge(Machine& machine, State first, State second) {
  // Those that have exited merge like any others.
  const auto has_exited = [](const State& state) {
    return state.ending && state.ending->kind == Ending::Kind::Exited;
  };
  std::optional<Ending> ending;
  if (has_exited(first) && has_exited(second))
    ending = std::exchange(first.ending, {}), second.ending.reset();
  for (State* state : {&first, &second}) {
    machine.enter(*state);
    checked_path(machine);
    edit_trail(*state).notes.reset();
    // Either may have come to memory that the other has not needed yet.
    const State& other = state == &first ? second : first;
    for (const Mapping& mapping : other.memory().mappings().all())
      if (mapping.name == undefined_name) machine.reachable(mapping.start, mapping.end - mapping.start, Read);
  }
  // The choice goes along in a component of its own, so that the script can merge its own values alike.
  struct Side {
    Value is_first;
    auto fields() { return std::tie(is_first); }
  };
  first.components.edit<Side>().is_first = Value::truth(true);
  second.components.edit<Side>().is_first = Value::truth(false);
  std::unique_ptr<State> both = merged(first, second, machine.solver());
  if (!both) {
    // States that a script has made need not exclude each other.
    const Value choice = unknown_result(machine, 8);
    try_assume(machine.solver(), first.path, eq(choice, 0));
    try_assume(machine.solver(), second.path, ne(choice, 0));
    both = merged(first, second, machine.solver());
  }
  if (!both) return {};
  const Value is_first = both->components.find<Side>()->is_first;
  both->components.erase<Side>();
  if (ending) both->ending = ending;
  return {std::move(both), is_first};
}

} // namespace clew::script
