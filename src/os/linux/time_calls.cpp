// The clock and random numbers, which come from the seed.
#include "cpu/sources.h"
#include "os/linux/tasks/tasks.h"

#include <ctime>
#include <fmt/core.h>
#include <sys/random.h>

namespace clew {
namespace {

uint64_t read_clock(const Call& call, int clock) {
  return clew::read_clock(call.machine, call.system, clock);
}

unsigned time_size(const Call& call) { return call.is_wide() ? 8 : 4; }

Result store_time(const Call& call, const Record& record, uint64_t address) {
  if (address != 0) report_source(call.machine, {Source::Kind::Time, call.name, address, record.size()});
  return record.store(call, address);
}

/// Negative numbers are for the processor time of a process or thread.
bool is_clock(int number) { return number <= CLOCK_BOOTTIME_ALARM || number == CLOCK_TAI; }

Result get_clock(Call& call) {
  if (!is_clock(call.integer(0))) return -EINVAL;
  const uint64_t address = call.number(1), now = read_clock(call, call.integer(0));
  return store_time(call, time_record(call, now), address);
}

Result get_resolution(Call& call) {
  return is_clock(call.integer(0)) ? time_record(call, 1).store_unless_null(call, call.number(1)) : -EINVAL;
}

Result get_time_of_day(Call& call) {
  const uint64_t address = call.number(0), zone = call.number(1), now = read_clock(call, CLOCK_REALTIME);
  Record().field(8, 0).store_unless_null(call, zone);
  return address == 0 ? 0 : store_time(call, time_record(call, now, true), address);
}

Result get_seconds(Call& call) {
  const uint64_t address = call.number(0), seconds = read_clock(call, CLOCK_REALTIME) / billion;
  if (address != 0) store_time(call, Record().field(call.word(), seconds), address);
  report_source(call.machine, {Source::Kind::Time, call.name});
  return seconds;
}

Result get_times(Call& call) {
  const uint64_t address = call.number(0), ticks = read_clock(call, CLOCK_MONOTONIC) / (billion / 100);
  if (address != 0) store_time(call, Record().fields(call.word(), {ticks, 0, 0, 0}), address);
  report_source(call.machine, {Source::Kind::Time, call.name});
  return ticks;
}

Result get_usage(Call& call) {
  const uint64_t address = call.number(1), used = read_clock(call, CLOCK_PROCESS_CPUTIME_ID);
  return store_time(call, time_record(call, used, true).pad_to(18 * call.word()), address);
}

/// Sleeping takes no real time.
Result sleep_call(Call& call) {
  const bool has_clock = call.name != "nanosleep",
             is_absolute = has_clock && (call.integer(1) & TIMER_ABSTIME) != 0;
  const uint64_t asked = call.number(has_clock ? 2 : 0),
                 rest = is_absolute ? 0 : call.number(has_clock ? 3 : 1);
  std::optional<uint64_t> length = load_time(call, asked);
  if (!length) return -EINVAL;
  if (is_absolute) length = time_until(call, call.integer(0), *length);
  const Result result = block(call, {Wait::For::Signal, length});
  if (result.has_failed()) time_record(call, time_left(call.state(), *length)).store_unless_null(call, rest);
  return result;
}

/// glibc draws one word for its heap, into its own data or before a static program's `main`.
bool is_heap_key(const Call& call, uint64_t address, uint64_t size, int flags) {
  const ProcessInfo& process = call.process();
  if (size != call.word() || flags != GRND_NONBLOCK) return false;
  if (!call.system.interpreter.image)
    return process.has_robust_list && !process.has_protected && !process.has_drawn_random;
  const std::optional<Module> owner = module_at(call.system, call.state(), address);
  return owner && owner->name.starts_with("libc.so");
}

Result get_random(Call& call) {
  const uint64_t address = call.number(0), size = std::min<uint64_t>(call.number(1), 1 << 20);
  if ((call.integer(2) & ~(GRND_NONBLOCK | GRND_RANDOM | GRND_INSECURE)) != 0) return -EINVAL;
  if (!is_heap_key(call, address, size, call.integer(2))) {
    report_chance(call.machine, "random bytes");
    if (size != 0) report_source(call.machine, {Source::Kind::Random, call.name, address, size});
  }
  call.edit_process().has_drawn_random = true;
  GuestBytes(random_bytes(call.state(), size)).store(call.machine, address);
  return size;
}

} // namespace

std::optional<uint64_t> load_time(const Call& call, uint64_t address, bool in_microseconds) {
  const unsigned size = time_size(call), unit = in_microseconds ? 1000 : 1;
  const uint64_t seconds = call.load(address, size);
  // On a 32-bit machine, half of the field is padding.
  const uint64_t fraction = call.load(address + size, size) & low_mask(call.system.arch.word_bits);
  if (to_signed(seconds, 8 * size) < 0 || fraction >= (in_microseconds ? low_mask(31) : billion))
    return std::nullopt;
  return std::min(seconds, low_mask(32)) * billion + fraction * unit;
}

Record time_record(const Call& call, uint64_t time, bool in_microseconds) {
  return Record().fields(time_size(call), {time / billion, time % billion / (in_microseconds ? 1000 : 1)});
}

uint64_t time_until(const Call& call, int clock, uint64_t time) {
  return time - std::min(time, read_clock(call, clock));
}

uint64_t read_clock(Machine& machine, const System& system, int clock) {
  constexpr uint64_t start_of_2026 = 1'767'225'600, year = 365 * 86400;
  report_chance(machine, "the time");
  if (const uint64_t delay = source_noise(machine, Source::Kind::Time))
    machine.state().components.edit<Chance>().slept += delay;
  const bool is_calendar = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
  return nanoseconds(machine.state()) + (is_calendar ? (start_of_2026 + system.seed % year) * billion : 0);
}

std::string random_bytes(State& state, size_t count) {
  Random& random = state.components.edit<Chance>().random;
  std::string bytes(count, '\0');
  for (char& byte : bytes) byte = static_cast<char>(random.next());
  return bytes;
}

void report_chance(Machine& machine, std::string_view what) {
  machine.report({Caveat::Kind::Gap, fmt::format("the program asked for {}, which the seed fixes", what),
                  "try another --seed", Caveat::Cause::Chance});
}

uint64_t nanoseconds(const State& state) {
  return state.instructions / instructions_a_nanosecond + state.components.find<Chance>()->slept;
}

std::vector<SystemCall> time_calls() {
  return {
      {"clock_gettime", get_clock},
      {"clock_gettime64", get_clock},
      {"clock_getres", get_resolution},
      {"clock_getres_time64", get_resolution},
      {"gettimeofday", get_time_of_day},
      {"time", get_seconds},
      {"times", get_times},
      {"getrusage", get_usage},
      {"nanosleep", sleep_call},
      {"clock_nanosleep", sleep_call},
      {"clock_nanosleep_time64", sleep_call},
      {"getrandom", get_random},
  };
}

} // namespace clew
