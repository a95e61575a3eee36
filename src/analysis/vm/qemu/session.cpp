#include "analysis/vm/qemu/session.h"

#include "analysis/vm/guests/clew/guest.h"

#include <utility>

namespace clew::vm {

Session::Session(Qemu& qemu) : qemu_(qemu) { qemu.add_breakpoint(CLEW_DOOR); }

void Session::give(const Launch& launch, const Snapshot& snapshot) {
  items_ = host_items(launch, snapshot);
  std::ranges::move(input_items(launch, snapshot), std::back_inserter(*items_));
  for (const auto& [name, input] : launch.guest->marked) {
    marked_names_.push_back(name);
    marked_bytes_.push_back(input.bytes);
  }
}

void Session::stop_at(uint64_t address) {
  if (places_.try_emplace(address).second && address != CLEW_DOOR) qemu_.add_breakpoint(address);
}

std::vector<uint64_t> Session::stop_at(const std::string& place, OnMachine& platform, const Places& places) {
  constexpr uint64_t compared = 32;
  const std::vector<Module> modules = platform.modules(*platform.pc().make_state());
  std::vector<uint64_t> addresses;
  for (const CodeAddress& code : places.find_code(
           place, modules, place.starts_with("0x") ? Places::Code::Anywhere : Places::Code::InFile)) {
    stop_at(addresses.emplace_back(code.address));
    if (const Module& first = modules[0];
        first.holds(code.address) && first.image != &platform.linux_kernel().image()) {
      const std::span<const uint8_t> bytes = first.image->bytes_at(code.address - first.bias);
      places_[code.address].assign(
          bytes.begin(),
          bytes.begin() + std::min({bytes.size(), compared, page_size - code.address % page_size}));
    }
  }
  return addresses;
}

std::optional<Session::Event> Session::event_at(const Qemu::Registers& registers) {
  if (const uint64_t pc = registers[Qemu::Rip]; pc != CLEW_DOOR) {
    // Code that is not paged in yet comes here again once it is.
    const std::string& code = places_[pc];
    return qemu_.read(pc, code.size()) == code ? std::optional(Event{Event::Kind::Place, pc}) : std::nullopt;
  }
  const uint64_t request = registers[Qemu::Rdi];
  if (request == CLEW_WAIT && !items_) return Event{Event::Kind::Waiting};
  if (request == CLEW_SNAPSHOT) return Event{Event::Kind::Marker};
  if (request == CLEW_END) return Event{Event::Kind::Ended, registers[Qemu::Rsi] & 0xffff};
  return std::nullopt;
}

uint64_t Session::answer(const Qemu::Registers& registers) {
  const uint64_t request = registers[Qemu::Rdi], first = registers[Qemu::Rsi], second = registers[Qemu::Rdx];
  if (request == CLEW_SYMBOLIC) {
    const std::string name =
        qemu_.read(registers[Qemu::Rcx], std::min(registers[Qemu::R8], longest_mark_name)).value_or("");
    if (const std::optional<size_t> given = marked_input(marked_names_, marks_, name))
      qemu_.write(first, marked_bytes_[*given].substr(0, second));
    marks_.push_back(name);
  }
  if (request != CLEW_DESCRIBE && request != CLEW_FETCH) return 1;
  if (!items_ || first >= items_->size()) return 0;
  const Item& item = (*items_)[first];
  qemu_.write(second, request == CLEW_FETCH ? item.bytes : item.description());
  return request == CLEW_FETCH ? item.bytes.size() : 1;
}

Session::Event Session::run(const std::function<bool()>& wants_stop) {
  for (bool is_at_stop = std::exchange(has_stopped_, true);; is_at_stop = true) {
    if (Qemu::Registers registers = qemu_.registers(); is_at_stop && registers[Qemu::Rip] != CLEW_DOOR) {
      qemu_.step_over(registers[Qemu::Rip]);
    } else if (is_at_stop) {
      registers[Qemu::Rax] = answer(registers);
      registers[Qemu::Rip] = CLEW_DOOR_RETURN;
      qemu_.set_registers(registers);
    }
    const Qemu::Stop stop = qemu_.resume(wants_stop);
    if (stop == Qemu::Stop::Output) return {Event::Kind::Output};
    if (stop == Qemu::Stop::PoweredOff) return {Event::Kind::PoweredOff};
    if (stop == Qemu::Stop::Reset) return {Event::Kind::Reset};
    if (const std::optional<Event> event = event_at(qemu_.registers())) return *event;
  }
}

} // namespace clew::vm
