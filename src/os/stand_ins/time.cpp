// Clocks, sleeping and the calendar. Local time is UTC, as in the sandbox.
#include "os/stand_ins/floats.h"

#include <ctime>

namespace clew::stand_in {
namespace {

constexpr int std::tm::*calendar_fields[] = {&std::tm::tm_sec,  &std::tm::tm_min,  &std::tm::tm_hour,
                                             &std::tm::tm_mday, &std::tm::tm_mon,  &std::tm::tm_year,
                                             &std::tm::tm_wday, &std::tm::tm_yday, &std::tm::tm_isdst};
/// After those come the offset from UTC and the zone's name.
uint64_t zone_offset(const Call& call) { return align_up(4 * std::size(calendar_fields), call.word_bytes()); }

/// A 32-bit program that was built for 64-bit times calls functions with names of their own.
unsigned time_bits(const Call& call) {
  return call.name.ends_with("32") ? 32 : call.name.starts_with("__") ? 64 : call.word_bits();
}

struct Moment {
  Value seconds, nanoseconds;
};

Moment read_clock(Call& call, int clock) {
  call.system_call("clock_gettime", {clock, call.scratch(0)});
  const auto field = [&](unsigned index) {
    return call.machine.load(call.word(call.scratch(0) + index * call.word_bytes()), call.word_bytes());
  };
  return {field(0), field(1)};
}

/// Gives the seconds that are left if a signal cuts it short.
std::optional<Value> sleep_for(Call& call, Value seconds, Value nanoseconds) {
  // A script's path would have to fix the length, and lose the others.
  if (call.machine.setup().steward && (seconds.is_symbolic() || nanoseconds.is_symbolic()))
    return std::nullopt;
  call.store_word(call.scratch(0), resize(seconds, 64)),
      call.store_word(call.scratch(0) + call.word_bytes(), nanoseconds);
  if (call.checked_call("nanosleep", {call.scratch(0), call.scratch(1)}).is(0)) return std::nullopt;
  return call.machine.load(call.word(call.scratch(1)), call.word_bytes());
}

std::tm load_calendar(const Call& call, uint64_t address) {
  std::tm calendar{.tm_zone = "UTC"};
  for (const auto field : calendar_fields)
    calendar.*field = static_cast<int>(call.load(std::exchange(address, address + 4), 4));
  return calendar;
}

Value store_calendar(const Call& call, uint64_t address, const std::tm& calendar) {
  for (uint64_t place = address; const auto field : calendar_fields)
    call.store_int(std::exchange(place, place + 4), calendar.*field);
  if (call.is_windows()) return call.word(address);
  const std::string_view zone =
      call.name.find("gm") != std::string_view::npos && !call.imitates_musl() ? "GMT" : "UTC";
  call.store_word(address + zone_offset(call), 0);
  call.store_word(address + zone_offset(call) + call.word_bytes(),
                  call.store_text(call.lasting(zone, 4), zone));
  return call.word(address);
}

std::optional<std::tm> calendar_at(const Call& call) {
  const std::time_t seconds = to_signed(call.load(call.pointer(0), time_bits(call) / 8), time_bits(call));
  std::tm calendar{};
  return gmtime_r(&seconds, &calendar) ? std::optional(calendar) : std::nullopt;
}

/// The forms that end in _r are told where the result goes.
uint64_t result_place(const Call& call, std::string_view key) {
  return call.name.ends_with("_r") ? call.pointer(1) : call.lasting(key, 128);
}

Value to_calendar(Call& call) {
  const std::optional<std::tm> calendar = calendar_at(call);
  return calendar ? store_calendar(call, result_place(call, "calendar"), *calendar) : call.fail(EOVERFLOW, 0);
}

Value to_seconds(Call& call) {
  const uint64_t address = call.pointer(0);
  std::tm calendar = load_calendar(call, address);
  if (calendar.tm_isdst > 0 && call.name.find("mktime") != std::string_view::npos)
    call.give_up("summer time");
  const int64_t seconds = timegm(&calendar);
  if (to_signed(seconds, time_bits(call)) != seconds) return call.fail(EOVERFLOW);
  return store_calendar(call, address, calendar), Value(seconds, time_bits(call));
}

Value to_text(const Call& call, const std::optional<std::tm>& calendar) {
  char text[64];
  if (!calendar || !asctime_r(&*calendar, text)) return call.fail(EOVERFLOW, 0);
  if (char& tens_of_day = text[8]; call.library.imitates_msvcrt && tens_of_day == ' ') tens_of_day = '0';
  return call.store_text(result_place(call, "date"), text);
}

Value format_time(Call& call) {
  const uint64_t address = call.pointer(3),
                 zone =
                     call.is_windows() ? 0 : call.load_word(address + zone_offset(call) + call.word_bytes());
  std::tm calendar = load_calendar(call, address);
  const bool is_greenwich =
      call.machine.memory().accessible(zone, 4, Read) == 4 && call.fixed_string(zone) == "GMT";
  if (is_greenwich) calendar.tm_zone = "GMT";
  constexpr uint64_t longest = 1 << 16;
  std::string text(std::min(call.pointer(1), longest), '\0');
  text.resize(std::strftime(text.data(), text.size(), call.fixed_string(call.pointer(2)).c_str(), &calendar));
  if (call.pointer(1) != 0) call.store_text(call.pointer(0), text);
  return call.word(text.size());
}

} // namespace

StandInList time_functions() {
  return {
      {"time __time64",
       [](Call& call) {
         const Value seconds = resize(read_clock(call, CLOCK_REALTIME).seconds, time_bits(call));
         if (call.pointer(0) != 0) call.store(call.pointer(0), seconds);
         return seconds;
       }},
      {"clock",
       [](Call& call) {
         const Moment used = read_clock(call, CLOCK_PROCESS_CPUTIME_ID);
         return used.seconds * 1'000'000 + udiv(used.nanoseconds, 1000);
       }},
      {"sleep",
       [](Call& call) {
         return resize(sleep_for(call, call.int_argument(0), call.word(0)).value_or(int_of(0)), 32);
       }},
      {"usleep",
       [](Call& call) {
         const Value length = call.int_argument(0);
         return int_of(sleep_for(call, udiv(length, 1'000'000), urem(length, 1'000'000) * 1000) ? -1 : 0);
       }},
      {"difftime",
       [](Call& call) {
         const Value difference = resize_signed(call.argument(0), 64) - resize_signed(call.argument(1), 64);
         return FloatCall(call).give(float_operation(Op::FloatOfSigned, difference, 64));
       }},
      {"gmtime gmtime_r localtime localtime_r __gmtime64 __gmtime64_r __localtime64 __localtime64_r",
       to_calendar},
      {"mktime timegm __mktime64 __timegm64", to_seconds},
      {"asctime asctime_r", [](Call& call) { return to_text(call, load_calendar(call, call.pointer(0))); }},
      {"ctime ctime_r __ctime64 __ctime64_r", [](Call& call) { return to_text(call, calendar_at(call)); }},
      {"strftime", format_time},
      {"__clock_gettime64",
       [](Call& call) {
         return call.checked_call("clock_gettime64", {call.argument(0), call.argument(1)});
       }},
      {"__nanosleep64 __nanosleep_time64",
       [](Call& call) {
         return call.checked_call("clock_nanosleep_time64",
                                  {CLOCK_REALTIME, 0, call.argument(0), call.argument(1)});
       }},
      {"__gettimeofday64 __gettimeofday_time64",
       [](Call& call) {
         const Moment now = read_clock(call, CLOCK_REALTIME);
         call.store(call.pointer(0), resize(now.seconds, 64)),
             call.store(call.pointer(0) + 8, resize(udiv(now.nanoseconds, 1000), 64));
         return int_of(0);
       }},
      {"tzset", gives<0>},
  };
}

} // namespace clew::stand_in
