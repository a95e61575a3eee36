// How the bench calls the kernel, hears of returns, and interrupts the driver.
#include "analysis/drivers/bench.h"
#include "base/error.h"
#include "cpu/calling.h"
#include "os/machine/pc.h"

namespace clew::drivers {
namespace {

/// Between irq_enter and irq_exit the kernel takes itself to be in an interrupt, and the latter runs the
/// work that the handler has put off.
const Routine handling = {
    [](Bench& bench) { bench.call("irq_enter", {}); },
    [](Bench& bench) {
      const InterruptHandler handler = bench.path().interruption->handler;
      if (handler.function != 0) bench.call(handler.function, {{handler.line, 64}, {handler.data, 64}});
    },
    [](Bench& bench) {
      constexpr uint64_t wake_thread = 2;
      const InterruptHandler handler = bench.path().interruption->handler;
      if (handler.thread != 0 &&
          (handler.function == 0 || bench.settle(resize(bench.result(), 32)) == wake_thread))
        bench.path().is_thread_woken = true;
      bench.call("irq_exit", {});
    },
    [](Bench& bench) {
      const Interruption over = *std::exchange(bench.path().interruption, {});
      bench.machine().registers() = over.registers;
      pc::enable_interrupts(bench.machine().state(), true);
      bench.machine().jump(over.pc);
      bench.path().site = over.site;
    }};

} // namespace

uint64_t Bench::kernel_symbol(std::string_view name) const {
  const uint64_t address = unit.kernel_symbol(name);
  if (address == 0)
    throw UserError("the snapshot's kernel has no symbol {}, which testing a driver needs", name);
  return address;
}

void Bench::begin(Machine& machine, const Routine& workload) {
  machine_ = &machine;
  resume_at_ = kernel_symbol("startup_64");
  come_back_at_ = resume_at_ + 1;
  hooks.add({resume_at_, [this](Machine&) { resume(); }});
  hooks.add({come_back_at_, [this](Machine&) { come_back(); }});
  hooks.add({kernel_symbol("syscall_exit_to_user_mode"), [this, &workload](Machine&) {
               if (!path().positions.empty()) return;
               // Time passes only while the CPU idles, so no count of instructions decides what a path does.
               pc::hold_timers(machine_->state(), true);
               follow(workload);
               machine_->jump(resume_at_);
             }});
}

void Bench::hook(std::string_view function, std::function<void()> action) {
  if (const uint64_t address = unit.kernel_symbol(function))
    hooks.add({address, [action = std::move(action)](Machine&) { action(); }});
}

Value Bench::argument(unsigned index) const { return CallFrame(*machine_).argument(index); }
Value Bench::result() const { return call_result(*machine_, 64); }
void Bench::finish(uint64_t result) const { CallFrame(*machine_).finish({result, 64}); }

void Bench::after_return(std::function<void()> action) {
  const uint64_t top = stack_pointer(), address = read(top, 8);
  path().returns.push_back({top, address, std::move(action)});
  write(top, come_back_at_, 8);
}

void Bench::come_back() {
  const uint64_t top = stack_pointer() - 8;
  // After a tail call, several have asked for the same return.
  while (machine_->pc() == come_back_at_ && !machine_->state().ending) {
    std::vector<Path::Return>& returns = path().returns;
    const auto found = std::ranges::find(returns.rbegin(), returns.rend(), top, &Path::Return::stack_pointer);
    if (found == returns.rend())
      return abandon("the driver returns with another stack than it was called on");
    const Path::Return taken = std::move(*found);
    returns.erase(std::next(found).base());
    machine_->jump(taken.address);
    taken.action();
  }
}

void Bench::follow(const Routine& routine) const {
  path().positions.push_back({&routine, 0, stack_pointer()});
}

void Bench::leave() const { path().positions.back().next = path().positions.back().routine->size(); }

void Bench::resume() {
  while (machine_->pc() == resume_at_ && !machine_->state().ending) {
    const size_t depth = path().positions.size() - 1;
    const Path::Position position = path().positions.back();
    if (position.next < position.routine->size()) {
      machine_->registers().set(machine_->arch().stack_pointer, position.stack_pointer);
      (*position.routine)[position.next](*this);
      ++path().positions[depth].next;
    } else if (depth == 0) {
      machine_->end({Ending::Kind::Exited});
    } else {
      path().positions.pop_back();
    }
  }
}

void Bench::begin_request() const {
  Path& own = path();
  own.call_began = machine_->state().instructions;
  own.idles = own.clock_reads = own.sleeps = 0;
  own.device.polls.clear();
  own.device.is_polled = false;
}

void Bench::call(uint64_t function, std::initializer_list<Value> arguments) {
  if (!path().interruption) begin_request();
  begin_call(*machine_, function, arguments, resume_at_);
}

void Bench::call(std::string_view function, std::initializer_list<uint64_t> arguments) {
  call(kernel_symbol(function), {});
  unsigned index = 0;
  for (const uint64_t argument : arguments) CallFrame(*machine_).set_argument(index++, {argument, 64});
}

bool Bench::can_interrupt() const {
  const Path& own = path();
  return !own.handlers.empty() && own.masks <= 0 && !own.interruption &&
         pc::interrupts_enabled(machine_->state());
}

void Bench::interrupt() {
  std::vector<std::string> others;
  for (size_t i = 1; i < path().handlers.size(); ++i)
    others.push_back(fmt::format("it is for handler {}", i + 1));
  // A choice here would start the caller's own choice afresh, so only the workload has one.
  const unsigned which = activation() || others.empty() ? 0 : choose(others);
  const uint64_t place = site();
  Path& own = path();
  own.interruption = {machine_->registers(), machine_->pc(), place, own.activations.size(),
                      own.handlers[which]};
  pc::enable_interrupts(machine_->state(), false);
  follow(handling);
  machine_->jump(resume_at_);
}

} // namespace clew::drivers
