#include "analysis/plugins/host.h"

#include "analysis/select/selectors.h"
#include "base/text.h"
#include "os/linux/abi/abi.h"
#include "os/linux/system.h"

#include <fmt/core.h>

namespace clew {
namespace {

using Freedom = MachinePath::Freedom;

/// With no system it is a whole machine's, which is taken to run Linux.
std::string call_name(const System* system, uint64_t number) {
  if (system)
    if (const auto found = system->calls.find(number); found != system->calls.end())
      return std::string(found->second.name);
  static const auto of_machines = numbered_calls(*describe_abi(amd64()));
  for (const auto& [known, name] : of_machines)
    if (!system && known == number) return std::string(name);
  return std::to_string(number);
}

std::vector<ir::Code> wanted_codes(const Plugin& plugin) {
  std::vector<ir::Code> codes;
  if (plugin.instruction) codes.push_back(ir::Code::Mark);
  if (plugin.access) codes.insert(codes.end(), {ir::Code::Load, ir::Code::Store});
  return codes;
}

/// The component of a fork that starts afresh an instruction which has had its events.
struct Restart {
  uint64_t pc = 0, instructions = 0;
  auto fields() { return std::tie(pc, instructions); }
  bool merge(const Restart& /*other*/, Value /*guard*/) { return true; }
};

bool is_restart(const State& state, uint64_t pc, uint64_t instructions) {
  const Restart* restart = state.components.find<Restart>();
  return restart && restart->pc == pc && restart->instructions == instructions;
}

/// A hook runs again after a fork in a later one.
bool is_first_telling(State& state, uint64_t number) {
  PluginData& data = state.components.edit<PluginData>();
  if (const uint64_t visit = mix(state.instructions, state.thread().pc);
      std::exchange(data.last_visit, visit) != visit)
    data.told.clear();
  if (std::ranges::count(data.told, number) != 0) return false;
  data.told.push_back(number);
  return true;
}

} // namespace

template <class Call>
void PluginHost::guarded(size_t plugin, std::string_view event, Call&& call) {
  const std::lock_guard lock(mutex_);
  if (error_ || is_finished_) return;
  std::string what;
  try {
    return call();
  } catch (const std::exception& error) {
    what = escaped(error.what());
  } catch (const MemoryFault& fault) {
    what = fmt::format("there is no memory at {:#x}", fault.address);
  } catch (...) {
    what = "it threw something that is not an exception";
  }
  error_ = fmt::format("the plugin {} failed in {}: {}", escaped(plugins_[plugin].name), event, what);
  stop_.raise(StopCause::Interrupt);
}

/// One plugin's monitor of one machine.
class PluginHost::Events final : public Monitor {
public:
  Events(PluginHost& host, const Setting& setting, Machine& machine, size_t number)
      : host_(host), setting_(setting), machine_(machine), number_(number), plugin_(host.plugins_[number]),
        marks_(wanted_codes(plugin_)) {}

  bool may_compile(const ir::Block& block) override {
    return !sees(block.address) || !(plugin_.instruction || plugin_.block || plugin_.call || plugin_.access);
  }

  const uint8_t* on_block(const ir::Block& block, Arrival /*arrival*/) override {
    is_inside_ = true;
    if (!sees(block.address)) return nullptr;
    block_ = &block;
    repeats_ = is_restart(machine_.state(), block.address, machine_.state().instructions);
    if (plugin_.block && !repeats_)
      tell("block", block.address, Freedom::Control,
           [&](Path& path) { plugin_.block(path, block.bytes.size()); });
    return marks_.of(block);
  }

  void on_marked(unsigned place, const Interpreter& operands) override {
    const ir::Instruction& at = block_->code[place];
    if (at.code != ir::Code::Mark)
      return tell("access", machine_.pc(), Freedom::None, [&](MachinePath& path) {
        plugin_.access(path, {path.sample(operands.value(at.a)), at.width / 8U, at.code == ir::Code::Store});
      });
    if (std::exchange(repeats_, false)) return;
    // Before a Mark, the state still counts the last instruction as running.
    ++machine_.state().instructions;
    tell("instruction", block_->address + at.detail, Freedom::None, plugin_.instruction);
    --machine_.state().instructions;
  }

  void after_host() override { is_inside_ = false; }
  void on_fault(MemoryFault /*fault*/) override { is_inside_ = false; }

  void on_departure(const Departure& departure) override {
    is_inside_ = false;
    if (plugin_.call && departure.jump == ir::Jump::Call && sees(departure.instruction))
      tell("call", departure.instruction, Freedom::Values,
           [&](MachinePath& path) { plugin_.call(path, path.sample(departure.target)); });
  }

