#include "analysis/plugins/machine_path.h"

#include "analysis/select/injections.h"
#include "base/error.h"
#include "base/text.h"
#include "cpu/calling.h"
#include "os/input/input_list.h"

namespace clew {

std::any& slot_of(State& state, size_t plugin) {
  std::vector<std::any>& slots = state.components.edit<PluginData>().slots;
  if (slots.size() <= plugin) slots.resize(plugin + 1);
  return slots[plugin];
}

std::string MachinePath::plugin_name() const { return escaped(setting_.selection.plugins[plugin_].name); }

std::string MachinePath::describe(uint64_t address) const {
  return setting_.rig.engine.places.describe(setting_.locate(machine_, address));
}

std::string MachinePath::function(uint64_t address) const {
  return setting_.rig.engine.places.function_of(setting_.locate(machine_, address));
}

uint64_t MachinePath::address_of(std::string_view place) const {
  return setting_.rig.engine.places.find_data(place, machine_);
}

Slot MachinePath::register_named(std::string_view name) const {
  const Arch& arch = machine_.arch();
  if (name == "result") return arch.calls.result;
  if (name == "sp") return arch.stack_pointer;
  const auto found = std::ranges::find(arch.slots, name, &SlotInfo::name);
  if (found == arch.slots.end()) throw UserError("{} has no register {}", arch.name, name);
  return found - arch.slots.begin();
}

Sample MachinePath::argument(unsigned index) const {
  const Arch& arch = machine_.arch();
  if (index < arch.calls.arguments.size())
    return sample(machine_.registers().get(arch.calls.arguments[index]));
  const uint64_t place = reg("sp").value + arch.calls.first_stack_argument +
                         (index - arch.calls.arguments.size()) * arch.word_bytes();
  check_memory(place, arch.word_bytes());
  return sample(machine_.in_byte_order(machine_.memory().read(place, arch.word_bytes())));
}

void MachinePath::check_memory(uint64_t address, size_t size) const {
  constexpr size_t largest = 1 << 24;
  if (size >= largest || machine_.memory().accessible(address, size, Read) < size)
    throw UserError("the {} bytes at {:#x} are not all in memory, or are too many", size, address);
}

std::string MachinePath::read(uint64_t address, size_t size) const {
  check_memory(address, size);
  std::string bytes;
  for (size_t i = 0; i < size; ++i)
    bytes += static_cast<char>(sample(machine_.memory().read(address + i, 1)).value);
  return bytes;
}

std::string MachinePath::input(std::string_view name) const {
  const Launch launch = setting_.rig.staging.answer(machine_);
  std::optional<std::string> found;
  for_each_input(launch, [&](InputId id, const Input& one) {
    if (input_key(launch, id) == name) found = one.bytes;
  });
  if (!found) throw UserError("there is no input {}", name);
  return *found;
}

void MachinePath::begin_change(std::string_view method, Freedom needed) {
  if (freedom_ < needed)
    throw UserError("{} works only in the events at{}", method,
                    needed == Freedom::Control ? " and block" : ", block, call and system_call");
  report_gap(machine_, fmt::format("the plugin {} changes what the program sees", plugin_name()));
}

Occasion MachinePath::next_occasion() { return count_occasion(machine_.state(), ~pc_); }

void MachinePath::make_symbolic(uint64_t address, size_t size, std::string_view name) {
  check_memory(address, size);
  begin_change("make_symbolic", Freedom::Values);
  Injected injected{
      .name = escaped(name), .before = escaped(name) + " is ", .pc = pc_, .occasion = next_occasion()};
  const Recipe* recipe = recipe_for(setting_.selection, injected.occasion);
  std::string replayed = recipe ? recipe->bytes : "";
  replayed.resize(size);
  for (size_t i = 0; i < size; ++i)
    machine_.memory().write(address + i,
                            injected.bytes.emplace_back(setting_.selection.recipes
                                                            ? Value(static_cast<uint8_t>(replayed[i]), 8)
                                                            : injected_symbol(machine_, 8, i)));
  note_injection(machine_.state(), std::move(injected));
}

Value MachinePath::inject_number(const std::string& name, std::string_view verb, int64_t low, int64_t high) {
  if (high < low) throw UserError("there is no number from {} to {}", low, high);
  const Occasion occasion = next_occasion();
  const Recipe* recipe = recipe_for(setting_.selection, occasion);
  const Value number = setting_.selection.recipes ? machine_.word(recipe ? recipe->number : low)
                                                  : injected_number(machine_, low, high);
  note_injection(machine_.state(), {.name = name,
                                    .before = fmt::format("{} {} ", name, verb),
                                    .pc = pc_,
                                    .number = number,
                                    .occasion = occasion});
  return number;
}

void MachinePath::inject(std::string_view reg, int64_t low, int64_t high) {
  const Slot slot = register_named(reg);
  if (machine_.arch().flags.contains(slot)) throw UserError("{} holds flags, which cannot be injected", reg);
  begin_change("inject", Freedom::Values);
  machine_.registers().set(
      slot, resize(inject_number(escaped(reg), "is", low, high), machine_.registers().get(slot).width()));
}

void MachinePath::skip(int64_t low, int64_t high) {
  begin_change("skip", Freedom::Control);
  const std::string name = function(pc_);
  CallFrame(machine_).finish(inject_number(name.empty() ? "the call" : name, "returns", low, high));
  freedom_ = Freedom::Values;
}

void MachinePath::end(std::string_view reason) {
  if (machine_.state().ending) return;
  report_gap(machine_, fmt::format("the plugin {} ended a path: {}", plugin_name(), escaped(reason)));
  machine_.end({Ending::Kind::Avoided, {}, escaped(reason)});
}

} // namespace clew
