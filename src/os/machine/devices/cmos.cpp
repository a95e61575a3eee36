// The real-time clock and its memory.
#include "os/machine/devices/board.h"

#include <ctime>

namespace clew::pc {
namespace {

enum Index : uint8_t {
  seconds = 0,
  minutes = 2,
  hours = 4,
  weekday = 6,
  day,
  month,
  year,
  timing,
  format,
  events,
  century = 0x32
};
constexpr uint8_t has_24_hours = 2, is_binary = 4, interrupts = 0x70, updating = 0x80;

bool is_time(uint8_t index) { return index < timing && (index >= weekday || index % 2 == 0); }

} // namespace

uint8_t read_cmos(const State& state) {
  const Cmos& cmos = chipset(state).cmos;
  const uint8_t index = cmos.index % cmos.bytes.size();
  if (index == events) return 0;
  if (!is_time(index)) return cmos.bytes[index] & ~(index == timing ? updating : 0);
  if ((cmos.bytes[format] & has_24_hours) == 0) throw Unmodelled("the real-time clock's 12-hour format");
  const int radix = (cmos.bytes[format] & is_binary) != 0 ? 10 : 16;
  const auto saved = [&](Index field) { return cmos.bytes[field] / radix * 10 + cmos.bytes[field] % radix; };
  std::tm parts{.tm_sec = saved(seconds),
                .tm_min = saved(minutes),
                .tm_hour = saved(hours),
                .tm_mday = saved(day),
                .tm_mon = saved(month) - 1,
                .tm_year = 100 * (saved(century) - 19) + saved(year)};
  const std::time_t now =
      timegm(&parts) + (nanoseconds(state) - board_of(state).times.saved.nanoseconds) / 1'000'000'000;
  gmtime_r(&now, &parts);
  const int fields[] = {parts.tm_sec,      0,
                        parts.tm_min,      0,
                        parts.tm_hour,     0,
                        parts.tm_wday + 1, parts.tm_mday,
                        parts.tm_mon + 1,  parts.tm_year % 100};
  return fields[index] / 10 * radix + fields[index] % 10;
}

void write_cmos(Cmos& cmos, uint8_t value) {
  const uint8_t index = cmos.index % cmos.bytes.size();
  if (is_time(index)) throw Unmodelled("setting the real-time clock");
  if (index == format && (value & interrupts) != 0) throw Unmodelled("the real-time clock's interrupts");
  cmos.bytes[index] = value;
}

} // namespace clew::pc
