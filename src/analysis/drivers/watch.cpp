#include "analysis/drivers/watch.h"

#include "analysis/drivers/recorder.h"
#include "arch/x86.h"

#include <fmt/core.h>

namespace clew::drivers {
namespace {

using ir::Code;
using Origin = Activation::Origin;

bool is_general(Slot slot) { return slot >= x86_slot::general && slot < x86_slot::general + 16; }

/// Such as `mov dword ptr [rbx + 8], eax`, which may end a read, change and write of a variable.
bool stores_register(std::string_view text) {
  const size_t comma = text.find("], ");
  return text.starts_with("mov ") && comma != std::string_view::npos && std::isalpha(text[comma + 3]) &&
         text.find("[rsp") == std::string_view::npos;
}

struct Plan {
  explicit Plan(const ir::Block& block) : marks(block.code.size()), sources(block.code.size()) {
    for (unsigned place = 0; place < block.code.size(); ++place) {
      const ir::Instruction& at = block.code[place];
      const auto inherit = [&](ir::Ref from) {
        for (const ir::Ref source : sources[from])
          if (std::ranges::count(sources[place], source) == 0) sources[place].push_back(source);
      };
      const bool is_source = at.code == Code::Load || (at.code == Code::Get && is_general(at.detail));
      marks[place] = is_source || at.code == Code::Store || (at.code == Code::Put && is_general(at.detail));
      if (is_source) sources[place] = {static_cast<ir::Ref>(place)};
      // The rest of a register that is partly written does not count.
      if (at.code == Code::Put || (at.is_operation() && at.code != Code::Concat)) inherit(at.a);
      if (at.code == Code::Store || (at.is_operation() && at.arity > 1)) inherit(at.b);
      if (at.is_operation() && at.arity > 2) inherit(at.c);
    }
  }
  std::vector<uint8_t> marks;
  std::vector<std::vector<ir::Ref>> sources; ///< the loads and registers that each value is computed from
};

class Watch final : public Monitor {
public:
  Watch(Bench& bench, Hardware& hardware, MemoryChecks& checks, SeenCode& seen)
      : bench_(bench), unit_(bench.unit), hardware_(hardware), checks_(checks), seen_(seen),
        jiffies_(unit_.kernel_symbol("jiffies")) {}

  bool may_compile(const ir::Block& block) override { return !unit_.holds(block.address); }
  size_t admit(const ir::Block& block) override;
  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override;
  void on_marked(unsigned place, const Interpreter& operands) override;
  void on_departure(const Departure& departure) override;
  void on_fork(const Decision& decision, State& /*other*/) override { hardware_.on_fork(decision.condition); }
  void on_host_write(Value address, Value size) override;

private:
  bool is_testing() const { return bench_.purpose == Purpose::Testing; }
  bool takes_interrupt();
  void relax_result();
  void enter();
  void on_load(unsigned place, Value address, unsigned size);
  void on_store(unsigned place, Value address, Value value);

