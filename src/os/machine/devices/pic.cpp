// Two 8259s, the second on the first one's third line, with fixed priorities.
#include "os/machine/devices/board.h"

#include <bit>

namespace clew::pc {
namespace {

constexpr unsigned cascade = 2, none = 8;

/// The lowest line comes first.
unsigned pending_of(const Pic& pic, uint8_t further_requests = 0) {
  const unsigned line =
      std::countr_zero(static_cast<uint8_t>((pic.requested | further_requests) & ~pic.mask));
  return line < static_cast<unsigned>(std::countr_zero(pic.in_service)) ? line : none;
}

void take(Pic& pic, unsigned line) {
  if (!pic.ends_automatically) pic.in_service |= 1 << line;
  pic.requested &= ~(1 << line) | pic.level_triggered;
}

void command(Pic& pic, uint8_t value) {
  constexpr uint8_t initialise = 0x10, select = 0x08, end_highest = 1, end_named = 3;
  if ((value & initialise) != 0) {
    pic = {.requested = static_cast<uint8_t>(pic.requested & pic.level_triggered),
           .mask = 0,
           .level_triggered = pic.level_triggered,
           .init_step = 1,
           .wants_fourth_word = (value & 1) != 0};
  } else if ((value & ~3) == select) {
    if ((value & 2) != 0) pic.reads_in_service = (value & 1) != 0;
  } else if ((value & select) == 0 && value >> 5 == end_highest) {
    pic.in_service &= pic.in_service - 1;
  } else if ((value & select) == 0 && value >> 5 == end_named) {
    pic.in_service &= ~(1 << (value & 7));
  } else {
    throw Unmodelled("the 8259's command {:#x}", value);
  }
}

} // namespace

void set_pic_line(Pics& pics, unsigned line, bool level) {
  Pic& pic = pics[line / 8];
  const uint8_t bit = 1 << line % 8;
  if (level)
    pic.requested |= bit & (pic.level_triggered | ~pic.levels);
  else
    pic.requested &= ~(bit & pic.level_triggered);
  pic.levels = level ? pic.levels | bit : pic.levels & ~bit;
}

std::optional<unsigned> pending_pic_line(const Pics& pics) {
  Pic master = pics[0];
  master.requested &= ~(1 << cascade);
  const unsigned second = pending_of(pics[1]), first = pending_of(master, second == none ? 0 : 1 << cascade);
  if (first == none) return std::nullopt;
  return first == cascade ? 8 + second : first;
}

void acknowledge_pic_line(Pics& pics, unsigned line) {
  if (line >= 8) take(pics[0], cascade);
  take(pics[line / 8], line % 8);
}

uint8_t read_pic(const Pic& pic, bool is_data) {
  return is_data ? pic.mask : pic.reads_in_service ? pic.in_service : pic.requested;
}

void write_pic(Pic& pic, bool is_data, uint8_t value) {
  if (!is_data) return command(pic, value);
  switch (std::exchange(pic.init_step, 0)) {
  case 0: pic.mask = value; break;
  case 1:
    pic.vector_base = value & 0xf8;
    pic.init_step = 2;
    break;
  case 2: pic.init_step = pic.wants_fourth_word ? 3 : 0; break;
  default: pic.ends_automatically = (value & 2) != 0;
  }
}

} // namespace clew::pc
