// Loads and stores on the guest's behalf, through addresses that may be symbolic.
#include "cpu/bus.h"
#include "cpu/fault_origin.h"
#include "cpu/follower.h"
#include "cpu/machine_parts.h"

#include "memory/symbolic_access.h"
#include <algorithm>

namespace clew {
namespace {

/// The most places that one access covers. A store makes every one of them symbolic.
constexpr size_t most_read = 4096, most_written = 256;
/// An address that can go further is taken this many places at a time.
constexpr uint64_t window_places = 256;
constexpr uint64_t tightening_conflicts = 200;
/// Of page tables, to find where a symbolic address may lead.
constexpr size_t most_walks = 1 << 14;

std::vector<uint64_t> numbers_of(Stride stride) {
  std::vector<uint64_t> numbers{stride.first};
  while (stride.last - numbers.back() >= stride.step) numbers.push_back(numbers.back() + stride.step);
  return numbers;
}

} // namespace

const ir::Block* Machine::block_at_pc() {
  return parts_->code().lift(memory(), pc(), slots_in_model(), Translator::window);
}

void Machine::announce_write(Value address, Value size) {
  if (parts_->monitor) parts_->monitor->on_host_write(address, size);
}

uint64_t Machine::reachable(uint64_t address, uint64_t size, Access access) {
  const uint64_t allowed = memory().accessible(address, size, access);
  if (allowed == size || !setup_.steward) return allowed;
  setup_.steward->provide(address + allowed, size - allowed, access);
  return memory().accessible(address, size, access);
}

void Machine::check_access(uint64_t address, uint64_t size, Access access) {
  const uint64_t allowed = reachable(address, size, access);
  if (allowed < size) throw MemoryFault{address + allowed, access};
  if (memory().paging()) memory().mark_used(address, size, access);
}

/// The physical address, if the access is all to one page of a device.
std::optional<uint64_t> Machine::device_at(uint64_t address, unsigned size, Access access) {
  if (!memory().paging() || page_of(address) != page_of(address + size - 1)) return std::nullopt;
  const std::optional<uint64_t> physical = memory().device_address(address, access);
  if (physical) memory().mark_used(address, size, access);
  return physical;
}

void Machine::after_device() {
  if (state_->ending && is_stepping_) throw Halted{};
}

Value Machine::is_accessible(Value address, unsigned size, Access access) {
  const Stride reach = solver_->bounds(state_->path, address);
  const uint64_t end = reach.last + size < reach.last ? ~uint64_t{0} : reach.last + size;
  Value accessible = Value::truth(false);
  if (memory().paging()) {
    // A guest may map more than can be listed, so this may leave out places, but never the model's.
    const uint64_t chosen = state_->path.model().evaluate(address);
    auto ranges = memory().accessible_ranges(reach.first, end - 1, access, most_walks);
    const auto holds = [&](auto range) {
      return chosen - range.first <= range.second + 1 - size - range.first;
    };
    if (memory().accessible(chosen, size, access) == size && std::ranges::none_of(ranges, holds))
      ranges.emplace_back(page_of(chosen), (chosen + size - 1) | (page_size - 1));
    for (const auto& [first, last] : ranges)
      accessible = accessible | within(address, first, last + 1 - size);
    return accessible;
  }
  uint64_t covered = 0;
  for (const Mapping& mapping : memory().mappings().overlapping(reach.first, end)) {
    if (mapping.start < covered || !(mapping.protection & access)) continue;
    covered = mapping.start + memory().accessible(mapping.start, ~uint64_t{0} - mapping.start, access);
    accessible = accessible | within(address, mapping.start, covered - size);
  }
  return accessible;
}

/// Goes on with the places around the one in the model, and forks for those beyond.
std::vector<uint64_t> Machine::choose_window(Value address) {
  Stride window = solver_->bounds(state_->path, address);
  window.step = std::max<uint64_t>(window.step, 1);
  const uint64_t chosen = state_->path.model().evaluate(address);
  window.first = chosen - std::min((chosen - window.first) / window.step, window_places / 2) * window.step;
  window.last = chosen + std::min((window.last - chosen) / window.step, window_places / 2) * window.step;
  prefer(within(address, window.first, window.last));

  // The path often allows far less than shows without a search.
  const auto least = [&](Value offset) {
    PathCondition trial = state_->path;
    const uint64_t found = solver_->minimize(trial, offset, tightening_conflicts);
    trial = state_->path;
    return solver_->assume(trial, ult(offset, found), tightening_conflicts) == Verdict::Unsat ? found : 0;
  };
  return numbers_of({window.first + least(address - window.first),
                     window.last - least(Value(window.last, address.width()) - address), window.step});
}

/// Forks until the symbolic `address` is one of a few places that all allow the access. With paging, a single
/// place may also be one that does not.
std::vector<uint64_t> Machine::narrow_address(Value address, unsigned size, Access access) {
  auto places = solver_->candidates(state_->path, address, access == Write ? most_written : most_read);
  const auto refuses = [&](uint64_t place) { return memory().accessible(place, size, access) < size; };
  if (places) {
    const uint64_t span = places->back() - places->front() + size;
    if (memory().paging() ? std::ranges::none_of(*places, refuses)
                          : span >= size && memory().accessible(places->front(), span, access) == span)
      return std::move(*places);
  }
  if (!branch(is_accessible(address, size, access))) {
    // A whole machine goes on after a fault, and may have a device there.
    if (memory().paging()) return {concretize(address)};
    const uint64_t chosen = state_->path.model().evaluate(address);
    state_->thread().components.edit<FaultOrigin>() = {address, chosen, restart_pc_};
    check_access(chosen, size, access);
  }
  if (!places) places = choose_window(address);
  std::erase_if(*places, refuses);
  return std::move(*places);
}

/// A number, unless the address can only be of plain memory or of none.
Value Machine::settle_address(Value address, unsigned size, Access access) {
  if (address.is_concrete()) return address;
  if (setup_.follower) {
    const Value place(state_->path.model().evaluate(address), address.width());
    if (memory().accessible(place.number(), size, access) < size) concretize(address);
    return place;
  }
  address = prefer_intact(resolve(address));
  if (setup_.steward && address.is_symbolic()) return setup_.steward->settle(address, size, access);
  return setup_.bus && branch(setup_.bus->claims(address)) ? Value(concretize(address), address.width())
                                                           : address;
}

Value Machine::load_bytes(Value given, unsigned size) {
  const Value address = settle_address(given, size, Read);
  if (setup_.follower && address != given)
    return setup_.follower->on_access(*this, given, load_bytes(address, size), Read);
  if (address.is_symbolic()) {
    const std::vector<uint64_t> places = narrow_address(address, size, Read);
    if (memory().paging()) {
      if (places.size() == 1) return load_bytes(word(places[0]), size);
      for (const uint64_t place : places) memory().mark_used(place, size, Read);
    }
    constexpr size_t most_cursors = 256;
    const auto is_symbolic = [&](uint64_t place) { return memory().concrete_prefix(place, size) < size; };
    if (state_->components.find<Halt>() && places.size() <= most_cursors &&
        std::ranges::any_of(places, is_symbolic))
      return load_bytes(Value(concretize(address), address.width()), size);
    return read_among(memory(), places, address, size);
  }
  if (setup_.bus && setup_.bus->claims(address).is(1)) return setup_.bus->load(*this, address.number(), size);
  if (const std::optional<uint64_t> physical = device_at(address.number(), size, Read)) {
    const Value value = setup_.kernel.load_device(*this, *physical, size);
    return after_device(), value;
  }
  check_access(address.number(), size, Read);
  if (memory().attached()) memory().enter_in_tlb(page_of(address.number()), Read, false);
  return memory().read(address.number(), size);
}

void Machine::store_bytes(Value given, Value value) {
  const unsigned size = value.width() / 8;
  const Value address = settle_address(given, size, Write);
  if (setup_.follower && address != given) value = setup_.follower->on_access(*this, given, value, Write);
  if (address.is_symbolic() && state_->components.find<Halt>())
    state_->components.edit<Halt>().has_scattered = true;
  if (address.is_symbolic()) {
    const std::vector<uint64_t> places = narrow_address(address, size, Write);
    if (memory().paging()) {
      if (places.size() == 1) return store_bytes(word(places[0]), value);
      for (const uint64_t place : places) memory().mark_used(place, size, Write);
    }
    return write_among(memory(), places, address, value);
  }
  if (setup_.bus && setup_.bus->claims(address).is(1))
    return setup_.bus->store(*this, address.number(), value);
  if (const std::optional<uint64_t> physical = device_at(address.number(), size, Write)) {
    setup_.kernel.store_device(*this, *physical, value);
    return after_device();
  }
  check_access(address.number(), size, Write);
  memory().write(address.number(), value);
  // While code may have changed, every store must come here to be checked against the running block.
  if (value.is_concrete() && memory().attached() && parts_->code().is_current(memory()))
    memory().enter_in_tlb(page_of(address.number()), Write, false);
}

} // namespace clew
