// Numbers, random numbers, clocks and allocation, where the C runtime of Windows has its own.
#include "cpu/sources.h"
#include "os/linux/call.h"
#include "os/stand_ins/floats.h"
#include "os/windows/text.h"

#include <charconv>
#include <ctime>

namespace clew::windows {
namespace {

Value next_random(Call& call) {
  const uint64_t place = call.own(ThreadBlock::seed);
  const Value state = call.machine.load(call.word(place), 4) * 214013 + 2531011;
  return call.store(place, state), state >> 16 & INT16_MAX;
}

/// `_itoa` and its relatives. Only base 10 has a sign.
Value to_text(Call& call) {
  unsigned index = 0;
  const Value given = is_named(call, "64") ? call.wide_argument(index) : call.int_argument(index++);
  const bool is_safe = call.name.ends_with("_s");
  const uint64_t number = call.machine.concretize(given), buffer = call.pointer(index);
  const int base = call.integer(index + 1 + is_safe);
  if (base < 2 || base > 36) return invalid_parameter(call);
  char digits[66];
  const char* end = base == 10 && call.name[1] != 'u'
                        ? std::to_chars(digits, std::end(digits), to_signed(number, given.width())).ptr
                        : std::to_chars(digits, std::end(digits), number, base).ptr;
  const Text text = text_of({digits, end});
  if (is_safe && text.size() >= call.pointer(index + 1)) return invalid_parameter(call, ERANGE);
  return store_text(call, buffer, text, unit_size(call)), call.word(is_safe ? 0 : buffer);
}

/// By the narrow function, on a copy.
Value parse_wide(Call& call) {
  constexpr std::pair<std::string_view, std::string_view> narrow[] = {
      {"wcstol", "strtol"},       {"wcstoul", "strtoul"},   {"_wcstoi64", "strtoll"}, {"wcstoll", "strtoll"},
      {"_wcstoui64", "strtoull"}, {"wcstoull", "strtoull"}, {"wcstod", "strtod"},     {"_wtoi", "atoi"},
      {"_wtol", "atol"},          {"_wtoi64", "atoll"},     {"_wtof", "atof"}};
  const uint64_t copy = thread_block(call) + ThreadBlock::paths, end = copy + page_size;
  call.once([&] { store_text(call, copy, text_at(call, call.pointer(0), 2, page_size - 1), 1); });
  const std::string_view function =
      std::ranges::find(narrow, call.name, [](const auto& pair) { return pair.first; })->second;
  call_export(call, function, {copy, end, is_named(call, "wcs") ? call.argument(2) : call.word(0)});
  if (is_named(call, "wcs"))
    store_result(call, 1,
                 call.argument(0) + (call.machine.load(call.word(end), call.word_bytes()) - copy) * 2);
  return call_result(call.machine, 64);
}

/// msvcrt.dll wraps around, where the others give the nearest number. So one that fits comes first.
Value parse_decimal(Call& call) {
  if (!library_of(call).is_lenient) return call.summarise("atoi");
  const Value whole = call.summarise("atoll"), number = resize(whole, 32);
  return call.machine.prefer(eq(resize_signed(number, 64), whole)), number;
}

Value read_time(Call& call) {
  const unsigned bits = call.name == "time" ? call.word_bits() : call.name.ends_with("64") ? 64 : 32;
  const Value seconds(read_clock(call.machine, call.runtime.system, CLOCK_REALTIME) / 1'000'000'000, bits);
  report_source(call.machine, {Source::Kind::Time, "time"});
  if (call.pointer(0) != 0)
    report_source(call.machine, {Source::Kind::Time, "time", call.pointer(0), bits / 8});
  return store_result(call, 0, seconds), seconds;
}

Value read_fine_time(Call& call) {
  const uint64_t milliseconds = read_clock(call.machine, call.runtime.system, CLOCK_REALTIME) / 1'000'000;
  Record record;
  record.field(call.name == "_ftime" ? call.word_bytes() : 8, milliseconds / 1000)
      .fields(2, {milliseconds % 1000, 0, 0});
  report_source(call.machine, {Source::Kind::Time, call.name, call.pointer(0), record.size()});
  return record.store(call.machine, call.pointer(0)), int_of(0);
}

Value calendar_into(Call& call) {
  constexpr uint64_t size = 36;
  const uint64_t calendar = call_export(call, "_gmtime64", {call.argument(1)}).number();
  return calendar == 0 ? int_of(EINVAL) : (call.copy(call.pointer(0), calendar, size), int_of(0));
}

/// Only the precision of the x87 can change, and that is always a `double`'s here.
Value control_floats(Call& call) {
  constexpr uint32_t usual = 0x8'001f, double_precision = 0x1'0000, precision = 0x3'0000;
  const unsigned first = call.name.ends_with("_s");
  if (((dword(call, first) ^ usual) & dword(call, first + 1) & ~precision) != 0)
    call.give_up("unmasked exceptions, or another rounding");
  const Value word = int_of(usual | (call.word_bits() == 32 ? double_precision : 0));
  return first == 0 ? word : (store_result(call, 0, word), int_of(0));
}

} // namespace

StandInList number_functions() {
  return {
      {"atoi=atol", parse_decimal},
      {"rand", next_random},
      {"srand",
       [](Call& call) { return call.store(call.own(ThreadBlock::seed), call.int_argument(0)), Value(); }},
      {"rand_s",
       [](Call& call) {
         return call_export(call, "SystemFunction036", {call.argument(0), 4}), int_of(0);
       }},
      {"_itoa _ltoa _ultoa _i64toa _ui64toa _itow _ltow _ultow _i64tow _ui64tow _itoa_s _ltoa_s _ultoa_s "
       "_i64toa_s _ui64toa_s _itow_s",
       to_text},
      {"wcstol wcstoul _wcstoi64 wcstoll _wcstoui64 wcstoull wcstod _wtoi _wtol _wtoi64 _wtof", parse_wide},
      {"div=ldiv",
       [](Call& call) {
         const Value a = call.int_argument(0), b = call.int_argument(1);
         if (!call.machine.prefer(ne(b, 0))) call.give_up("a division by zero");
         return concat(apply(operation(Op::SRem, 32), a, b), apply(operation(Op::SDiv, 32), a, b));
       }},
      {"_finite",
       [](Call& call) {
         return resize(ne(extract(stand_in::FloatCall(call).next_float(64), 52, 11), 0x7ff), 32);
       }},
      {"_controlfp _control87 _controlfp_s", control_floats},
      {"_fpreset", gives<0>},
      {"time _time32 _time64", read_time},
      {"_ftime _ftime64 _ftime64_s", read_fine_time},
      {"clock",
       [](Call& call) {
         report_source(call.machine, {Source::Kind::Time, call.name});
         return int_of(read_clock(call.machine, call.runtime.system, CLOCK_MONOTONIC) / 1'000'000);
       }},
      {"_gmtime32 _localtime32", [](Call& call) { return call.runtime.functions.at("gmtime")(call); }},
      {"_mktime32", [](Call& call) { return call.runtime.functions.at("mktime")(call); }},
      {"_gmtime64_s _localtime64_s", calendar_into},
      {"_difftime64",
       [](Call& call) {
         unsigned index = 0;
         const Value later = call.wide_argument(index), difference = later - call.wide_argument(index);
         return stand_in::FloatCall(call).give(stand_in::float_operation(Op::FloatOfSigned, difference, 64));
       }},
      {"_rotl=_lrotl _rotr=_lrotr",
       [](Call& call) {
         const Value bits = call.int_argument(0),
                     left = (call.name == "_rotl" ? call.int_argument(1) : -call.int_argument(1)) & 31;
         return bits << left | bits >> (-left & 31);
       }},
      {"_aligned_malloc",
       [](Call& call) {
         return call_export(call, "memalign", {call.argument(1), call.argument(0)});
       }},
  };
}

} // namespace clew::windows
