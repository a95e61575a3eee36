#include "analysis/stability/tracker.h"

#include "analysis/trace/function_calls.h"

#include <fmt/core.h>

namespace clew::tracing {
namespace {

using ir::Code;
using Kind = Cause::Kind;
using Mark = Taint::Mark;

/// No other number is likely to be as high and also a mapped address.
constexpr uint64_t lowest_sure_address = uint64_t{1} << 32;

} // namespace

bool is_pinned(const Fixes& fixes, Kind kind, std::string_view name) {
  return std::ranges::any_of(fixes.pins, [&](const std::string& pin) {
    return pin == name || pin == Cause::kind_names[static_cast<size_t>(kind)];
  });
}

Tracker::Tracker(Machine& machine, const Engine& engine, const Recorder& recorder, Dependences& found,
                 Task& task)
    : machine_(machine), engine_(engine), recorder_(recorder), found_(found), origins_(found.origins),
      task_(task), word_bits_(machine.arch().word_bits),
      taints_(origins_, machine.setup(), [this](uint64_t address) { return map_.region_at(address); }),
      map_(machine, engine, recorder, origins_, taints_), results_(ir::max_instructions) {
  for (const auto& [address, word] : task.changes.words) writers_.try_emplace(address);
}

OriginSet Tracker::origin(Kind kind, std::string_view name, bool is_open) {
  if (is_pinned(task_.fixes, kind, name)) return found_.pinned.emplace(name), 0;
  return origins_.only(
      {.kind = kind, .name = std::string(name), .is_open = is_open, .site = strand().last_own});
}

Tracker::Strand& Tracker::strand() {
  const uint32_t number = thread_number(machine_.state());
  if (number >= strands_.size()) strands_.resize(number + 1);
  Strand& current = strands_[number];
  if (current.slots.empty()) {
    current.slots.resize(machine_.arch().slots.size());
    current.numbers.resize(current.slots.size());
    current.slots[machine_.arch().stack_pointer] = pointer(map_.stack_region());
  }
  return current;
}

bool Tracker::makes_address(const ir::Block& block, uint16_t offset) {
  const std::span code(reinterpret_cast<const uint8_t*>(block.bytes.data()), block.bytes.size());
  const ir::Block& alone = machine_.setup().translator.translate(
      {block.address + offset, code.subspan(offset), 1, machine_.registers().words()});
  return std::ranges::any_of(alone.code, [&](const ir::Instruction& at) {
    return at.code == Code::Put && alone.code[at.a].code == Code::Constant &&
           !is_clean(constant(alone.code[at.a]));
  });
}

const Tracker::Traits& Tracker::traits_of(const ir::Block& block) {
  const auto [entry, is_new] = traits_.try_emplace(&block);
  Traits& traits = entry->second;
  if (is_new) {
    const Location location = recorder_.locate(block.address);
    traits = {recorder_.is_wanted(location), recorder_.is_instrumentation(location)};
    if (traits.is_own && sanitizer_shadow_.size == 0) read_sanitizer_shadow();
  }
  if (!is_new || !traits.is_own) return traits;
  // The lifter has folded whatever the block goes on to do with an address of its module.
  bool is_folded = false;
  uint16_t last = 0;
  for (const ir::Instruction& at : block.code) {
    if (at.code == Code::Mark && is_folded && makes_address(block, last))
      return traits.admitted = at.detail, traits;
    if (at.code == Code::Mark) last = at.detail, is_folded = true;
    if (at.is_operation() || at.code == Code::Load || at.code == Code::Store) is_folded = false;
  }
  return traits;
}

size_t Tracker::admit(const ir::Block& block) { return is_in_call_ ? traits_of(block).admitted : 0; }

void Tracker::mark_unwritten_stack() {
  constexpr uint64_t deepest = 1 << 20;
  const uint64_t top = stack_pointer_of(machine_);
  const Mapping* stack = machine_.memory().mappings().find(top);
  // A stack that the program has made itself has other data below it.
  if (!stack || stack->end - stack->start < deepest / 16 || recorder_.locate(top).module ||
      map_.region_at(top) != map_.stack_region())
    return;
  const uint64_t size = std::min(top - stack->start, is_in_call_ ? page_size / 4 : deepest);
  const bool counts = !is_pinned(task_.fixes, Kind::Uninitialized, "");
  memory_.fill(top - size, size, counts ? taints_.shared(0, 0, Mark::UnwrittenStack) << 3 : 0);
}

void Tracker::mark_state() {
  for (const auto& [address, word] : task_.changes.words) {
    Cells cells = memory_.read(address, 4);
    for (unsigned byte = 0; byte < 4; ++byte)
      if (const Taint old = taints_[cells[byte]]; word.bytes >> byte & 1)
        cells[byte] = taints_.shared(old.origins, old.region, word.mark) << 3 | (cells[byte] & 7);
    memory_.write(address, 4, cells);
  }
  const std::vector<Slot>& arguments = machine_.arch().calls.arguments;
  for (const Slot slot : task_.changes.arguments) {
    const std::string name =
        fmt::format("argument {}", std::ranges::find(arguments, slot) - arguments.begin() + 1);
    const Cells cells = get(strand(), slot, machine_.registers().get(slot).number());
    const OriginSet origins = origins_.join(taints_.origins_of(cells), origin(Kind::State, name, false));
    set_slot(slot, cells_of(taints_.shared(origins, taints_[cells[0]].region), word_bits_));
  }
}

/// AddressSanitizer has a byte for every eight, which says the same wherever the object lies.
void Tracker::read_sanitizer_shadow() {
  const std::optional<uint64_t> variable = recorder_.sanitizer_shadow_variable();
  if (const uint64_t start = variable ? machine_.load(machine_.word(*variable), word_bits_ / 8).number() : 0)
    sanitizer_shadow_ = {start, std::bit_ceil(stack_pointer_of(machine_)) / 8};
}

void Tracker::begin_call(bool is_repeated, bool counts) {
  if (is_repeated && !at_entry_.slots.empty()) strand() = at_entry_;
  at_entry_ = strand();
  is_in_call_ = false;
  background_ = other_threads(machine_.state());
  if (counts) mark_state();
  mark_unwritten_stack();
  is_in_call_ = counts;
}

Cells Tracker::in_memory_order(Cells cells, unsigned size) const {
  if (machine_.arch().big_endian) std::reverse(cells.begin(), cells.begin() + size);
  return cells;
}

Cells Tracker::get(Strand& current, Slot slot, uint64_t number) const {
  return current.numbers[slot] == number || slot == machine_.arch().stack_pointer ? current.slots[slot]
                                                                                  : Cells{};
}

void Tracker::set_slot(Slot slot, const Cells& cells) {
  strand().slots[slot] = cells;
  strand().numbers[slot] = machine_.registers().get(slot).number();
}

Cells Tracker::constant(const ir::Instruction& at) {
  // Code that can move makes its addresses from its own.
  constexpr uint64_t lowest_module = 1 << 22;
  return at.width == word_bits_ && at.number() >= lowest_module ? pointer(map_.module_region_at(at.number()))
                                                                : Cells{};
}

/// Gives each marked or shared part of what is loaded a taint of its own, which later loads then share.
void Tracker::resolve_marks(uint64_t address, unsigned size, Cells& cells, Value bytes, uint64_t pc) {
  constexpr unsigned rising_bits = 24;
  const Cells before = cells;
  for (unsigned start = 0, end = 0; start < size; start = end) {
    const Taint taint = taints_[cells[start]];
    end = start + 1;
    uint32_t resolved = 0;
    if (taint.mark >= Mark::SettledState && taint.region == 0) {
      // The bytes of a counter that have not changed yet belong to it.
      const uint64_t word = align_down(address + start, 4);
      start = word > address ? word - address : 0;
      end = std::min<uint64_t>(size, word + 4 - address);
    } else {
      while (end < size && cells[end] >> 3 == cells[start] >> 3) ++end;
    }
    const unsigned width = 8 * (end - start);
    if (taint.mark >= Mark::SettledState) {
      // The C library reads past the end of a block.
      if (!runs_own_ && map_.is_between_blocks(address + start)) {
        std::fill(cells.begin() + start, cells.begin() + end, 0);
        continue;
      }
      Origin variable = map_.variable_at(address + start, {address, size});
      variable.is_open = variable.is_open && !runs_instrumentation_ && taint.mark != Mark::SettledState &&
                         taint.region == 0 &&
                         (bytes.number() < lowest_sure_address || map_.region_at(bytes.number()) == 0);
      if (const auto writer = writers_.find(align_down(address + start, 4));
          writer != writers_.end() && writer->second.pc != 0) {
        variable.site = writer->second.pc;
        if (std::ranges::count(background_, writer->second.thread) != 0) variable.kind = Kind::Thread;
      }
      const OriginSet origins = origins_.join(taint.origins, origins_.only(variable));
      if (taint.region != 0) {
        for (unsigned i = start; i < end; ++i)
          cells[i] = taints_.shared(origins, taint.region) << 3 | (cells[i] & 7);
        continue;
      }
      const auto rising = [&](Value steps) {
        const Value now = machine_.in_byte_order(extract(bytes, 8 * start, width));
        return machine_.in_byte_order(now + resize(steps, width));
      };
      resolved = taint.mark == Mark::RisingState ? taints_.fresh(origins, width, rising_bits, rising)
                                                 : taints_.fresh(origins, width);
    } else if (taint.mark == Mark::UnwrittenStack && runs_own_) {
      const std::string function = engine_.places.function_of(recorder_.locate(pc));
      strand().last_own = pc;
      resolved = taints_.fresh(
          origin(Kind::Uninitialized, function.empty() ? "the stack" : "the stack frame of " + function),
          width);
    } else if (taint.width == 0 && taint.region == 0 && runs_own_ && origins_.is_open(taint.origins)) {
      resolved = taints_.fresh(taint.origins, width);
    } else {
      continue;
    }
    std::copy_n(cells_of(resolved, width).begin(), end - start, cells.begin() + start);
  }
  // A pointer is one value, even if only some of its bytes change.
  if (const uint32_t region = taints_[cells[0]].region;
      region != 0 && 8 * size == word_bits_ && cells != before &&
      std::all_of(cells.begin(), cells.begin() + size,
                  [&](Cell cell) { return taints_[cell].region == region; }))
    cells = in_memory_order(cells_of(taints_.shared(taints_.origins_of(cells), region), word_bits_), size);
  if (cells != before) memory_.write(address, size, cells);
}

Cells Tracker::load(const ir::Instruction& at, ir::Ref place, uint64_t pc) {
  const uint64_t address = operands_->value(at.a).number();
  if (sanitizer_shadow_.holds(address)) return {};
  const Value bytes = operands_->value(place);
  Cells cells = memory_.read(address, at.width / 8);
  if (!is_clean(cells)) resolve_marks(address, at.width / 8, cells, bytes, pc);
  // The kernel and the dynamic loader leave pointers that no taint has come to.
  if (const uint64_t number = machine_.in_byte_order(bytes).number();
      number >= lowest_sure_address && taints_[cells[0]].region == 0)
    if (const OriginSet origins = taints_.origins_of(cells); !origins_.is_open(origins))
      if (const uint32_t region = map_.region_at(number))
        cells = in_memory_order(cells_of(taints_.shared(origins, region), word_bits_), 8);
  return taints_.through(results_[at.a], cells, at.width, runs_own_);
}

void Tracker::store(const ir::Instruction& at, uint64_t pc) {
  const uint64_t address = operands_->value(at.a).number();
  memory_.write(address, at.width / 8,
                runs_own_ ? taints_.placed(results_[at.a], results_[at.b], at.width) : results_[at.b]);
  for (uint64_t word = align_down(address, 4); !writers_.empty() && word < address + at.width / 8; word += 4)
    if (const auto writer = writers_.find(word); writer != writers_.end())
      writer->second = {runs_own_ ? pc : strand().last_own, thread_number(machine_.state())};
}

void Tracker::decide(ir::Ref condition, const ir::Block& block, uint64_t pc) {
  constexpr unsigned most_queries = 6;
  const Cells& cells = results_[condition];
  const OriginSet origins = is_in_call_ && !is_clean(cells) ? taints_.origins_of(cells) : 0;
  if (origins == 0) return;
  Dependences::Branch& branch = found_.branches[pc];
  const OriginSet known = std::exchange(branch.origins, origins_.join(branch.origins, origins));
  if (!runs_own_ || !origins_.is_open(origins)) return;
  if (known == branch.origins && (branch.risks != 0 || ++branch.queries > most_queries)) return;
  const OriginSet risks = taints_.can_change({&cells, operands_->value(condition)});
  if (branch.risks == 0) branch.block = block.address, branch.input = task_.input;
  branch.risks = origins_.join(branch.risks, risks);
}

/// Up to the exit that was taken, or to the instruction at `stop`.
void Tracker::follow(const ir::Block& block, std::optional<uint64_t> stop) {
  Strand& current = strand();
  if (current.call && current.call->function->role != KnownFunction::Role::Copy) return;
  const Traits& traits = traits_of(block);
  runs_own_ = traits.is_own;
  runs_instrumentation_ = traits.is_instrumentation;
  uint64_t pc = block.address;
  for (ir::Ref place = 0;; ++place) {
    const ir::Instruction& at = block.code[place];
    Cells& result = results_[place];
    switch (at.code) {
    case Code::Constant: result = constant(at); break;
    case Code::Get: result = get(current, at.detail, operands_->value(place).number()); break;
    case Code::Put:
      current.slots[at.detail] = results_[at.a];
      current.numbers[at.detail] = operands_->value(at.a).number();
      break;
    case Code::Load: result = load(at, place, pc); break;
    case Code::Store: store(at, pc); break;
    case Code::Ticks:
      result = runs_own_ ? cells_of(taints_.fresh(origin(Kind::Time, "rdtsc"), 64), 64) : Cells{};
      break;
    case Code::Decide: result = results_[at.a]; break;
    case Code::Mark:
      pc = block.address + at.detail;
      if (pc == stop) return;
      if (runs_own_ && !is_stub(block)) current.last_own = pc;
      break;
    case Code::ExitIf:
      if (at.jump() <= ir::Jump::Return) decide(at.a, block, pc);
      if (operands_->value(at.a).is(1)) return;
      break;
    case Code::Exit: return at.jump() <= ir::Jump::Call ? decide(at.a, block, pc) : void();
    default:
      const ir::Ref refs[] = {at.a, at.b, at.c};
      if (std::all_of(refs, refs + at.arity, [&](ir::Ref ref) { return is_clean(results_[ref]); })) {
        result = {};
        break;
      }
      std::array<Taints::Input, 3> inputs;
      for (unsigned i = 0; i < at.arity; ++i) inputs[i] = {&results_[refs[i]], operands_->value(refs[i])};
      result =
          taints_.apply(at, std::span(inputs).first(at.arity), operands_->value(place).number(), runs_own_);
    }
  }
}

void Tracker::on_block(const ir::Block& block) {
  // The last one has given up at a store into itself.
  if (open_block_) follow(*open_block_, block.address);
  open_block_ = &block;
}

void Tracker::on_fault() {
  if (open_block_) follow(*std::exchange(open_block_, nullptr), machine_.pc());
}

void Tracker::on_departure(const Departure& departure) {
  if (!open_block_) return;
  const ir::Block& block = *std::exchange(open_block_, nullptr);
  follow(block, std::nullopt);
  if (is_in_call_ && !task_.awaited.empty()) task_.awaited.erase(departure.instruction);
  if (runs_own_) strand().relayed.reset();
  if (departure.jump == ir::Jump::Call) strand().callers_stack = stack_pointer_of(machine_);
  const uint64_t target = departure.target.number();
  if (!strand().call) {
    strand().was_own = runs_own_ || (strand().was_own && is_stub(block));
    // What the C library leaves below main or a callback is not the subject's.
    if (departure.jump == ir::Jump::Call && !runs_own_ && is_in_call_ &&
        block.code[block.code.back().a].code != Code::Constant &&
        recorder_.is_wanted(recorder_.locate(target)))
      mark_unwritten_stack();
  }
  if (departure.jump <= ir::Jump::Return) arrive(target);
}

void Tracker::note_host_write(AddressRange written) {
  const auto [address, size] = written;
  memory_.fill(address, size, 0);
  const std::map<uint64_t, Changes::Word>& words = task_.changes.words;
  for (auto word = words.lower_bound(align_down(address, 4));
       word != words.end() && word->first < address + size; ++word)
    writers_[word->first] = {strand().last_own, thread_number(machine_.state())};
}

} // namespace clew::tracing
