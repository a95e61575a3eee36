#include "os/resolvers.h"

#include "cpu/calling.h"

namespace clew {
namespace {

/// The thread's component, while it is in a resolver.
struct Resolving {
  std::vector<size_t> listeners; ///< by number
  uint64_t return_address = 0;
  auto fields() { return std::tie(listeners, return_address); }
};

} // namespace

void ResolverWatch::watch(uint64_t resolver, Listener listener) {
  const std::lock_guard lock(mutex_);
  const size_t kept = listeners_.size();
  listeners_.push_back(std::move(listener));
  hooks_.add({resolver, [this, kept](Machine& machine) {
                const uint64_t caller = machine.concretize(CallFrame(machine).return_address());
                Resolving& resolving = machine.state().thread().components.edit<Resolving>();
                resolving.listeners.push_back(kept);
                resolving.return_address = caller;
                const std::lock_guard guard(mutex_);
                if (return_addresses_.insert(caller).second)
                  hooks_.add({caller, [this](Machine& returned) { on_return(returned); }});
              }});
}

void ResolverWatch::on_return(Machine& machine) {
  const Resolving* resolving = machine.state().thread().components.find<Resolving>();
  if (!resolving || resolving->return_address != machine.pc()) return;
  const uint64_t function = machine.concretize(machine.registers().get(machine.arch().calls.result));
  for (const size_t number :
       std::exchange(machine.state().thread().components.edit<Resolving>(), {}).listeners) {
    std::unique_lock lock(mutex_);
    const Listener& listener = listeners_[number];
    lock.unlock();
    listener(machine, function);
  }
}

} // namespace clew