  Bench& bench_;
  Unit& unit_;
  Hardware& hardware_;
  MemoryChecks& checks_;
  SeenCode& seen_;
  uint64_t jiffies_;
  std::unordered_map<const ir::Block*, Plan> plans_;
  std::unordered_map<const ir::Block*, size_t> sizes_;
  const ir::Block* block_ = nullptr;
  const Plan* plan_ = nullptr;
  bool is_diverted_ = false;    ///< whether an interrupt has kept that block from running
  std::vector<Origin> origins_; ///< of the running block's sources
};

/// An interrupt can come only between two blocks, and the C has a label for each.
size_t Watch::admit(const ir::Block& block) {
  if (!unit_.holds(block.address)) return 0;
  const auto [size, is_new] = sizes_.try_emplace(&block);
  for (size_t place = 0; is_new && size->second == 0 && place < block.code.size(); ++place)
    if (const uint64_t pc = block.address + block.code[place].detail;
        block.code[place].code == Code::Mark && unit_.holds(pc) &&
        (is_testing() ? stores_register(unit_.instruction(pc)) : unit_.starts_block(pc)))
      size->second = block.code[place].detail;
  return size->second;
}

/// One may come whenever a kernel function has returned, and before a value that was loaded is stored.
bool Watch::takes_interrupt() {
  const Activation* running = bench_.activation();
  const uint64_t now = bench_.machine().state().instructions;
  if (!running || bench_.path().was_interrupted || bench_.path().last_offer == now || !bench_.can_interrupt())
    return false;
  if (!bench_.path().is_outside) {
    if (!stores_register(unit_.instruction(block_->address))) return false;
    const auto store = std::ranges::find(block_->code, Code::Store, &ir::Instruction::code);
    if (store == block_->code.end() ||
        std::ranges::none_of(plan_->sources[store - block_->code.begin()], [&](ir::Ref source) {
          return running->origins[block_->code[source].detail - x86_slot::general].address != 0;
        }))
      return false;
  }
  const bool comes = bench_.happens("an interrupt comes");
  bench_.path().last_offer = now;
  if (!comes) return false;
  bench_.path().was_interrupted = true;
  bench_.interrupt();
  bench_.path().is_outside = true;
  return is_diverted_ = true;
}

/// Under RC-OC one call on each path gives any number at all, unless it gives a pointer.
void Watch::relax_result() {
  constexpr uint64_t first_error = -uint64_t{4095};
  const uint64_t result = bench_.evaluate(bench_.result());
  if (!bench_.activation() || !bench_.path().is_outside || bench_.path().has_failure ||
      !block_->reads.contains(x86_slot::ax) || (result >> 48 == 0xffff && result < first_error) ||
      bench_.path().target == 0 || accessor_at(unit_, bench_.path().target) ||
      !bench_.happens("the kernel returns anything"))
    return;
  bench_.path().has_failure = true;
  const Value any =
      bench_.draw(bench_.label("the result"), 32, (result & low_mask(32)) == 0 ? ~uint64_t{0} : 0);
  bench_.machine().registers().set(x86_slot::ax, any);
  if (Recorder* recorder = bench_.recorder()) recorder->note_register(x86_slot::ax);
}

void Watch::enter() {
  const std::string name = unit_.describe(block_->address);
  bench_.entries.insert(name);
  const uint64_t top = bench_.stack_pointer();
  Path& path = bench_.path();
  const uint64_t serial = ++path.serials;
  path.activations.push_back({serial, block_->address, top});
  path.journal.add({Event::Kind::Entry, bench_.label(name)});
  bench_.after_return([&bench = bench_, serial] {
    const std::vector<HeldLock>& locks = bench.path().locks;
    if (const auto held = std::ranges::find(locks, serial, &HeldLock::activation); held != locks.end()) {
      const uint64_t entry =
          std::ranges::find(bench.path().activations, serial, &Activation::serial)->function;
      bench.path().site = held->site;
      bench.report("lock-misuse",
                   fmt::format("the lock is still held when {} returns", bench.unit.describe(entry)));
    }
    std::erase_if(bench.path().activations, [&](const Activation& one) { return one.serial == serial; });
  });
}

const uint8_t* Watch::on_block(const ir::Block& block, Arrival /*arrival*/) {
  if (!unit_.holds(block.address)) return nullptr;
  block_ = &block;
  plan_ = &plans_.try_emplace(&block, block).first->second;
  origins_.resize(std::max(origins_.size(), block.code.size()));
  const Unit::Extent* function = bench_.path().is_outside ? unit_.extent_at(block.address) : nullptr;
  const bool is_called = function && function->start == block.address;
  if (is_testing() && takes_interrupt()) return nullptr;
  if (!is_testing() && !is_called) relax_result();

  if (Activation* running = bench_.activation()) {
    const uint64_t top = bench_.stack_pointer();
    while (!running->callers.empty() && running->callers.back().stack_pointer < top)
      running->callers.pop_back();
  } else if (is_called) {
    enter();
  }
  Path& path = bench_.path();
  path.is_outside = false;
  path.callee = path.target = 0;
  unit_.cover(block.address, block.address + block.bytes.size());
  if (!is_testing()) seen_.blocks.insert(&block);
  if (!is_testing() && !seen_.recorded.contains(block.address)) path.unrecorded = block.address;
  if (Recorder* recorder = bench_.recorder()) recorder->on_block(block.address);
  return plan_->marks.data();
}

void Watch::on_load(unsigned place, Value address, unsigned size) {
  constexpr unsigned free_looks = 4;
  origins_[place] = {};
  if (address.is_symbolic()) return;
  const uint64_t at = address.number();
  origins_[place] = {at, bench_.machine().pc()};
  if (const auto* found = checks_.allocation_at(at); found && found->second.is_shared)
    hardware_.refresh(at, size, at - found->first);
  // The clock runs ever faster for a driver that keeps looking at it, so that its time-outs take few rounds.
  if (at == jiffies_ && ++bench_.path().clock_reads > free_looks) {
    bench_.write(at, bench_.read(at, 8) + bench_.path().clock_reads, 8);
    hardware_.note_effect(bench_.read(at, 8));
  }
  if (Recorder* recorder = bench_.recorder()) recorder->on_load(at, size);
}

void Watch::on_store(unsigned place, Value address, Value value) {
  if (bench_.path().device.is_polled)
    hardware_.note_effect(mix(bench_.evaluate(address), bench_.evaluate(value)));
  if (address.is_symbolic()) return;
  if (Recorder* recorder = bench_.recorder()) recorder->on_store(address.number(), value);
  Path& path = bench_.path();
  // What is written to a device's register need not be what is read there.
  if (path.interruption && bench_.machine().memory().accessible(address.number(), 1, 0) != 0) {
    const bool is_on_stack = address.number() + page_size - bench_.stack_pointer() < 2 * page_size;
    path.has_handled_event |= path.interruption->activations == 0 && !is_on_stack;
    for (Activation& interrupted : std::span(path.activations).first(path.interruption->activations))
      for (Origin& origin : interrupted.origins) origin.is_overwritten |= origin.address == address.number();
  }
  for (const ir::Ref source : plan_->sources[place])
    if (const Origin& origin = origins_[source]; origin.is_overwritten && origin.address == address.number())
      return bench_.report(
          "race", fmt::format("the write undoes what the interrupt handler has written since the read at {}",
                              unit_.describe(origin.instruction)));
}

void Watch::on_marked(unsigned place, const Interpreter& operands) {
  const ir::Instruction& at = block_->code[place];
  if (at.code == Code::Load || at.code == Code::Store) {
    const Value address = operands.value(at.a);
    checks_.check(address, Value(at.width / 8, 64), at.code == Code::Load ? Read : Write);
    if (bench_.machine().state().ending) return;
    return at.code == Code::Load ? on_load(place, bench_.machine().simplify(address), at.width / 8)
                                 : on_store(place, address, operands.value(at.b));
  }
  Activation* running = is_testing() && !bench_.path().handlers.empty() ? bench_.activation() : nullptr;
  Origin unknown;
  Origin& held = running ? running->origins[at.detail - x86_slot::general] : unknown;
  if (at.code == Code::Get) return void(origins_[place] = held);
  held = {};
  for (const ir::Ref source : plan_->sources[place])
    if (held.address == 0 || origins_[source].is_overwritten) held = origins_[source];
}

void Watch::on_departure(const Departure& departure) {
  if (!unit_.holds(departure.instruction) || std::exchange(is_diverted_, false) ||
      bench_.machine().state().ending)
    return;
  bench_.path().site = departure.instruction;
  if (departure.jump > ir::Jump::Return) return;
  const uint64_t target = bench_.evaluate(departure.target);
  Activation* running = bench_.activation();
  if (running && departure.jump == ir::Jump::Call)
    running->callers.push_back({bench_.stack_pointer(), departure.instruction});
  const std::string_view name = unit_.import_at(target);
  const std::optional<Slot> through = thunk_register(name);
  const uint64_t callee = through ? bench_.evaluate(bench_.machine().registers().get(*through)) : target;
  bench_.path().is_outside = !unit_.holds(callee);
  if (unit_.holds(callee) || name == return_thunk || departure.jump == ir::Jump::Return) return;
  if (running)
    for (const Slot slot : bench_.machine().arch().calls.scratch)
      running->origins[slot - x86_slot::general] = {};
  Path& path = bench_.path();
  path.callee = path.target = callee;
  if (path.device.is_polled) hardware_.note_effect(hardware_.hash_of_registers());
  if (Recorder* recorder = bench_.recorder()) recorder->on_call(callee);
}

/// By a string instruction that reads a port.
void Watch::on_host_write(Value address, Value size) {
  if (!unit_.holds(bench_.machine().pc())) return;
  checks_.check(address, size, Write);
  if (Recorder* recorder = bench_.recorder()) recorder->forget(address.number(), size.number());
}

} // namespace

std::unique_ptr<Monitor> make_watch(Bench& bench, Hardware& hardware, MemoryChecks& checks, SeenCode& seen) {
  return std::make_unique<Watch>(bench, hardware, checks, seen);
}

} // namespace clew::drivers
