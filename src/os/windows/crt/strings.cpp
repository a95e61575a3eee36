// Wide strings, characters, and the string functions that only Windows has. One function serves both widths.
#include "os/libc/characters.h"
#include "os/libc/formatter.h"
#include "os/windows/text.h"

namespace clew::windows {
namespace {

using Units = std::vector<Value>;
constexpr uint64_t unlimited = ~uint64_t{0};

Units units(const Call& call, unsigned index, uint64_t limit = unlimited) {
  return call.characters(call.pointer(index), unit_size(call), limit);
}

Value store_string(const Call& call, uint64_t address, Units text) {
  text.emplace_back(0, 8 * unit_size(call));
  return store_units(call, address, text), call.word(address);
}

Value place_of(const Call& call, size_t index) {
  return call.word(call.pointer(0) + index * unit_size(call));
}
Value wide_argument(const Call& call, unsigned index) { return resize(call.argument(index), 16); }

/// Up to the first place where the strings plainly differ or end, so that it never forks.
Value compare(Call& call) {
  const bool is_memory = is_named(call, "mem"), ignores_case = is_named(call, "icmp");
  const uint64_t limit = is_memory || is_named(call, "wcsn") ? call.pointer(2) : unlimited,
                 unit = unit_size(call);
  std::vector<std::pair<Value, Value>> pairs;
  const auto at = [&](unsigned index) {
    const Value character =
        call.machine.simplify(call.machine.load(call.word(call.pointer(index) + pairs.size() * unit), unit));
    return ignores_case ? libc::lower(character) : character;
  };
  while (pairs.size() < limit) {
    const auto [a, b] = pairs.emplace_back(at(0), at(1));
    if (eq(a, b).is(0) || (!is_memory && (a.is(0) || b.is(0)))) break;
  }
  Value order = int_of(0);
  for (size_t i = pairs.size(); i-- > 0;) {
    const auto [a, b] = pairs[i];
    const Value distance =
        ignores_case ? resize(a, 32) - resize(b, 32) : ite(ult(a, b), int_of(-1), int_of(1));
    order = ite(eq(a, b), is_memory ? order : ite(eq(b, 0), int_of(0), order), distance);
  }
  return order;
}

Value find_character(Call& call) {
  Units text =
      call.name == "wmemchr" ? load_units(call, call.pointer(0), 2, call.pointer(2)) : units(call, 0);
  if (call.name != "wmemchr") text.emplace_back(0, 16);
  Value found = call.word(0);
  for (size_t step = 0; step < text.size(); ++step) {
    const size_t i = call.name == "wcsrchr" ? step : text.size() - 1 - step;
    found = ite(eq(text[i], wide_argument(call, 1)), place_of(call, i), found);
  }
  return found;
}

Value find_part(Call& call) {
  const Units text = units(call, 0), part = units(call, 1);
  Value found = call.word(0);
  for (size_t end = text.size() + 1; end-- > part.size();)
    found = ite(eq(compare_units(std::span(text).subspan(end - part.size(), part.size()), part), 0),
                place_of(call, end - part.size()), found);
  return found;
}

/// How many characters from `start` on are in the second argument, or are not.
size_t span_of(const Call& call, const Units& text, size_t start, bool inside) {
  const Units set = units(call, 1);
  size_t end = start;
  for (; end < text.size(); ++end) {
    Value is_member = Value::truth(false);
    for (const Value member : set) is_member = is_member | eq(text[end], member);
    if (call.machine.branch(is_member) != inside) break;
  }
  return end - start;
}

Value cut_token(Call& call) {
  // Only the UCRT's `wcstok` is told where to keep its place.
  const uint64_t place = call.name == "wcstok" && call.library.imitates_msvcrt ? 0 : call.pointer(2),
                 keep = place != 0 ? place : call.own(ThreadBlock::token),
                 from = call.pointer(0) != 0 ? call.pointer(0) : call.load_word(keep);
  const Units text = from == 0 ? Units() : call.characters(from, 2);
  const size_t start = span_of(call, text, 0, true), end = start + span_of(call, text, start, false);
  if (end < text.size()) call.store(from + 2 * end, Value(0, 16));
  call.store_word(keep, from + 2 * std::min(end + 1, text.size()));
  return call.word(start == end ? 0 : from + 2 * start);
}

Value append(Call& call) {
  const Units tail = units(call, 1, call.name == "wcsncat" ? call.pointer(2) : unlimited);
  return store_string(call, place_of(call, units(call, 0).size()).number(), tail), call.argument(0);
}

Value copy_padded(Call& call) {
  Units text = units(call, 1, call.pointer(2));
  call.machine.check_access(call.pointer(0), 2 * call.pointer(2), Write);
  text.resize(call.pointer(2), Value(0, 16));
  return store_units(call, call.pointer(0), text), call.argument(0);
}

/// `strcpy_s` and its relatives.
Value copy_safely(Call& call) {
  constexpr int truncated = 80;
  const uint64_t room = call.pointer(1), limit = call.name[3] == 'n' ? call.pointer(3) : unlimited;
  if (call.pointer(0) == 0 || room == 0 || call.pointer(2) == 0) return invalid_parameter(call);
  const size_t old = is_named(call, "cat") ? units(call, 0, room - 1).size() : 0;
  Units text = units(call, 2, std::min(limit, room));
  const bool fits = old + text.size() < room;
  if (!fits && !(call.name[3] == 'n' && limit == call.word(-1).number()))
    return invalid_parameter(call, ERANGE), store_string(call, call.pointer(0), {}), int_of(ERANGE);
  if (!fits) text.resize(room - old - 1);
  return store_string(call, place_of(call, old).number(), text), int_of(fits ? 0 : truncated);
}

Value move_safely(Call& call) {
  if (!call.machine.prefer(ule(call.argument(3), call.argument(1)))) return invalid_parameter(call, ERANGE);
  return call_export(call, "memmove", {call.argument(0), call.argument(2), call.argument(3)}), int_of(0);
}

Value change_in_place(Call& call) {
  Units text = units(call, 0);
  if (is_named(call, "rev"))
    std::ranges::reverse(text);
  else
    std::ranges::transform(text, text.begin(), is_named(call, "upr") ? libc::upper : libc::lower);
  return store_string(call, call.pointer(0), text),
         call.name.ends_with("_s") ? call.word(0) : call.argument(0);
}

/// In the C locale, a byte and a wide character are the same number.
Value convert_string(Call& call) {
  const unsigned first = call.name.ends_with("_s"), to = call.name.starts_with('m') ? 2 : 1;
  const uint64_t buffer = call.pointer(first), room = buffer == 0 ? unlimited : call.pointer(2),
                 limit = first == 0 || buffer == 0 ? room : std::min(room - 1, call.pointer(4));
  Units text = call.characters(call.pointer(1 + 2 * first), 3 - to, limit);
  for (Value& character : text) {
    if (!call.machine.prefer(ule(character, UINT8_MAX)))
      return call.set_errno(42), first == 0 ? call.word(-1) : call.word(42);
    character = resize(character, 8 * to);
  }
  const size_t length = text.size();
  if (length < room) text.emplace_back(0, 8 * to);
  if (buffer != 0) store_units(call, buffer, text);
  return first == 0 ? call.word(length) : (store_result(call, 0, call.word(length + 1)), int_of(0));
}

template <uint16_t Mask>
Value classify(Call& call) {
  if (call.name.starts_with("isw")) return resize(character_type(call, wide_argument(call, 0)) & Mask, 32);
  // A tab is a blank that cannot be printed.
  const Value c = call.int_argument(0);
  return resize(ite(eq(c, '\t') & Value::truth(Mask > 0x100), Value(0, 16), ascii_type(c, Mask)), 32);
}

} // namespace

StandInList string_functions() {
  return {
      {"wcslen", [](Call& call) { return call.word(units(call, 0).size()); }},
      {"wcsnlen", [](Call& call) { return call.word(units(call, 0, call.pointer(1)).size()); }},
      {"wcscmp=wcscoll wcsncmp _wcsicmp _wcsnicmp wmemcmp _memicmp", compare},
      {"wcschr wcsrchr wmemchr", find_character},
      {"wcsstr", find_part},
      {"wcsspn wcscspn",
       [](Call& call) { return call.word(span_of(call, units(call, 0), 0, call.name == "wcsspn")); }},
      {"wcspbrk",
       [](Call& call) {
         const Units text = units(call, 0);
         const size_t length = span_of(call, text, 0, false);
         return length == text.size() ? call.word(0) : place_of(call, length);
       }},
      {"wcstok wcstok_s", cut_token},
      {"wcscpy", [](Call& call) { return store_string(call, call.pointer(0), units(call, 1)); }},
      {"wcsncpy", copy_padded},
      {"wcscat wcsncat", append},
      {"strcpy_s strncpy_s strcat_s strncat_s wcscpy_s wcsncpy_s wcscat_s wcsncat_s", copy_safely},
      {"memcpy_s memmove_s", move_safely},
      {"strdup=_strdup",
       [](Call& call) {
         if (call.pointer(0) == 0) return call.word(0);
         const Chunk text = call.loose_text(call.pointer(0));
         const uint64_t block = allocate(call, resize(text.count, call.word_bits()) + 1);
         return store_prefix(call.machine, block, text.bytes, text.count, libc::nul), call.word(block);
       }},
      {"_wcsdup", [](Call& call) { return new_text(call, units(call, 0), 2); }},
      {"_strupr _strlwr _strrev _wcsupr _wcslwr _wcsrev _strupr_s _strlwr_s _wcsupr_s _wcslwr_s",
       change_in_place},
      {"mbstowcs wcstombs mbstowcs_s wcstombs_s", convert_string},
      {"mbtowc mbrtowc",
       [](Call& call) {
         if (call.pointer(1) == 0 || call.pointer(2) == 0) return call.word(0);
         const Value byte = call.machine.load(call.argument(1), 1);
         return store_result(call, 0, resize(byte, 16)), resize(ne(byte, 0), 32);
       }},
      {"wctomb wcrtomb",
       [](Call& call) {
         if (!call.machine.prefer(ule(wide_argument(call, 1), UINT8_MAX))) return call.word(-1);
         return store_result(call, 0, resize(call.argument(1), 8)), call.word(1);
       }},
      {"strerror_s",
       [](Call& call) {
         return call.store_text(call.pointer(0), error_text(call.integer(2)).substr(0, call.pointer(1) - 1)),
                int_of(0);
       }},
      {"_wcserror", [](Call& call) { return lasting_text(call, error_text(call.integer(0)), 2); }},
      {"towupper", [](Call& call) { return libc::upper(wide_argument(call, 0)); }},
      {"towlower", [](Call& call) { return libc::lower(wide_argument(call, 0)); }},
      {"isupper iswupper", classify<0x1>},
      {"islower iswlower", classify<0x2>},
      {"isdigit iswdigit", classify<0x4>},
      {"isspace iswspace", classify<0x8>},
      {"ispunct iswpunct", classify<0x10>},
      {"iscntrl iswcntrl", classify<0x20>},
      {"isblank", classify<0x40>},
      {"isxdigit iswxdigit", classify<0x80>},
      {"isalpha iswalpha", classify<0x103>},
      {"isalnum iswalnum", classify<0x107>},
      {"isgraph iswgraph", classify<0x117>},
      {"isprint iswprint", classify<0x157>},
      {"_isctype", [](Call& call) { return resize(ascii_type(call.int_argument(0), dword(call, 1)), 32); }},
      {"iswctype",
       [](Call& call) {
         return resize(character_type(call, wide_argument(call, 0)) & wide_argument(call, 1), 32);
       }},
  };
}

std::string_view shared_functions() {
  return "exit _exit=_Exit=quick_exit atexit=_crt_atexit getenv setenv unsetenv __fpurge "
         "malloc=_malloc_crt=_malloc_dbg=??2@YAPAXI@Z=??_U@YAPAXI@Z=??2@YAPEAX_K@Z=??_U@YAPEAX_K@Z "
         "calloc=_calloc_crt=_calloc_dbg realloc=_realloc_dbg "
         "free=_free_dbg=_aligned_free=??3@YAXPAX@Z=??_V@YAXPAX@Z=??3@YAXPEAX@Z=??_V@YAXPEAX@Z memalign "
         "malloc_usable_size=_msize "
         "strlen strnlen strcmp=strcoll strncmp strcasecmp=_stricmp=_strcmpi strncasecmp=_strnicmp strchr "
         "strrchr strspn strcspn strpbrk strstr strcpy strncpy "
         "strcat strncat strtok strtok_r=strtok_s strerror memcpy memmove memset memcmp memchr "
         "memccpy=_memccpy tolower toupper isascii=__isascii toascii=__toascii "
         "strtol strtoul strtoll=_strtoi64=strtoimax strtoull=_strtoui64=strtoumax atoll=_atoi64 "
         "strtod strtof atof llabs=_abs64 abs=labs qsort bsearch "
         "printf vprintf fprintf vfprintf sprintf vsprintf puts fputs putchar=_fputchar fputc=putc=_flsbuf "
         "fwrite perror scanf vscanf fscanf vfscanf sscanf vsscanf "
         "getchar=_fgetchar fgetc=getc=_filbuf ungetc fgets gets fread fclose fseek ftell rewind setvbuf "
         "setbuf feof ferror clearerr fileno=_fileno "
         "gmtime localtime mktime ctime asctime strftime __gmtime64=_gmtime64=_localtime64 "
         "__mktime64=_mktime64=_mkgmtime64 __ctime64=_ctime64 difftime "
         "sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh exp exp2 expm1 log log2 log10 log1p "
         "cbrt erf tgamma pow atan2 fmod remainder hypot=_hypot nextafter=_nextafter "
         "frexp modf ldexp scalbn sqrt fabs floor ceil trunc rint nearbyint round llround llrint fmin fmax "
         "copysign=_copysign isnan=_isnan fegetround fesetround "
         "sinf cosf tanf asinf acosf atanf atan2f expf logf log10f powf fmodf sqrtf floorf ceilf roundf "
         "truncf fminf fmaxf";
}

} // namespace clew::windows
