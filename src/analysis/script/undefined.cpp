#include "analysis/script/undefined.h"

#include "analysis/script/access.h"
#include "analysis/script/trail.h"
#include "arch/x86.h"
#include "os/input/stream.h"
#include "term/walk.h"

#include <fmt/core.h>
#include <set>

namespace clew::script {
namespace {

constexpr unsigned tag_shift = 56, width_shift = 48;
constexpr uint64_t memory_tag = 0xe8, other_tag = 0xe9, first_result = 1 << 16;
/// Undefined pointers lead to places of their own from here on.
constexpr uint64_t first_region = 0xc0008000, region_size = 1 << 16, most_regions = 1 << 12;

/// An id has no room for a whole address, so pages are numbered as they come.
struct PageNumbers {
  std::mutex mutex;
  std::unordered_map<uint64_t, uint64_t> numbers;
  std::vector<uint64_t> pages;
} page_numbers;

VariableId first_id(uint64_t page) {
  const std::lock_guard lock(page_numbers.mutex);
  const auto [place, is_new] = page_numbers.numbers.emplace(page, page_numbers.pages.size());
  if (is_new) page_numbers.pages.push_back(page);
  return memory_tag << tag_shift | place->second << page_bits;
}

Value numbered(Machine& machine, uint64_t number, unsigned width) {
  return machine.terms().variable(other_tag << tag_shift | uint64_t{width} << width_shift | number, width);
}

/// Whether a function may find anything in it, as opposed to a mode of the processor or a constant.
bool holds_data(const Arch& arch, Slot slot) {
  const std::string& name = arch.slots[slot].name;
  if (slot == arch.stack_pointer || slot == arch.thread_pointer) return false;
  if (arch.id == ArchId::Amd64 || arch.id == ArchId::X86)
    return slot >= x86_slot::ax || name.starts_with("cc_dep");
  const bool has_zero = arch.id == ArchId::Mips32 || arch.id == ArchId::Mips64 || arch.id == ArchId::RiscV64;
  const std::string stem = name.substr(0, name.find_first_of("0123456789"));
  if (has_zero && (name == "r0" || name == "x0")) return false;
  return std::ranges::count(std::array{"r", "x", "v", "vs", "d", "f", "lr", "ctr", "hi", "lo"}, stem) != 0;
}

bool has_only_undefined(Term root) {
  std::set<Term> seen;
  bool has_other = false;
  walk(
      root, [&](Term term) { return has_other || seen.contains(term); },
      [&](Term term) {
        seen.insert(term);
        has_other = has_other || (term->is_variable() && !is_undefined(term));
      });
  return !has_other;
}

} // namespace

bool is_undefined(Value value) {
  if (value.is_concrete() || !value.term()->is_variable()) return false;
  const uint64_t tag = value.term()->variable >> tag_shift;
  return tag == memory_tag || tag == other_tag;
}

Value unknown_result(Machine& machine, unsigned width) {
  static std::atomic<uint64_t> next{first_result};
  return numbered(machine, next++, width);
}

std::optional<std::string> name_of_undefined(VariableId variable) {
  const uint64_t tag = variable >> tag_shift, number = variable & low_mask(width_shift);
  if (tag == other_tag)
    return fmt::format("{}_{}_{}", number < first_result ? "reg" : "unconstrained_ret", number % first_result,
                       variable >> width_shift & 0xff);
  if (tag != memory_tag) return std::nullopt;
  const std::lock_guard lock(page_numbers.mutex);
  return fmt::format("mem_{:x}_8", page_numbers.pages.at(number >> page_bits) + offset_in_page(number));
}

void make_registers_undefined(Machine& machine) {
  const Arch& arch = machine.arch();
  const bool is_x86 = arch.id == ArchId::Amd64 || arch.id == ArchId::X86;
  constexpr Slot flag_operation = 0;
  if (is_x86) machine.registers().set(flag_operation, arch.slots[flag_operation].initial);
  for (size_t slot = 0; slot < arch.slots.size(); ++slot)
    if (holds_data(arch, slot))
      machine.registers().set(slot, numbered(machine, slot, arch.slots[slot].width));
  // A library function takes the model's word for a pointer, and no frame fits below 0.
  if (is_x86)
    machine.state().path.edit_model().set(machine.registers().get(x86_slot::bp).term()->variable,
                                          first_region - region_size);
}

void zero_registers(Machine& machine) {
  Registers& registers = machine.registers();
  SlotSet(registers.symbolic()).for_each([&](Slot slot) {
    if (is_undefined(registers.get(slot))) registers.set(slot, uint64_t{0});
  });
}

void zero_memory(Machine& machine) {
  AddressSpace& memory = machine.memory();
  for (const uint64_t address : symbolic_addresses(memory))
    if (is_undefined(memory.read(address, 1))) memory.write(address, Value(0, 8));
  edit_trail(machine.state()).fills_zeros = true;
}

uint64_t blank_stack_top(const Arch& arch) {
  if (arch.id == ArchId::Mips32) return 0x7f000000; // the process's own stack lies above
  return arch.word_bits == 64 ? 0x7fffffff0000 : 0x7fff0000;
}

void UndefinedMemory::map_page(uint64_t page) {
  const Mapping mapping{page, page + page_size, Read | Write, nullptr, 0, std::string(undefined_name)};
  machine_.memory().map(mapping);
  if (trail_of(machine_.state()).fills_zeros) return;
  if (!filled_.mappings().find(page)) {
    filled_.map(mapping);
    const VariableId first = first_id(page);
    for (uint64_t offset = 0; offset < page_size; ++offset)
      filled_.write(page + offset, machine_.terms().variable(first + offset, 8));
  }
  machine_.memory().take_pages(filled_, page, page, page_size);
}

void UndefinedMemory::provide(uint64_t address, uint64_t size, Access access) {
  constexpr uint64_t most_bytes = 1 << 20, stack_size = 8 << 20;
  const uint64_t top = blank_stack_top(machine_.arch()) + page_size;
  const uint64_t last_page = page_of(low_mask(machine_.arch().word_bits)) - (machine_.arch().word_bits == 64);
  const uint64_t last = address + std::min(size, most_bytes) - 1;
  AddressSpace& memory = machine_.memory();
  for (uint64_t page = page_of(address); page <= std::min(last, last_page); page += page_size) {
    if (trail_of(machine_.state()).is_strict && top - page > stack_size) return;
    if (const Mapping* mapping = memory.mappings().find(page); !mapping && access != Execute)
      map_page(page);
    else if (mapping && !(mapping->protection & access))
      memory.protect(page, page + page_size, mapping->protection | access | Read);
  }
}

/// Declines places that lie in many pages which are not there.
bool UndefinedMemory::provide_places(std::span<const uint64_t> places, unsigned size, Access access) {
  constexpr size_t most_pages = 8;
  std::set<uint64_t> missing;
  for (const uint64_t place : places)
    if (const uint64_t allowed = machine_.memory().accessible(place, size, access); allowed < size)
      missing.insert({page_of(place + allowed), page_of(place + size - 1)});
  if (missing.size() > most_pages) return trail_of(machine_.state()).is_strict;
  for (const uint64_t page : missing) provide(page, 1, access);
  return true;
}

/// Gives a pointer that nobody has set memory which nothing else leads to.
std::optional<uint64_t> UndefinedMemory::give_region(Value address) {
  State& state = machine_.state();
  if (!has_only_undefined(address.term())) return std::nullopt;
  const uint64_t place = first_region + trail_of(state).regions % most_regions * region_size +
                         offset_in_page(state.path.model().evaluate(address));
  if (machine_.solver().assume(state.path, eq(address, place)) != Verdict::Sat) return std::nullopt;
  ++edit_trail(state).regions;
  return place;
}

Value UndefinedMemory::settle(Value address, unsigned size, Access access) {
  const uint64_t reach = access == Write ? 127 : 1024;
  const auto few_places = [&] {
    return machine_.solver().candidates(machine_.state().path, address, access == Write ? 256 : 4096);
  };
  if (const auto places = few_places(); places && provide_places(*places, size, access)) return address;

  const uint64_t chosen = machine_.state().path.model().evaluate(address);
  const Value is_near = within(address, chosen - std::min(chosen, reach),
                               chosen + std::min(low_mask(address.width()) - chosen, reach));
  if (is_possible(machine_, ~is_near)) {
    if (const std::optional<uint64_t> place = give_region(address)) return {*place, address.width()};
    if (access == Write || machine_.memory().accessible(chosen, size, access) < size)
      return {machine_.concretize(address), address.width()};
  }
  machine_.prefer(is_near);
  if (const auto places = few_places(); places && provide_places(*places, size, access)) return address;
  return {machine_.concretize(address), address.width()};
}

} // namespace clew::script
