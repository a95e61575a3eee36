#include "os/machine/devices/board.h"

namespace clew::pc {
namespace {

constexpr uint64_t tick = 10, capabilities = (tick * 1'000'000) << 32 | 0x8086a201;
constexpr uint64_t running = 1, replaces_legacy = 2;
constexpr uint64_t level_triggered = 2, enabled = 4, periodic = 8, sets_value = 0x40, narrow = 0x100,
                   writable = 0x3f4e;
enum Offset : unsigned {
  general = 0x10,
  status = 0x20,
  counter = 0xf0,
  first_timer = 0x100,
  timer_size = 0x20
};

uint64_t counter_at(const Board& board, uint64_t time) {
  const Hpet& hpet = board.chipset.hpet;
  return hpet.counter + ((hpet.config & running) != 0 ? time / tick - board.times.hpet_seen / tick : 0);
}

uint64_t mask_of(const Hpet::Timer& timer) { return low_mask((timer.config & narrow) != 0 ? 32 : 64); }

uint64_t deadline_of(const Board& board, const Hpet::Timer& timer) {
  const Hpet& hpet = board.chipset.hpet;
  if ((hpet.config & running) == 0 || (timer.config & enabled) == 0) return never;
  // A comparator that has just matched does so again when the counter has wrapped around.
  const uint64_t further = (timer.comparator - hpet.counter - 1) & mask_of(timer);
  return further >> 56 != 0 ? never : (board.times.hpet_seen / tick + further + 1) * tick;
}

unsigned line_of(const Hpet& hpet, unsigned number) {
  constexpr unsigned clock_line = 8, first_line_of_pin = 2;
  if ((hpet.config & replaces_legacy) != 0 && number < 2) return number * clock_line;
  const unsigned pin = hpet.timers[number].config >> 9 & 31;
  if (pin >= IoApic().redirections.size()) throw Unmodelled("the HPET's route {}", pin);
  return pin == first_line_of_pin ? 0 : pin;
}

void catch_up(Board& board, uint64_t now) {
  board.chipset.hpet.counter = counter_at(board, now);
  board.times.hpet_seen = now;
}

Hpet::Timer& timer_at(Hpet& hpet, unsigned offset) {
  const unsigned number = (offset - first_timer) / timer_size;
  if (number >= hpet.timers.size() || offset % timer_size > 8)
    throw Unmodelled("the HPET's register {:#x}", offset);
  return hpet.timers[number];
}

} // namespace

uint64_t hpet_deadline(const Board& board) {
  uint64_t first = never;
  for (const Hpet::Timer& timer : board.chipset.hpet.timers)
    first = std::min(first, deadline_of(board, timer));
  return first;
}

void run_hpet(Board& board, uint64_t now) {
  if (hpet_deadline(board) > now) return;
  Hpet& hpet = board.chipset.hpet;
  for (unsigned number = 0; number < hpet.timers.size(); ++number) {
    Hpet::Timer& timer = hpet.timers[number];
    if (deadline_of(board, timer) > now) continue;
    if ((timer.config & periodic) != 0 && timer.period != 0) {
      const uint64_t late = (counter_at(board, now) - timer.comparator) & mask_of(timer);
      timer.comparator = (timer.comparator + (late / timer.period + 1) * timer.period) & mask_of(timer);
    }
    // The 8254 may have left the line high.
    for (const bool level : {false, true}) set_line(board, line_of(hpet, number), level);
    if ((timer.config & level_triggered) != 0) hpet.status |= 1U << number;
  }
  catch_up(board, now);
}

uint64_t read_hpet(const Board& board, unsigned offset, uint64_t now) {
  Hpet hpet = board.chipset.hpet;
  switch (offset) {
  case 0: return capabilities;
  case general: return hpet.config;
  case status: return hpet.status;
  case counter: return counter_at(board, now);
  default:
    return offset % timer_size == 0 ? timer_at(hpet, offset).config : timer_at(hpet, offset).comparator;
  }
}

void write_hpet(Board& board, unsigned offset, uint64_t value, uint64_t mask, uint64_t now) {
  const auto put = [&](uint64_t& field, uint64_t allowed) {
    field = (field & ~(mask & allowed)) | (value & mask & allowed);
  };
  Hpet& hpet = board.chipset.hpet;
  if (!board.times.holds_timers) run_hpet(board, now);
  catch_up(board, now);
  if (offset == general) return put(hpet.config, running | replaces_legacy);
  if (offset == counter) return put(hpet.counter, ~uint64_t{0});
  if (offset == status) {
    for (unsigned number = 0; number < hpet.timers.size(); ++number)
      if (((hpet.status & value & mask) >> number & 1) != 0) set_line(board, line_of(hpet, number), false);
    hpet.status &= ~(value & mask);
    return;
  }
  Hpet::Timer& timer = timer_at(hpet, offset);
  if (offset % timer_size == 0) {
    put(timer.config, writable);
    timer.comparator &= mask_of(timer);
    timer.period &= mask_of(timer);
    return;
  }
  if ((timer.config & (periodic | sets_value)) != periodic) put(timer.comparator, mask_of(timer));
  if ((timer.config & periodic) != 0) put(timer.period, mask_of(timer));
  timer.config &= ~sets_value;
}

} // namespace clew::pc
