#include "analysis/invert/walk.h"

#include "term/variable_ranges.h"

namespace clew {
namespace {

constexpr VariableId result_variable = first_variable(VariableRange::InvertedStage),
                     length_variable = result_variable + 1, first_byte_variable = length_variable + 1;
constexpr size_t most_waiting = 768;
constexpr uint64_t instructions_a_run = 1 << 16;

void simplify_memory(Machine& machine, uint64_t start, uint64_t end) {
  AddressSpace& memory = machine.memory();
  memory.for_each_symbolic(start, end, [&](uint64_t at) {
    if (const Value held = memory.read(at, 1), simpler = machine.simplify(held); simpler != held)
      memory.write(at, simpler);
    return true;
  });
}

} // namespace

Value Walk::variable(uint32_t offset) const {
  return machine_.terms().variable(first_byte_variable + offset, 8);
}
Value Walk::length() const { return machine_.terms().variable(length_variable, 32); }

Value Walk::result() const { return machine_.terms().variable(result_variable, machine_.arch().word_bits); }

uint32_t Walk::reach_of(Term term) {
  walk(
      term, [&](Term part) { return reaches_.has(part); },
      [&](Term part) {
        uint32_t reach =
            part->is_variable() && part->variable > length_variable ? part->variable - length_variable : 0;
        for (const Term operand : part->children()) reach = std::max(reach, reaches_[operand]);
        reaches_.set(part, reach);
      });
  return reaches_[term];
}

Walk::Trail Walk::begin(std::span<const Value> bytes, std::optional<size_t> fixed,
                        size_t likely_length) const {
  Trail trail{from_.filled(machine_, bytes, fixed ? Value(*fixed, 32) : length())};
  PathCondition& path = trail.state->path;
  path.edit_model().set(length_variable, fixed.value_or(likely_length));
  machine_.solver().assume(path, fixed ? eq(length(), *fixed) : ule(length(), bytes.size()));
  return trail;
}

void Walk::add(Trail trail) {
  waiting_.push_back(std::move(trail));
  if (waiting_.size() < most_waiting) return;
  std::ranges::stable_sort(waiting_, std::greater(), &Trail::cost);
  waiting_.erase(waiting_.begin(), waiting_.begin() + most_waiting / 3);
}

Walk::Trail Walk::take() {
  const auto best =
      std::prev(std::ranges::min_element(waiting_.rbegin(), waiting_.rend(), {}, &Trail::cost).base());
  Trail trail = std::move(*best);
  waiting_.erase(best);
  return trail;
}

void Walk::on_load(uint64_t address, unsigned size) {
  if (!buffer_.holds(address)) return;
  // A look far ahead is at a trailer, and one far back starts another pass.
  constexpr uint32_t ahead = 256, back = 160;
  Progress& progress = *running_;
  const uint32_t offset = address - buffer_.start, end = std::min<uint64_t>(offset + size, buffer_.size);
  const bool starts_again = offset == 0 ? progress.position > 8 : offset + back < progress.position;
  if (!starts_again && (end <= progress.position || offset > progress.position + ahead)) return;
  if (starts_again) progress.mark = std::min(progress.mark, offset);
  progress.position = end;
  progress.idle_forks = 0;
}

void Walk::on_fork(const State& other) {
  ++running_->idle_forks;
  const uint64_t site = machine_.pc();
  last_choice_ = mix(site, !other.last_fork.outcome);
  born_.push_back({nullptr, *running_, is_abandoned_ ? 0 : mix(site, other.last_fork.outcome)});
}

void Walk::abandon() {
  is_abandoned_ = true;
  machine_.require(Value::truth(false));
}

void Walk::collect_terms(Trail& running) {
  constexpr size_t fewest_terms = 1 << 18;
  if (next_collection_ != 0) {
    std::vector<State*> live = {running.state.get()};
    for (const Trail& trail : waiting_) live.push_back(trail.state.get());
    machine_.collect_terms(live);
    reaches_.clear();
  }
  next_collection_ = 3 * machine_.terms().size() + fewest_terms;
}

std::vector<Walk::Trail> Walk::advance(Trail& trail) {
  if (machine_.terms().size() >= next_collection_) collect_terms(trail);
  running_ = &trail.progress;
  is_abandoned_ = false;
  last_choice_ = 0;
  const Pause pause = machine_.run(*trail.state, instructions_a_run);
  std::vector<Trail> next = std::exchange(born_, {});
  for (size_t i = 0; i < next.size(); ++i) next[i].state = std::move(machine_.forks()[i]);
  machine_.forks().clear();
  std::erase_if(next, [](const Trail& fork) { return fork.choice == 0; });
  if (pause == Pause::Budget || pause == Pause::Forked) {
    trail.choice = last_choice_;
    next.push_back(std::move(trail));
  } else if (pause != Pause::Ended) {
    trail.state.reset();
  }
  return next;
}

void Walk::settle(Trail& trail, uint32_t lag) {
  State& state = *trail.state;
  Progress& progress = trail.progress;
  machine_.enter(state);
  const uint32_t first = progress.settled;
  for (; progress.settled < progress.position; ++progress.settled) {
    const Value byte = variable(progress.settled);
    if (state.path.domain(byte.term()).is_single()) continue;
    if (progress.position - progress.settled <= lag) break;
    machine_.solver().assume(state.path, eq(byte, state.path.model().evaluate(byte)));
  }
  if (progress.settled == first) return;

  Registers& registers = machine_.registers();
  SlotSet(registers.symbolic()).for_each([&](Slot slot) {
    registers.set(slot, machine_.simplify(registers.get(slot)));
  });
  if (std::optional<Value>& target = state.thread().pending_jump) target = machine_.simplify(*target);
  for (const uint64_t page : state.memory().written_pages()) {
    simplify_memory(machine_, page, std::min(page + page_size, buffer_.start));
    simplify_memory(machine_, std::max(page, buffer_.end()), page + page_size);
  }
  // Output may have overwritten the input further back, but that is made of numbers.
  simplify_memory(machine_, buffer_.start + first, buffer_.start + progress.position);

  PathCondition pins, rest;
  rest.edit_model() = state.path.model();
  for (const Constraint* domain : state.path.domains()) {
    const uint32_t reach = reach_of(domain->term);
    (reach != 0 && reach <= progress.settled ? pins : rest).narrow(*domain);
  }
  for (const Constraint* compound : state.path.compounds())
    machine_.solver().assume(rest, machine_.solver().simplify(pins, compound->condition()));
  state.path = std::move(rest);
}

} // namespace clew
