#include "cpu/merging.h"

#include "arch/byte_order.h"
#include "solver/path_listing.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

/// The condition that `path` has and `other` has not.
Value own_condition(const PathCondition& path, const PathCondition& other) {
  Value condition = Value::truth(true);
  for (const Constraint* constraint : constraints_of(path))
    if (const NumberSet* allowed = other.allowed(constraint->term);
        !allowed || *allowed != constraint->allowed)
      condition = condition & constraint->condition();
  return condition;
}

/// Whether the value was stored as it is, rather than put together by the read.
bool is_whole(Value value) {
  return value.is_symbolic() && !value.term()->is(Op::Concat) && !value.term()->is(Op::ZeroExtend);
}

/// Calls `visit(address, own, theirs)` for each part of an aligned word that differs. A number that was
/// stored whole stays whole, since sums of its bytes would be hard on the solver.
template <class Visit>
void visit_word(const AddressSpace& a, const AddressSpace& b, uint64_t address, unsigned size, Visit& visit) {
  const Value own = a.read(address, size), theirs = b.read(address, size);
  if (own == theirs) return;
  if (size == 1 || is_whole(own) || is_whole(theirs)) return visit(address, own, theirs);
  visit_word(a, b, address, size / 2, visit);
  visit_word(a, b, address + size / 2, size / 2, visit);
}

template <class Visit>
void for_each_difference(const AddressSpace& a, const AddressSpace& b, Visit&& visit) {
  std::vector<uint64_t> pages = a.written_pages();
  for (const uint64_t page : b.written_pages())
    if (!a.is_written(page)) pages.push_back(page);
  const auto is_same = [&](uint64_t page, uint64_t offset, uint64_t size) {
    const uint8_t *own = a.host_page(page), *theirs = b.host_page(page);
    return (own == theirs || std::memcmp(own + offset, theirs + offset, size) == 0) &&
           a.concrete_prefix(page + offset, size) == size && b.concrete_prefix(page + offset, size) == size;
  };
  constexpr uint64_t line = 128, word = 8;
  for (const uint64_t page : pages) {
    if (is_same(page, 0, page_size)) continue;
    for (uint64_t start = 0; start < page_size; start += line) {
      if (is_same(page, start, line)) continue;
      for (uint64_t offset = start; offset < start + line; offset += word)
        visit_word(a, b, page + offset, word, visit);
    }
  }
}

/// Simplifying what earlier merges have built would take quadratic time, and gain nothing.
bool is_shallow(Value value) {
  constexpr unsigned tallest = 12;
  return value.is_concrete() || value.term()->height <= tallest || value.term()->sole_variable;
}

bool has_same_mappings(const Process& a, const Process& b) {
  return a.memory.paging() == b.memory.paging() &&
         std::ranges::equal(a.memory.mappings().all(), b.memory.mappings().all());
}

/// Simplifies what differs by its own path, which is about to be weakened.
void settle_differences(Process& a, const PathCondition& a_path, Process& b, const PathCondition& b_path,
                        Solver& solver) {
  if (!has_same_mappings(a, b) || a.threads.size() != b.threads.size()) return;
  const auto settled = [&](const PathCondition& path, Value value) {
    return is_shallow(value) ? solver.simplify(path, value) : value;
  };
  const MemoryWatch a_watch = a.memory.watch(), b_watch = b.memory.watch();
  for_each_difference(a.memory, b.memory, [&](uint64_t address, Value own, Value theirs) {
    if (const Value plain = settled(a_path, own); plain != own) a.memory.write(address, plain);
    if (const Value plain = settled(b_path, theirs); plain != theirs) b.memory.write(address, plain);
  });
  // The guest has changed nothing.
  a.memory.set_watch(a_watch);
  b.memory.set_watch(b_watch);
  for (size_t i = 0; i < a.threads.size(); ++i) {
    Registers &own = a.threads[i].registers, &theirs = b.threads[i].registers;
    (own.symbolic() | theirs.symbolic()).for_each([&](Slot slot) {
      if (own.get(slot) == theirs.get(slot)) return;
      own.set(slot, settled(a_path, own.get(slot)));
      theirs.set(slot, settled(b_path, theirs.get(slot)));
    });
  }
}

} // namespace

bool differ_in_code_pointers(const State& first, const State& second, const Arch& arch) {
  const Process &a = first.process(), &b = second.process();
  const Value top = first.thread().registers.get(arch.stack_pointer);
  if (top.is_symbolic() || !has_same_mappings(a, b)) return true;
  const uint64_t stack_top = top.number();
  const Mapping* stack = a.memory.mappings().find(stack_top);
  // With paging, only the page that holds the top is known to be of the stack.
  const uint64_t dead_end =
      a.memory.paging() ? physical_window + a.memory.physical_address(stack_top).value_or(0) : stack_top;
  const uint64_t dead_start = stack ? stack->start : a.memory.paging() ? page_of(dead_end) : dead_end;
  const unsigned size = arch.word_bytes();
  bool differ = false;
  for_each_difference(a.memory, b.memory, [&](uint64_t address, Value, Value) {
    if (differ || (address >= dead_start && address < dead_end)) return;
    const auto is_code = [&](const Process& in) {
      Value word = in.memory.read(align_down(address, size), size);
      if (word.is_concrete()) word = in_byte_order(arch, word);
      return word.is_concrete() && in.memory.accessible(word.number(), 1, Execute) != 0;
    };
    differ = is_code(a) && is_code(b);
  });
  return differ;
}

std::vector<uint64_t> differing_words(const AddressSpace& a, const AddressSpace& b) {
  std::vector<uint64_t> words;
  for_each_difference(a, b, [&](uint64_t address, Value, Value) {
    if (words.empty() || words.back() != align_down(address, 8)) words.push_back(align_down(address, 8));
  });
  return words;
}

bool Process::merge(Process& other, Value guard) {
  if (is_foreign != other.is_foreign || !has_same_mappings(*this, other) ||
      memory.watch() != other.memory.watch() || !merge_fields(threads, other.threads, guard) ||
      !components.merge(other.components, guard))
    return false;
  for_each_difference(memory, other.memory, [&](uint64_t address, Value own, Value theirs) {
    memory.write(address, ite(guard, own, theirs));
  });
  memory.set_watch(other.memory.watch());
  return true;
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
  State other = second;
  for (size_t i = 0; i < std::min(both->processes.size(), other.processes.size()); ++i)
    settle_differences(both->processes[i], first.path, other.processes[i], second.path, solver);
  if (!merge_fields(both->processes, other.processes, guard) ||
      !both->components.merge(second.components, guard))
    return nullptr;

  both->path = {};
  both->path.edit_model() = first.path.model();
  for (const Constraint* constraint : constraints_of(first.path))
    if (const NumberSet* allowed = second.path.allowed(constraint->term))
      if (const Constraint either{constraint->term, *allowed | constraint->allowed}; !either.is_trivial())
        both->path.narrow(either);
  if (const Value either = guard | own_condition(second.path, first.path); !is_shallow(either))
    both->path.narrow({either.term(), NumberSet::only(1)});
  else if (solver.assume(both->path, either) != Verdict::Sat)
    return nullptr;
  both->instructions = std::max(first.instructions, second.instructions);
  both->next_interrupt = std::min(first.next_interrupt, second.next_interrupt);
  return both;
}

} // namespace clew
