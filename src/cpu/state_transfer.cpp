// Merging states, and turning them into bytes and back.
#include "cpu/state.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

auto fields_of(Mapping& mapping) {
  return std::tie(mapping.start, mapping.end, mapping.protection, mapping.file, mapping.file_offset,
                  mapping.name, mapping.shared_object);
}

std::vector<const Constraint*> constraints_of(const PathCondition& path) {
  std::vector<const Constraint*> all = path.domains();
  for (const Constraint* compound : path.compounds()) all.push_back(compound);
  return all;
}

/// The condition that `path` has and `other` has not.
Value own_condition(const PathCondition& path, const PathCondition& other) {
  Value condition = Value::truth(true);
  for (const Constraint* constraint : constraints_of(path))
    if (const NumberSet* allowed = other.allowed(constraint->term);
        !allowed || *allowed != constraint->allowed)
      condition = condition & constraint->condition();
  return condition;
}

bool merge_memory(AddressSpace& into, const AddressSpace& other, Value guard) {
  if (!std::ranges::equal(into.mappings().all(), other.mappings().all())) return false;
  if (into.watch() != other.watch()) return false;
  std::vector<uint64_t> pages = into.written_pages();
  for (const uint64_t page : other.written_pages())
    if (!into.is_written(page)) pages.push_back(page);
  for (const uint64_t page : pages) {
    const bool is_concrete = into.concrete_prefix(page, page_size) == page_size &&
                             other.concrete_prefix(page, page_size) == page_size;
    if (is_concrete && std::memcmp(into.host_page(page), other.host_page(page), page_size) == 0) continue;
    for (uint64_t address = page; address < page + page_size; ++address)
      if (const Value own = into.read(address, 1), theirs = other.read(address, 1); own != theirs)
        into.write(address, ite(guard, own, theirs));
  }
  into.set_watch(other.watch());
  return true;
}

void pass_memory(Archive& archive, AddressSpace& memory) {
  std::vector<Mapping> mappings(memory.mappings().all().begin(), memory.mappings().all().end());
  mappings.resize(archive.passed(mappings.size()));
  for (Mapping& mapping : mappings) {
    std::apply([&](auto&... field) { (archive.pass(field), ...); }, fields_of(mapping));
    if (archive.is_loading()) memory.map(mapping);
  }
  for (const uint64_t page : archive.passed(memory.written_pages())) {
    const std::string bytes =
        archive.passed(std::string(reinterpret_cast<const char*>(memory.host_page(page)), page_size));
    if (archive.is_loading())
      memory.write_bytes(page, {reinterpret_cast<const uint8_t*>(bytes.data()), page_size});
    for (uint64_t offset = 0;
         (offset += archive.passed(memory.concrete_prefix(page + offset, page_size - offset))) < page_size;
         ++offset)
      if (const Value byte = archive.passed(memory.read(page + offset, 1)); archive.is_loading())
        memory.write(page + offset, byte);
  }
  memory.set_watch(archive.passed(memory.watch()));
}

void pass_path(Archive& archive, PathCondition& path) {
  const std::vector<const Constraint*> constraints = constraints_of(path);
  for (size_t i = 0, count = archive.passed(constraints.size()); i < count; ++i) {
    const Value term = archive.passed(archive.is_loading() ? Value() : Value(constraints[i]->term));
    std::vector<NumberSet::Interval> intervals;
    if (!archive.is_loading())
      intervals.assign(constraints[i]->allowed.intervals().begin(),
                       constraints[i]->allowed.intervals().end());
    NumberSet allowed;
    for (const auto [first, last] : archive.passed(intervals)) allowed.append(first, last);
    if (archive.is_loading()) path.narrow({term.term(), allowed});
  }
  for (const Term term : archive.terms())
    if (term->is_variable())
      path.edit_model().set(term->variable, archive.passed(path.model().get(term->variable)));
}

} // namespace

bool Process::merge(Process& other, Value guard) {
  return is_foreign == other.is_foreign && merge_fields(threads, other.threads, guard) &&
         components.merge(other.components, guard) && merge_memory(memory, other.memory, guard);
}

void Process::serialise(Archive& archive) {
  pass_memory(archive, memory);
  archive.pass(threads);
  archive.pass(components);
  archive.pass(is_foreign);
}

std::unique_ptr<State> merged(State& first, State& second, Solver& solver) {
  first.unpack();
  second.unpack();
  const auto is_running = [](const State& state) { return state.unchecked.is(1) && !state.ending; };
  if (!is_running(first) || !is_running(second) || first.current_process != second.current_process ||
      first.current_thread != second.current_thread)
    return nullptr;
  // Paths that have parted exclude each other, so what only the first has tells them apart.
  const Value guard = own_condition(first.path, second.path);
  if (second.path.model().evaluate(guard) != 0) return nullptr;
  auto both = std::make_unique<State>(first);
  if (!merge_fields(both->processes, second.processes, guard) ||
      !both->components.merge(second.components, guard))
    return nullptr;

  both->path = {};
  both->path.edit_model() = first.path.model();
  for (const Constraint* constraint : constraints_of(first.path))
    if (const NumberSet* allowed = second.path.allowed(constraint->term))
      both->path.narrow({constraint->term, *allowed | constraint->allowed});
  solver.assume(both->path, guard | own_condition(second.path, first.path));
  both->instructions = std::max(first.instructions, second.instructions);
  both->next_interrupt = std::min(first.next_interrupt, second.next_interrupt);
  return both;
}

void State::serialise(Archive& archive) {
  unpack();
  std::apply([&](auto&... field) { (archive.pass(field), ...); },
             std::tie(processes, current_process, current_thread, components, unchecked, postponements,
                      last_fork, headway, instructions, next_interrupt, ending));
  pass_path(archive, path);
}

} // namespace clew