  void on_system_call() override {
    const System* system = setting_.rig.engine.platform->system();
    const State& state = machine_.state();
    is_inside_ = true;
    if (!plugin_.system_call || setting_.launch.board ||
        is_restart(state, machine_.arrival().from, state.instructions - 1))
      return;
    tell("system_call", machine_.arrival().from, Freedom::Values, [&](MachinePath& path) {
      const SystemCallConvention& convention = machine_.arch().system_calls;
      const uint64_t number = path.sample(machine_.registers().get(convention.number)).value;
      std::vector<Sample> arguments;
      arguments.reserve(convention.arguments.size());
      for (const Slot slot : convention.arguments)
        arguments.push_back(path.sample(machine_.registers().get(slot)));
      plugin_.system_call(path, call_name(system, number), arguments);
    });
  }

  void on_fork(const Decision& decision, State& other) override {
    if (is_inside_ && !decision.jump)
      other.components.edit<Restart>() = {other.thread().pc, other.instructions};
    if (!plugin_.fork || other.unchecked.is(0)) return;
    tell("fork", other.thread().pc, Freedom::None,
         [&](Path& path) { plugin_.fork(path, slot_of(other, number_)); });
  }

private:
  bool sees(uint64_t address) const { return plugin_.sees_all_code || setting_.unit.holds(address); }

  void tell(std::string_view event, uint64_t pc, Freedom freedom, auto&& call) {
    MachinePath path(setting_, machine_, number_, pc, freedom);
    host_.guarded(number_, event, [&] { call(path); });
  }

  PluginHost& host_;
  const Setting& setting_;
  Machine& machine_;
  size_t number_;
  const Plugin& plugin_;
  StepMarks marks_;
  const ir::Block* block_ = nullptr;
  bool is_inside_ = false; ///< an instruction, as opposed to a hook
  bool repeats_ = false;   ///< whether the next instruction has had its event
};

void PluginHost::hook_places(const Setting& setting) {
  uint64_t hooks = 0;
  for (size_t number = 0; number < plugins_.size(); ++number)
    for (const auto& at : plugins_[number].at)
      setting.rig.places.add(at.first, PlaceWatch::Role::Avoid,
                             [this, &setting, &at, number, hook = hooks++](Machine& machine) {
                               if (!is_first_telling(machine.state(), hook)) return;
                               MachinePath path(setting, machine, number, machine.pc(), Freedom::Control);
                               guarded(number, "at", [&] { at.second(path); });
                             });
}

void PluginHost::add_monitors(const Setting& setting, Machine& machine,
                              std::vector<std::unique_ptr<Monitor>>& monitors) {
  for (size_t number = 0; number < plugins_.size(); ++number) {
    const Plugin& plugin = plugins_[number];
    if (plugin.instruction || plugin.block || plugin.call || plugin.access || plugin.system_call ||
        plugin.fork)
      monitors.push_back(std::make_unique<Events>(*this, setting, machine, number));
    if (plugin.monitor) guarded(number, "monitor", [&] { monitors.push_back(plugin.monitor(machine)); });
  }
}

bool PluginHost::allow_merging() const {
  return std::ranges::all_of(plugins_, [](const Plugin& plugin) { return plugin.merge != nullptr; });
}

void PluginHost::on_merge(const Setting& setting, Machine& machine, State& both) {
  if (plugins_.empty()) return;
  machine.enter(both);
  std::vector<std::any> theirs;
  if (machine.state().components.find<PluginData>())
    theirs = std::exchange(machine.state().components.edit<PluginData>().merged, {});
  theirs.resize(plugins_.size());
  for (size_t number = 0; number < plugins_.size(); ++number) {
    MachinePath path(setting, machine, number, machine.pc(), Freedom::None);
    guarded(number, "merge", [&] { plugins_[number].merge(path, theirs[number]); });
  }
}

void PluginHost::on_end(const Setting& setting, Machine& machine) {
  constexpr std::array kinds = {"exited", "crashed", "stuck", "goal", "avoided", "unsupported", "exhausted"};
  for (size_t number = 0; number < plugins_.size(); ++number) {
    if (!plugins_[number].end) continue;
    const Ending& ending = *machine.state().ending;
    MachinePath path(setting, machine, number, machine.pc(), Freedom::None);
    guarded(number, "end", [&] {
      plugins_[number].end(
          path, {kinds[static_cast<size_t>(ending.kind)], path.sample(ending.code), ending.detail});
    });
  }
}

PluginResults PluginHost::finish() {
  // What they have gathered before an error is kept too.
  PluginResults results{.error = std::exchange(error_, {})};
  for (size_t number = 0; number < plugins_.size(); ++number) {
    if (const Plugin& plugin = plugins_[number]; plugin.report)
      guarded(number, "report", [&] { results.reports.emplace_back(plugin.name, plugin.report()); });
    if (std::optional<std::string> error = std::exchange(error_, {}); !results.error)
      results.error = std::move(error);
  }
  is_finished_ = true;
  return results;
}

} // namespace clew
