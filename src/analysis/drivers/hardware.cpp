#include "analysis/drivers/hardware.h"

#include "analysis/drivers/recorder.h"
#include "arch/x86.h"

#include <cstring>
#include <fmt/core.h>
#include <linux/pci_regs.h>

namespace clew::drivers {
namespace {

/// After this many rounds that forked, the device is stuck at its last answer. Each of those forks has the
/// path on which it changes its mind.
constexpr unsigned most_tested_rounds = 3;
constexpr unsigned rounds_before_digests = 8, endless_rounds = 1000;
/// Only a few paths sit out a long wait at one place, and none a longer one than this.
constexpr unsigned long_rounds = 1100, patient_paths = 2, most_rounds = 200'000;
constexpr uint64_t long_instructions = 300'000;

uint32_t bar_of(const Device& device, unsigned index) {
  uint32_t word = 0;
  std::memcpy(&word, &device.header[PCI_BASE_ADDRESS_0 + 4 * index], sizeof word);
  return word;
}

} // namespace

void Hardware::plug(const PciIdentity& identity, const std::array<Bar, 6>& bars) {
  constexpr uint8_t line = 11;
  Device& device = bench_.path().device;
  device.identity = identity;
  device.bars = bars;
  const auto put = [&](unsigned offset, auto number) {
    std::memcpy(&device.header[offset], &number, sizeof number);
  };
  put(PCI_VENDOR_ID, identity.vendor);
  put(PCI_DEVICE_ID, identity.device);
  put(PCI_CLASS_REVISION, identity.class_code << 8);
  put(PCI_SUBSYSTEM_VENDOR_ID, identity.subsystem_vendor);
  put(PCI_SUBSYSTEM_ID, identity.subsystem);
  put(PCI_INTERRUPT_LINE, line);
  put(PCI_INTERRUPT_PIN, uint8_t{1});
  for (unsigned i = 0; i < bars.size(); ++i) write_header(PCI_BASE_ADDRESS_0 + 4 * i, Value(0, 32));
}

Value Hardware::read_header(uint64_t offset, unsigned size) {
  uint64_t number = 0;
  if (offset + size <= PCI_STD_HEADER_SIZEOF)
    std::memcpy(&number, &bench_.path().device.header[offset], size);
  const Value held(number, 8 * size);
  return offset == PCI_REVISION_ID
             ? held | resize(bench_.draw(bench_.label("the revision"), 8, 0x20), 8 * size)
             : held;
}

void Hardware::write_header(uint64_t offset, Value value) {
  const uint64_t number = bench_.settle(value);
  Device& device = bench_.path().device;
  for (uint64_t at = offset; at < offset + value.width() / 8; ++at) {
    uint8_t byte = number >> 8 * (at - offset);
    if (const uint64_t index = (at - PCI_BASE_ADDRESS_0) / 4; index < device.bars.size()) {
      const Bar& bar = device.bars[index];
      byte = (byte & -bar.size >> 8 * (at % 4)) | (at % 4 == 0 && bar.has_ports);
    } else if (at != PCI_COMMAND && at != PCI_COMMAND + 1 && at != PCI_CACHE_LINE_SIZE &&
               at != PCI_LATENCY_TIMER) {
      continue;
    }
    device.header[at] = byte;
  }
}

std::optional<Hardware::Place> Hardware::place_of(pc::Space space, uint64_t address) const {
  if (!bench_.is_started) return std::nullopt;
  const Device& device = bench_.path().device;
  const bool is_port = space == pc::Space::Port;
  if (space == pc::Space::PciConfig)
    return device.identity && address >> 8 == device_function
               ? std::optional(Place{"config", false, address & 0xff})
               : std::nullopt;
  for (unsigned i = 0; i < device.bars.size(); ++i)
    if (const uint64_t start = bar_of(device, i) & ~uint32_t{3};
        device.bars[i].has_ports == is_port && start != 0 && address - start < device.bars[i].size)
      return Place{fmt::format("bar{}", i), is_port, address - start};
  for (const Device::Window& window : device.fixed)
    if (window.has_ports == is_port && address - window.start < window.size && bench_.activation())
      return Place{is_port ? "ports" : "memory", is_port, address};
  return std::nullopt;
}

Label Hardware::label_of(const Place& place) {
  return bench_.label(fmt::format("{}{}+{:#x}", place.is_port && place.space != "ports" ? "port " : "",
                                  place.space, place.offset));
}

Register& Hardware::register_at(const Place& place, unsigned size) {
  Register& known =
      registers_
          .try_emplace({label_of(place), 8 * size}, Register{place.space, place.is_port, place.offset, size})
          .first->second;
  if (const Unit::Extent* function = bench_.unit.extent_at(bench_.site()))
    known.functions.insert(function->name);
  return known;
}

std::optional<Value> Hardware::read(Machine& /*machine*/, pc::Space space, uint64_t address, unsigned size) {
  const std::optional<Place> place = place_of(space, address);
  if (!place) return std::nullopt;
  const bool is_config = space == pc::Space::PciConfig;
  const bool is_drivers =
      bench_.activation() && (!is_config || accessor_at(bench_.unit, bench_.path().target));
  if (is_config && !is_drivers) return read_header(place->offset, size);
  const Label label = label_of(*place);
  const Value value = is_config && place->offset < PCI_STD_HEADER_SIZEOF ? read_header(place->offset, size)
                                                                         : answer(label, 8 * size, label);
  register_at(*place, size).is_read = true;
  if (Recorder* recorder = bench_.recorder()) recorder->on_io(space, address, label, Read, value);
  return value;
}

bool Hardware::write(Machine& /*machine*/, pc::Space space, uint64_t address, Value value) {
  constexpr size_t most_values = 12;
  const std::optional<Place> place = place_of(space, address);
  if (!place) return false;
  if (space == pc::Space::PciConfig) {
    if (place->offset < PCI_STD_HEADER_SIZEOF) write_header(place->offset, value);
    if (!bench_.activation() || !accessor_at(bench_.unit, bench_.path().target)) return true;
  }
  Register& known = register_at(*place, value.width() / 8);
  known.is_written = true;
  if (value.is_symbolic() || (known.values.size() == most_values && !known.values.contains(value.number())))
    known.has_other_values = true;
  else if (!bench_.replay)
    known.values.insert(value.number());
  if (Recorder* recorder = bench_.recorder()) recorder->on_io(space, address, label_of(*place), Write, value);
  return true;
}

void Hardware::on_idle(Machine& /*machine*/) {
  constexpr unsigned most_idles = 1000;
  if (bench_.is_started && ++bench_.path().idles > most_idles)
    bench_.abandon(fmt::format("a path slept on and on after {}", bench_.unit.describe(bench_.site())));
}

void Hardware::refresh(uint64_t address, unsigned size, uint64_t offset) {
  const Value value = answer(bench_.label(fmt::format("dma+{:#x}", offset)), 8 * size, 0);
  bench_.machine().memory().write(address, value);
}

uint64_t Hardware::hash_of_registers() const {
  uint64_t hash = 0;
  for (unsigned slot = x86_slot::general; slot < x86_slot::general + x86_slot::register_count(64); ++slot)
    hash = mix(hash, bench_.evaluate(bench_.machine().registers().get(slot)));
  return hash;
}

/// The model first takes the answer for the last one at this place, so a path that has found a device ready
/// goes on finding it so.
Value Hardware::answer(Label label, unsigned bits, uint64_t identity) {
  uint64_t context = mix(mix(identity, bench_.site()), bits);
  if (const Activation* running = bench_.activation())
    for (const Activation::Caller& caller : running->callers) context = mix(context, caller.instruction);
  const State& state = bench_.machine().state();
  Path& path = bench_.path();
  Poll& poll = path.device.polls[context];
  const uint64_t guess = poll.variable != 0 ? state.path.model().get(poll.variable)
                         : path.noise != 0  ? mix(path.noise, context)
                                            : 0;
  const Value value = poll.tested_rounds < most_tested_rounds ? bench_.draw(label, bits, guess)
                                                              : bench_.repeat(label, bits, guess);
  if (value.is_symbolic()) poll.variable = value.term()->variable;
  path.device.untested_poll = context;
  if (++poll.rounds == rounds_before_digests) poll.began = state.instructions;
  if (poll.rounds >= rounds_before_digests) check_progress(poll, context, label, bench_.evaluate(value));
  return value;
}

void Hardware::check_progress(Poll& poll, uint64_t context, Label label, uint64_t value) {
  Device& device = bench_.path().device;
  device.is_polled = true;
  const Activation* running = bench_.activation();
  const uint64_t effects = device.effects - std::exchange(poll.effects, device.effects);
  const uint64_t digest =
      mix(mix(mix(hash_of_registers(), effects), value), running ? running->serial : poll.rounds);
  poll.idle_rounds = std::exchange(poll.digest, digest) == digest ? poll.idle_rounds + 1 : 0;
  if (poll.idle_rounds == endless_rounds)
    return bench_.report(
        "endless-polling",
        fmt::format("the loop neither counts its rounds nor looks at a clock, so it never ends "
                    "while {} reads {:#x}",
                    bench_.text_of(label), value));
  if (poll.tested_rounds < most_tested_rounds) return;
  const bool is_long =
      poll.rounds == long_rounds || bench_.machine().state().instructions - poll.began > long_instructions;
  const bool is_one_too_many =
      is_long && std::exchange(poll.began, 0) != 0 && ++long_polls_[context] > patient_paths;
  if (is_one_too_many || poll.rounds == most_rounds)
    bench_.abandon(fmt::format("a path polled for long at {}", bench_.unit.describe(bench_.site())));
}

void Hardware::on_fork(Value condition) {
  Device& device = bench_.path().device;
  if (const auto poll = device.polls.find(std::exchange(device.untested_poll, 0)); poll != device.polls.end())
    ++poll->second.tested_rounds;

  const Term variable = condition.is_symbolic() ? condition.term()->sole_variable : nullptr;
  const auto known =
      variable ? registers_.find({Bench::label_of(variable), variable->width()}) : registers_.end();
  if (known == registers_.end() || !measured_.emplace(bench_.site(), known->first.first).second) return;
  Model model = bench_.machine().state().path.model();
  const auto outcome = [&](uint64_t number) {
    return model.set(variable->variable, number), model.evaluate(condition);
  };
  for (const uint64_t base : {model.get(variable->variable), uint64_t{0}, low_mask(variable->width())})
    for (unsigned bit = 0; bit < variable->width(); ++bit)
      if (outcome(base) != outcome(base ^ uint64_t{1} << bit))
        known->second.tested_bits |= uint64_t{1} << bit;
}

std::vector<Register> Hardware::registers() const {
  std::vector<Register> all;
  for (const auto& [key, one] : registers_) all.push_back(one);
  std::ranges::sort(
      all, {}, [](const Register& one) { return std::tie(one.space, one.is_port, one.offset, one.size); });
  return all;
}

} // namespace clew::drivers
