// The local APIC and the I/O APIC, and the wiring of the interrupt lines.
#include "os/machine/devices/board.h"

#include <bit>

namespace clew::pc {
namespace {

using Vectors = std::array<uint32_t, 8>;

constexpr uint32_t masked = 1 << 16, level_triggered = 1 << 15, awaits_end = 1 << 14, logical = 1 << 11;
constexpr uint32_t periodic = 1 << 17, software_enabled = 1 << 8, hardware_enabled = 1 << 11;
constexpr unsigned timer_entry = 0, lint0_entry = 3, lowest_priority = 1, external = 7;

enum Register : unsigned {
  identity = 0x02,
  version = 0x03,
  task_priority = 0x08,
  processor_priority = 0x0a,
  end_of_interrupt = 0x0b,
  logical_destination = 0x0d,
  destination_format = 0x0e,
  spurious = 0x0f,
  in_service = 0x10,
  trigger_modes = 0x18,
  requests = 0x20,
  error_status = 0x28,
  command_low = 0x30,
  command_high = 0x31,
  first_entry = 0x32,
  initial_count = 0x38,
  current_count = 0x39,
  divider = 0x3e,
};

unsigned delivery_mode(uint64_t entry) { return entry >> 8 & 7; }

void assign(Vectors& vectors, uint8_t vector, bool is_set) {
  vectors[vector / 32] = (vectors[vector / 32] & ~(1U << vector % 32)) | uint32_t{is_set} << vector % 32;
}

/// 0 if there is none.
unsigned highest(const Vectors& vectors) {
  for (unsigned word = vectors.size(); word-- > 0;)
    if (vectors[word] != 0) return 32 * word + std::bit_width(vectors[word]) - 1;
  return 0;
}

unsigned priority_of(const LocalApic& apic) {
  const unsigned serving = highest(apic.in_service) & 0xf0;
  return (apic.task_priority & 0xf0) >= serving ? apic.task_priority : serving;
}

std::optional<uint8_t> pending_in(const LocalApic& apic) {
  const unsigned vector = highest(apic.requested);
  if ((apic.spurious & software_enabled) == 0 || vector >> 4 <= priority_of(apic) >> 4) return std::nullopt;
  return vector;
}

std::optional<unsigned> pending_on_pics(const Board& board) {
  const LocalApic& apic = board.chipset.local_apic;
  const bool passes =
      (apic.base & hardware_enabled) == 0 ||
      ((apic.lvt[lint0_entry] & masked) == 0 && delivery_mode(apic.lvt[lint0_entry]) == external);
  return passes ? pending_pic_line(board.chipset.pics) : std::nullopt;
}

/// `message` has the form of a redirection entry or of the command register.
void send(LocalApic& apic, uint64_t message, bool is_for_self, bool is_level_triggered) {
  const unsigned destination = message >> 56;
  if (!is_for_self && ((message & logical) != 0 ? (destination & apic.logical_destination) == 0
                                                : destination != apic.id && destination != 0xff))
    return;
  if (delivery_mode(message) > lowest_priority)
    throw Unmodelled("interrupts of the delivery mode {}, such as NMIs", delivery_mode(message));
  request_in_apic(apic, message, is_level_triggered);
}

void serve_io_apic(Chipset& chipset) {
  IoApic& apic = chipset.io_apic;
  for (uint32_t rest = apic.requested; rest != 0; rest &= rest - 1) {
    const unsigned pin = std::countr_zero(rest);
    uint64_t& entry = apic.redirections[pin];
    if ((entry & (masked | awaits_end)) != 0) continue;
    if ((entry & level_triggered) != 0)
      entry |= awaits_end;
    else
      apic.requested &= ~(1U << pin);
    send(chipset.local_apic, entry, false, (entry & level_triggered) != 0);
  }
}

void end_in_io_apic(Chipset& chipset, uint8_t vector) {
  for (uint64_t& entry : chipset.io_apic.redirections)
    if (static_cast<uint8_t>(entry) == vector) entry &= ~uint64_t{awaits_end};
  serve_io_apic(chipset);
}

/// The timer's line goes to the third pin, as ACPI's tables say.
unsigned pin_of(unsigned line) { return line == 0 ? 2 : line; }

unsigned shift_of(const LocalApic& apic) { return (((apic.divide & 3) | (apic.divide >> 1 & 4)) + 1) & 7; }

uint32_t count_at(const LocalApic& apic, uint64_t now) {
  const uint64_t passed = (now - apic.loaded_at) >> shift_of(apic), initial = apic.initial_count;
  return initial -
         ((apic.lvt[timer_entry] & periodic) != 0 ? passed % (initial + 1) : std::min(passed, initial));
}

} // namespace

void request_in_apic(LocalApic& apic, uint8_t vector, bool is_level_triggered) {
  assign(apic.requested, vector, true);
  assign(apic.level_triggered, vector, is_level_triggered);
}

void set_line(Board& board, unsigned line, bool level) {
  const uint32_t bit = 1U << line, pin = 1U << pin_of(line);
  const bool rises = level && (board.raised_lines & bit) == 0;
  board.raised_lines = level ? board.raised_lines | bit : board.raised_lines & ~bit;
  if (line < 16) set_pic_line(board.chipset.pics, line, level);
  IoApic& apic = board.chipset.io_apic;
  const uint64_t entry = apic.redirections[pin_of(line)];
  if ((entry & level_triggered) != 0)
    apic.requested = level ? apic.requested | pin : apic.requested & ~pin;
  else if (rises && (entry & masked) == 0)
    apic.requested |= pin;
  serve_io_apic(board.chipset);
}

std::optional<uint8_t> pending_vector(const Board& board) {
  if (const std::optional<unsigned> line = pending_on_pics(board))
    return board.chipset.pics[*line / 8].vector_base + *line % 8;
  return pending_in(board.chipset.local_apic);
}

void acknowledge(Board& board) {
  if (const std::optional<unsigned> line = pending_on_pics(board))
    return acknowledge_pic_line(board.chipset.pics, *line);
  LocalApic& apic = board.chipset.local_apic;
  const uint8_t vector = highest(apic.requested);
  assign(apic.requested, vector, false);
  assign(apic.in_service, vector, true);
}

uint64_t apic_deadline(const Board& board) {
  const LocalApic& apic = board.chipset.local_apic;
  if (apic.is_overdue) return board.times.apic_seen;
  if ((apic.lvt[timer_entry] & masked) != 0 || apic.initial_count == 0) return never;
  const uint64_t period = (apic.initial_count + uint64_t{1}) << shift_of(apic);
  const uint64_t fired = (board.times.apic_seen - apic.loaded_at) / period;
  return fired == 0 || (apic.lvt[timer_entry] & periodic) != 0 ? apic.loaded_at + (fired + 1) * period
                                                               : never;
}

void run_apic_timer(Board& board, uint64_t now) {
  if (apic_deadline(board) > now) return;
  LocalApic& apic = board.chipset.local_apic;
  request_in_apic(apic, apic.lvt[timer_entry], false);
  apic.is_overdue = false;
  board.times.apic_seen = now;
}

uint32_t read_local_apic(const Board& board, unsigned offset, uint64_t now) {
  const LocalApic& apic = board.chipset.local_apic;
  const unsigned index = offset / 16;
  switch (index) {
  case identity: return apic.id << 24;
  case version: return 0x50014;
  case task_priority: return apic.task_priority;
  case processor_priority: return priority_of(apic);
  case end_of_interrupt:
  case error_status: return 0;
  case logical_destination: return apic.logical_destination << 24;
  case destination_format: return apic.destination_mode << 28 | 0xfffffff;
  case spurious: return apic.spurious;
  case in_service ... in_service + 7: return apic.in_service[index % 8];
  case trigger_modes ... trigger_modes + 7: return apic.level_triggered[index % 8];
  case requests ... requests + 7: return apic.requested[index % 8];
  case command_low:
  case command_high: return apic.command[index % 2];
  case first_entry ... initial_count - 1: return apic.lvt[index - first_entry];
  case initial_count: return apic.initial_count;
  case current_count: return count_at(apic, now);
  case divider: return apic.divide;
  default: throw Unmodelled("the local APIC's register {:#x}", offset);
  }
}

void write_local_apic(Board& board, unsigned offset, uint32_t value, uint64_t now) {
  constexpr unsigned all_others = 3;
  LocalApic& apic = board.chipset.local_apic;
  const unsigned index = offset / 16;
  if (index == first_entry || index == initial_count || index == divider) board.times.apic_seen = now;
  switch (index) {
  case identity: apic.id = value >> 24; break;
  case task_priority: apic.task_priority = value & 0xff; break;
  case end_of_interrupt: {
    const unsigned vector = highest(apic.in_service);
    assign(apic.in_service, vector, false);
    if ((apic.level_triggered[vector / 32] >> vector % 32 & 1) != 0) end_in_io_apic(board.chipset, vector);
    break;
  }
  case logical_destination: apic.logical_destination = value >> 24; break;
  case destination_format: apic.destination_mode = value >> 28; break;
  case spurious: apic.spurious = value & 0x1ff; break;
  case error_status: break;
  case command_low:
    apic.command[0] = value;
    if (const unsigned shorthand = value >> 18 & 3; shorthand != all_others)
      send(apic, uint64_t{apic.command[1]} << 32 | value, shorthand != 0, false);
    break;
  case command_high: apic.command[1] = value; break;
  case first_entry ... initial_count - 1: apic.lvt[index - first_entry] = value; break;
  case initial_count:
    apic.initial_count = value;
    apic.loaded_at = now;
    break;
  case divider: apic.divide = value & 0xb; break;
  default: throw Unmodelled("writing to the local APIC's register {:#x}", offset);
  }
}

namespace {

enum IoOffset : unsigned { selector = 0, window = 0x10, io_end_of_interrupt = 0x40 };
constexpr unsigned first_redirection = 0x10;

} // namespace

uint32_t read_io_apic(const IoApic& apic, unsigned offset) {
  constexpr uint32_t io_version = 0x170020;
  if (offset != window) return offset == selector ? apic.selected : 0;
  if (const unsigned pin = (apic.selected - first_redirection) / 2; pin < apic.redirections.size())
    return apic.redirections[pin] >> 32 * (apic.selected % 2);
  return apic.selected == 1 ? io_version : apic.selected < 3 ? apic.id << 24 : 0;
}

void write_io_apic(Board& board, unsigned offset, uint32_t value) {
  constexpr uint64_t read_only = awaits_end | 1 << 12;
  IoApic& apic = board.chipset.io_apic;
  if (offset == selector) apic.selected = value & 0xff;
  if (offset == io_end_of_interrupt) end_in_io_apic(board.chipset, value);
  if (offset != window) return;
  if (apic.selected == 0) apic.id = value >> 24 & 15;
  const unsigned pin = (apic.selected - first_redirection) / 2, shift = 32 * (apic.selected % 2);
  if (pin >= apic.redirections.size()) return;
  uint64_t& entry = apic.redirections[pin];
  const uint64_t written = low_mask(32) << shift & ~read_only;
  entry = (entry & ~written) | (uint64_t{value} << shift & written);
  if ((entry & level_triggered) == 0)
    entry &= ~uint64_t{awaits_end};
  else if (pin != 0 && (board.raised_lines >> (pin == pin_of(0) ? 0 : pin) & 1) != 0)
    apic.requested |= 1U << pin;
  serve_io_apic(board.chipset);
}

} // namespace clew::pc
