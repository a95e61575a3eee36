#include "analysis/drivers/memory_checks.h"

#include "base/plural.h"

#include <fmt/core.h>

namespace clew::drivers {
namespace {

constexpr uint64_t check_conflicts = 2000;

std::string described(Access access, uint64_t size) {
  return fmt::format("a {} of {}", access == Read ? "read" : "write", counted(size, "byte"));
}

/// Whether it chooses among pointers, and so may rightly lie in several objects.
bool is_choice(Term address) {
  while (address->is(Op::Add) && (address->operands[0]->is_constant() || address->operands[1]->is_constant()))
    address = address->operands[address->operands[0]->is_constant() ? 1 : 0];
  return address->is(Op::Ite) || address->kind == NodeKind::Lookup;
}

} // namespace

std::pair<const uint64_t, Allocation>* MemoryChecks::allocation_at(uint64_t address) const {
  auto& all = bench_.path().allocations;
  auto found = all.upper_bound(address);
  if (found == all.begin()) return nullptr;
  --found;
  return address - found->first < found->second.size + found->second.slack ? &*found : nullptr;
}

std::optional<MemoryChecks::Object> MemoryChecks::object_at(uint64_t address, bool with_variables) const {
  if (const auto* found = allocation_at(address))
    return Object{
        found->first, found->second.size,
        fmt::format("the {} from {}", found->second.noun, bench_.unit.describe(found->second.site))};
  const Unit::Extent* variable = with_variables ? bench_.unit.extent_at(address) : nullptr;
  if (!variable || variable->is_function) return std::nullopt;
  return Object{variable->start, variable->size, variable->name};
}

std::optional<MemoryChecks::Object> MemoryChecks::object_of(Value address, bool is_copy) const {
  if (address.is_concrete()) return object_at(address.number(), is_copy);
  if (is_choice(address.term())) return std::nullopt;
  Machine& machine = bench_.machine();
  if (auto lowest = object_at(machine.solver().bounds(machine.state().path, address).first, true))
    return lowest;
  if (address.term()->is(Op::Add))
    for (const Term addend : address.term()->children())
      if (auto base = addend->is_constant() ? object_at(addend->number, true) : std::nullopt) return base;
  return object_at(bench_.evaluate(address), true);
}

void MemoryChecks::check(Value address, Value size, Access access, bool is_copy) {
  if (size.is(0)) return;
  address = bench_.machine().simplify(address);
  if (const auto& replay = bench_.replay; replay && replay->stray &&
                                          replay->stray->instruction == bench_.site() &&
                                          address.is(replay->stray->address))
    if (const std::optional<Object> object = object_at(replay->stray->object, true))
      return check_bounds(*object, address, size, access);

  const uint64_t number = bench_.evaluate(address);
  if (number < page_size)
    return bench_.report("null-dereference",
                         fmt::format("{} at {:#x}", described(access, bench_.evaluate(size)), number));
  const auto* found = allocation_at(number);
  if (found && found->second.freed_at != 0)
    return bench_.report("use-after-free",
                         fmt::format("{} at offset {} of the {} from {}, which {} has freed",
                                     described(access, bench_.evaluate(size)), number - found->first,
                                     found->second.noun, bench_.unit.describe(found->second.site),
                                     bench_.unit.describe(found->second.freed_at)));
  if (address.is_concrete() && size.is_concrete() && !is_copy &&
      (!found || number - found->first + size.number() <= found->second.size))
    return;
  if (const std::optional<Object> object = object_of(address, is_copy))
    check_bounds(*object, address, size, access);
}

void MemoryChecks::check_bounds(const Object& object, Value address, Value size, Access access) {
  Machine& machine = bench_.machine();
  Solver& solver = machine.solver();
  const Value offset = address - object.start;
  const Value fits = eq(size, 0) | (ule(size, object.size) & ule(offset, Value(object.size, 64) - size));
  if (fits.is(1)) return;
  PathCondition failing = machine.state().path;
  if (solver.assume(failing, ~fits, check_conflicts) != Verdict::Sat) return;
  solver.minimize(failing, offset + size, check_conflicts);
  const Model& model = failing.model();
  bench_.suspect("out-of-bounds",
                 fmt::format("{} at offset {} of {}, which has {}", described(access, model.evaluate(size)),
                             to_signed(model.evaluate(offset), 64), object.name,
                             counted(object.size, "byte")),
                 bench_.site(), model, Stray{bench_.site(), model.evaluate(address), object.start});
  if (solver.assume(machine.state().path, fits, check_conflicts) != Verdict::Sat)
    machine.end({Ending::Kind::Goal});
}

} // namespace clew::drivers
