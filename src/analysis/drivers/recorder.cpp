#include "analysis/drivers/recorder.h"

#include "arch/x86_machine.h"

#include <fmt/core.h>

namespace clew::drivers {

void Recorder::add(char kind, uint64_t first, uint64_t second, uint64_t third, uint64_t fourth,
                   std::string_view remark) {
  lines_ += fmt::format("{} {:x} {:x} {:x} {:x}{}{}\n", kind, first, second, third, fourth,
                        remark.empty() ? "" : " # ", remark);
}

void Recorder::note_register(Slot slot) { add('s', slot, bench_.machine().registers().get(slot).number()); }

void Recorder::nest(Place place, std::function<void()> on_return) {
  nesting_.push_back(place);
  bench_.after_return([this, depth = nesting_.size(), on_return = std::move(on_return)] {
    is_tangled_ |= nesting_.size() != depth;
    nesting_.pop_back();
    on_return();
  });
}

void Recorder::on_block(uint64_t address) {
  blocks_.insert(address);
  if (!nesting_.empty() && nesting_.back() == Place::Driver) return;
  add('e', address, 0, 0, 0, bench_.unit.describe(address));
  for (Slot slot = x86_slot::general; slot < x86_slot::general + 16; ++slot) note_register(slot);
  for (const Slot slot : {x86_slot::direction, x86_slot::gs_base, Slot{x86_slot::interrupt_flag}})
    note_register(slot);
  nest(Place::Driver, [this] { add('x'); });
}

void Recorder::on_call(uint64_t function) {
  if (const std::optional<Accessor> accessor = accessor_at(bench_.unit, function)) {
    device_address_ = bench_.argument(accessor->writes ? 1 : 0).number();
    if (accessor->is_config && !accessor->writes) forget(bench_.argument(2).number(), accessor->size);
    return nest(Place::Accessor, [] {});
  }
  add('k', function, 0, 0, 0, bench_.unit.describe(function));
  nest(Place::Kernel, [this] {
    add('b');
    for (const Slot slot :
         std::initializer_list<Slot>{x86_slot::ax, x86_slot::cx, x86_slot::dx, x86_slot::interrupt_flag})
      note_register(slot);
  });
}

void Recorder::on_load(uint64_t address, unsigned size) {
  const AddressSpace& memory = bench_.machine().memory();
  if (memory.accessible(address, size, 0) < size) return void(device_address_ = address);
  const uint64_t value = memory.read(address, size).number();
  bool is_news = false;
  for (unsigned i = 0; i < size; ++i) {
    const uint8_t byte = value >> 8 * i;
    const auto [known, is_new] = known_.try_emplace(address + i, byte);
    is_news |= std::exchange(known->second, byte) != byte || is_new;
  }
  if (is_news) add('m', loads_, address, size, value);
  ++loads_;
}

void Recorder::on_store(uint64_t address, Value value) {
  if (bench_.machine().memory().accessible(address, 1, 0) == 0) return void(device_address_ = address);
  for (unsigned i = 0; i < value.width() / 8; ++i) known_[address + i] = value.number() >> 8 * i;
}

void Recorder::forget(uint64_t address, uint64_t size) {
  for (uint64_t i = 0; i < size; ++i) known_.erase(address + i);
}

void Recorder::add_to_sequence(std::string access) {
  const Activation* running = bench_.activation();
  if (!running) return;
  Sequence& sequence = sequences_[running->serial];
  sequence.entry = bench_.unit.describe(running->function);
  if (!sequence.accesses.empty() && sequence.accesses.back().first == access)
    ++sequence.accesses.back().second;
  else
    sequence.accesses.emplace_back(std::move(access), 1);
}

void Recorder::on_io(pc::Space space, uint64_t address, Label label, Access access, Value value) {
  const std::string& name = bench_.text_of(label);
  add_to_sequence(fmt::format("{}{} {} {} {:#x}", access == Read ? "read" : "write", value.width(), name,
                              access == Read ? "->" : "<-", value.number()));
  if (nesting_.empty() || nesting_.back() == Place::Kernel) return;
  if (space == pc::Space::Memory) device_pages_.insert(page_of(address = device_address_));
  if (space == pc::Space::PciConfig) address &= 0xff;
  // The machine itself loads what a string instruction sends.
  if (nesting_.back() == Place::Driver && space == pc::Space::Port &&
      bench_.unit.instruction(bench_.path().site).find("outs") != std::string::npos)
    add('m', loads_++, 0, value.width() / 8, value.number());
  add(access == Read ? 'r' : 'w', static_cast<uint64_t>(space), address, value.width() / 8, value.number(),
      name);
}

std::string Recorder::text() const {
  std::string pages;
  for (const uint64_t page : device_pages_) pages += fmt::format("d {:x} 0 0 0\n", page);
  return pages + lines_;
}

std::vector<IoSequence> Recorder::sequences() const {
  std::vector<IoSequence> all;
  for (const auto& [serial, sequence] : sequences_) {
    IoSequence& made = all.emplace_back(IoSequence{sequence.entry});
    for (const auto& [access, times] : sequence.accesses)
      made.accesses.push_back(times == 1 ? access : fmt::format("{} ({} times)", access, times));
  }
  return all;
}

} // namespace clew::drivers
