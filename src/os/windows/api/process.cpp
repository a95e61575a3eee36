// The process and its surroundings: the environment, the clock and random numbers.
#include "cpu/sources.h"
#include "os/linux/call.h"
#include "os/stand_ins/heap.h"
#include "os/windows/arguments.h"
#include "os/windows/files.h"

#include <csignal>
#include <ctime>

namespace clew::windows {
namespace {

constexpr uint64_t million = 1'000'000, ticks_a_second = 10 * million, hour = million * 3600 * 1000;

/// The process's component.
struct Atoms {
  std::vector<std::string> names;
  auto fields() { return std::tie(names); }
};
constexpr uint64_t first_atom = 0xc000;

uint64_t calendar_time(const Call& call) {
  return file_time(read_clock(call.machine, call.runtime.system, CLOCK_REALTIME));
}
/// The machine has been running for a while.
uint64_t uptime(const Call& call) {
  return hour + read_clock(call.machine, call.runtime.system, CLOCK_MONOTONIC);
}

Value store_time(const Call& call, const Record& time, unsigned field_size = 8) {
  for (uint64_t field = 0; field < time.size(); field += field_size)
    report_source(call.machine, {Source::Kind::Time, call.name, call.pointer(0) + field, field_size});
  return time.store(call.machine, call.pointer(0)), int_of(1);
}

Record system_time(uint64_t ticks) {
  const std::time_t seconds =
      static_cast<int64_t>(ticks / ticks_a_second) - static_cast<int64_t>(file_time(0) / ticks_a_second);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  Record record;
  for (const int field : {parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_wday, parts.tm_mday, parts.tm_hour,
                          parts.tm_min, parts.tm_sec})
    record.field(2, field);
  return record.field(2, ticks % ticks_a_second / 10'000);
}

Value to_file_time(Call& call) {
  const auto field = [&](unsigned index) {
    return static_cast<int>(call.load(call.pointer(0) + 2 * index, 2));
  };
  std::tm parts{field(6), field(5), field(4), field(3), field(1) - 1, field(0) - 1900};
  return store_result(
             call, 1,
             Value(file_time(0) + timegm(&parts) * ticks_a_second + uint64_t{10'000} * field(7), 64)),
         int_of(1);
}

template <unsigned Buffer, unsigned Size, int Result>
Value fill_randomly(Call& call) {
  const uint64_t address = call.pointer(Buffer), size = dword(call, Size);
  call.machine.check_access(address, size, Write);
  report_chance(call.machine, "random bytes");
  if (size != 0) report_source(call.machine, {Source::Kind::Random, call.name, address, size});
  return GuestBytes(random_bytes(call.machine.state(), size)).store(call.machine, address), int_of(Result);
}

template <uint64_t ThreadBlock::*Field>
Value identity(Call& call) {
  report_source(call.machine, {Source::Kind::Environment, call.name});
  return call.machine.load(call.word(thread_field(call, Field)), 4);
}

Value get_variable(Call& call) {
  const uint64_t value =
      call_export(call, "getenv",
                  {store_text(call, thread_block(call) + ThreadBlock::paths, text_argument(call, 0), 1)})
          .number();
  return value == 0 ? fail(call, Error::VariableNotFound)
                    : give_text(call, text_at(call, value, 1), call.pointer(1), dword(call, 2));
}

Value set_variable(Call& call) {
  const auto narrow = [&](unsigned index) {
    return store_text(call, thread_block(call) + ThreadBlock::paths + index * page_size,
                      text_argument(call, index), 1);
  };
  return call.perform(".set_variable", {narrow(0), call.pointer(1) == 0 ? call.word(0) : narrow(1)}),
         int_of(1);
}

Value get_environment(Call& call) {
  Text block;
  for (const Text& entry : environment_entries(call))
    block.insert(block.end(), entry.begin(), entry.end()), block.emplace_back(0, 16);
  block.emplace_back(0, 16);
  return store_text(call, stand_in::Heap(call).allocate(2 * block.size() + 2), block, unit_size(call));
}

Value split_arguments(Call& call) {
  const std::vector<Text> words = split_command_line(call, text_argument(call, 0));
  uint64_t size = (words.size() + 1) * call.word_bytes(), next = size;
  for (const Text& word : words) size += 2 * word.size() + 2;
  const uint64_t block = allocate(call, size);
  for (size_t i = 0; i < words.size(); next += 2 * words[i++].size() + 2)
    call.store_word(block + i * call.word_bytes(), store_text(call, block + next, words[i], 2));
  call.store_word(block + words.size() * call.word_bytes(), 0);
  return store_result(call, 1, int_of(words.size())), call.word(block);
}

Value get_name(Call& call) {
  const bool is_user = is_named(call, "User");
  const Text name = text_of(is_user ? "user" : "SANDBOX");
  const uint64_t room = call.load(call.pointer(1), 4);
  call.machine.report({Caveat::Kind::Gap,
                       "the program asks for the name of its user or computer, which the sandbox makes up",
                       ""});
  store_result(call, 1,
               resize(give_text(call, name, call.pointer(0), room) + (is_user && name.size() < room), 32));
  return name.size() < room ? int_of(1) : fail(call, Error::SmallBuffer);
}

Value describe_system(Call& call) {
  const unsigned word = call.word_bytes();
  Record()
      .fields(4, {word == 8 ? 9U : 0U, page_size})
      .fields(word, {granularity, low_mask(word == 8 ? 47 : 31) - granularity, 1})
      .fields(4, {1, word == 8 ? 8664U : 586U, granularity, 6})
      .store(call.machine, call.pointer(0));
  return {};
}

Value has_feature(Call& call) {
  // cmpxchg8b, MMX, SSE, rdtsc, PAE, SSE2, NX and int 0x29.
  constexpr uint64_t features = 1 << 2 | 1 << 3 | 1 << 6 | 1 << 8 | 1 << 9 | 1 << 10 | 1 << 12 | 1 << 23;
  return int_of(dword(call, 0) < 64 && (features >> dword(call, 0) & 1) != 0);
}

/// `change` gives the new value and the result.
template <class Change>
Value interlocked(const Call& call, Change change) {
  const auto [stored, result] = change(call.machine.load(call.word(call.pointer(0)), 4));
  return call.store(call.pointer(0), stored), result;
}

/// Older builds of MinGW find the state that their modules share through one.
Value find_atom(Call& call) {
  const std::string name = string_argument(call, 0);
  std::vector<std::string>& names = call.statics<Atoms>().names;
  const size_t index = std::ranges::find(names, lowered(name), lowered) - names.begin();
  if (index == names.size() && is_named(call, "Find")) return fail(call, Error::FileNotFound);
  if (index == names.size()) names.push_back(name);
  return int_of(first_atom + index);
}

Value get_atom_name(Call& call) {
  const size_t index = (dword(call, 0) & UINT16_MAX) - first_atom, room = dword(call, 2);
  if (index >= call.statics<Atoms>().names.size() || room == 0) return fail(call, Error::InvalidHandle);
  return give_text(call, text_of(call.statics<Atoms>().names[index].substr(0, room - 1)), call.pointer(1),
                   room);
}

Value terminate_process(Call& call) {
  constexpr uint32_t first_failure = 0xc000'0000;
  const Value status = call.int_argument(1);
  if (status.is_concrete() && status.number() >> 16 == first_failure >> 16)
    crash(call, SIGABRT, "its own termination after an exception");
  return call.system_call("exit_group", {status});
}

} // namespace

ApiList process_api() {
  return {
      {"ExitProcess", 1, [](Call& call) { return call.perform(".end", {call.int_argument(0)}); }},
      {"TerminateProcess", 2, terminate_process},
      {"AddAtom* FindAtom*", 1, find_atom},
      {"GetAtomName*", 3, get_atom_name},
      {"GetCurrentProcess", 0, gives<-1>},
      {"GetCurrentThread", 0, gives<-2>},
      {"GetCurrentProcessId", 0, identity<&ThreadBlock::process_id>},
      {"GetCurrentThreadId", 0, identity<&ThreadBlock::thread_id>},
      {"GetLastError", 0,
       [](Call& call) {
         return call.machine.load(call.word(thread_field(call, &ThreadBlock::last_error)), 4);
       }},
      {"SetLastError", 1,
       [](Call& call) {
         return call.store_int(thread_field(call, &ThreadBlock::last_error), call.argument(0)), Value();
       }},
      {"IsDebuggerPresent", 0, gives<0>},
      {"CheckRemoteDebuggerPresent IsWow64Process", 2,
       [](Call& call) { return store_result(call, 1, int_of(0)), int_of(1); }},
      {"IsProcessorFeaturePresent", 1, has_feature},
      {"SetErrorMode timeBeginPeriod timeEndPeriod", 1, gives<0>},
      {"InitializeSListHead", 1,
       [](Call& call) { return call.fill(call.pointer(0), 2 * call.word_bytes()), Value(); }},
      {"InterlockedFlushSList", 1, gives<0>},
      {"GetStartupInfo*", 1,
       [](Call& call) {
         const uint64_t size = call.word_bits() == 64 ? 104 : 68;
         return Record().field(4, size).pad_to(size).store(call.machine, call.pointer(0)), Value();
       }},
      {"GetSystemInfo GetNativeSystemInfo", 1, describe_system},
      {"GetVersion", 0, gives<(build_number << 16 | major_version)>},
      {"GetVersionEx*", 1,
       [](Call& call) {
         return Record()
                    .fields(4, {major_version, 0, build_number, 2, 0})
                    .store(call.machine, call.pointer(0) + 4),
                int_of(1);
       }},
      {"GetProcessAffinityMask", 3,
       [](Call& call) {
         return store_result(call, 1, call.word(1)), store_result(call, 2, call.word(1)), int_of(1);
       }},
      {"GetUserName* GetComputerName*", 2, get_name},
      {"GetCommandLine*", 0, [](Call& call) { return call.word(command_line(call, unit_size(call))); }},
      {"CommandLineToArgvW", 2, split_arguments},
      {"GetEnvironmentVariable*", 3, get_variable},
      {"SetEnvironmentVariable*", 2, set_variable},
      {"GetEnvironmentStrings GetEnvironmentStrings*", 0, get_environment},
      {"FreeEnvironmentStrings*", 1,
       [](Call& call) { return stand_in::Heap(call).free(call.pointer(0)), int_of(1); }},
      {"InterlockedIncrement", 1,
       [](Call& call) { return interlocked(call, [](Value old) { return std::pair(old + 1, old + 1); }); }},
      {"InterlockedDecrement", 1,
       [](Call& call) { return interlocked(call, [](Value old) { return std::pair(old - 1, old - 1); }); }},
      {"InterlockedExchange", 2,
       [](Call& call) {
         return interlocked(call, [&](Value old) { return std::pair(call.int_argument(1), old); });
       }},
      {"InterlockedExchangeAdd", 2,
       [](Call& call) {
         return interlocked(call, [&](Value old) { return std::pair(old + call.int_argument(1), old); });
       }},
      {"InterlockedCompareExchange", 3,
       [](Call& call) {
         return interlocked(call, [&](Value old) {
           return std::pair(ite(eq(old, call.int_argument(2)), call.int_argument(1), old), old);
         });
       }},
      {"GetTickCount GetTickCount64 timeGetTime", 0,
       [](Call& call) {
         report_source(call.machine, {Source::Kind::Time, call.name});
         return Value(uptime(call) / million, call.name.ends_with("64") ? 64 : 32);
       }},
      {"QueryPerformanceCounter", 1,
       [](Call& call) { return store_time(call, Record().field(8, uptime(call) / 100)); }},
      {"QueryPerformanceFrequency", 1,
       [](Call& call) { return store_result(call, 0, Value(ticks_a_second, 64)), int_of(1); }},
      {"GetSystemTimeAsFileTime GetSystemTimePreciseAsFileTime", 1,
       [](Call& call) { return store_time(call, Record().field(8, calendar_time(call))); }},
      {"GetSystemTime GetLocalTime", 1,
       [](Call& call) { return store_time(call, system_time(calendar_time(call)), 2); }},
      {"FileTimeToSystemTime", 2,
       [](Call& call) {
         return system_time(call.load(call.pointer(0), 8)).store(call.machine, call.pointer(1)), int_of(1);
       }},
      {"SystemTimeToFileTime", 2, to_file_time},
      {"FileTimeToLocalFileTime", 2,
       [](Call& call) { return call.copy(call.pointer(1), call.pointer(0), 8), int_of(1); }},
      {"GetTimeZoneInformation", 1, [](Call& call) { return call.fill(call.pointer(0), 172), int_of(0); }},
      {"SystemFunction036", 2, fill_randomly<0, 1, 1>},
      {"ProcessPrng", 2, fill_randomly<0, 1, 1>},
      {"CryptGenRandom", 3, fill_randomly<2, 1, 1>},
      {"BCryptGenRandom", 4, fill_randomly<1, 2, 0>},
      {"CryptAcquireContext*", 5, [](Call& call) { return store_result(call, 0, call.word(1)), int_of(1); }},
      {"CryptReleaseContext", 2, gives<1>},
  };
}

} // namespace clew::windows
