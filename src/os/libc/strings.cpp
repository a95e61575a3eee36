// Searching and comparing strings and memory, and classifying characters. None of these forks.
#include "os/libc/call.h"
#include "os/libc/probe.h"

namespace clew::libc {
namespace {

constexpr uint64_t unbounded = ~uint64_t{0};

Value lower(Value c) { return ite(within(c, 'A', 'Z'), c | 0x20, c); }
Value upper(Value c) { return ite(within(c, 'a', 'z'), c ^ 0x20, c); }

/// Whether place `i` is at or past a limit.
Value is_past(const Call& call, size_t i, Value limit) { return call.machine.simplify(ule(limit, i)); }

template <bool Bounded>
Result length(Call& call) {
  const uint64_t address = call.pointer(0);
  const Value limit = Bounded ? call.argument(1) : call.word(unbounded);
  if (limit.is_concrete() && !call.has_terms(address, limit.number())) return declined;
  const auto text = call.string(address, call.most(limit));
  if (!text) return declined;
  return call.first_index(text->size(),
                          [&](size_t i) { return is_past(call, i, limit) | call.is_nul((*text)[i]); });
}

/// Libraries differ in this, so the real function is asked.
bool returns_difference(const Call& call) {
  if (call.function.returns_difference == 0) {
    Probe probe(call.machine);
    const uint64_t greater = probe.place("c"), less = probe.place("a");
    call.function.returns_difference =
        static_cast<uint32_t>(probe.call(call.function.address, {greater, less, 1}).value_or(0)) == 2 ? 1
                                                                                                      : -1;
  }
  return call.function.returns_difference > 0;
}

enum Comparison : uint8_t { of_memory = 0, of_strings = 1, bounded = 2, without_case = 4 };

template <unsigned How>
Result compare(Call& call) {
  const uint64_t left = call.pointer(0), right = call.pointer(1);
  const Value limit = How & bounded ? call.argument(2) : call.word(unbounded);
  const std::optional<uint8_t> end = How & of_strings ? std::optional<uint8_t>(0) : std::nullopt;
  if (limit.is_concrete() && !call.has_terms(left, limit.number(), end) &&
      !call.has_terms(right, limit.number(), end))
    return declined;
  const auto a = call.bytes(left, call.most(limit), end),
             b = a ? call.bytes(right, a->size(), end) : std::nullopt;
  if (!b) return declined;

  // From the last place back: whether all that counts is equal, and otherwise the first pair that differs.
  Value is_equal = Value::truth(true), x(0, 8), y(0, 8);
  for (size_t i = b->size(); i-- > 0;) {
    const Value p = How & without_case ? lower((*a)[i]) : (*a)[i],
                q = How & without_case ? lower((*b)[i]) : (*b)[i];
    const Value matches = call.machine.simplify(eq(p, q)),
                ends = end ? call.is_nul(q.is_concrete() ? q : (*a)[i]) : Value::truth(false);
    is_equal = is_past(call, i, limit) | (matches & (ends | is_equal));
    x = ite(matches, x, p);
    y = ite(matches, y, q);
  }
  // In this form it is plain to the rewrites that the other results are not 0.
  const Value is_less = ult(x, y);
  const Value distance =
      returns_difference(call) ? resize(ite(is_less, y - x, x - y) - 1, 32) + 1 : Value(1, 32);
  return ite(is_equal, Value(0, 32), ite(is_less, -distance, distance));
}

enum class Search : uint8_t { Memory, RawMemory, String, StringOrEnd };

template <Search How>
Result find_byte(Call& call) {
  const uint64_t address = call.pointer(0);
  const Value wanted = resize(call.argument(1), 8),
              limit = How == Search::Memory ? call.argument(2) : call.word(unbounded);
  constexpr bool in_string = How >= Search::String;
  const std::optional<uint8_t> end = in_string              ? 0
                                     : wanted.is_concrete() ? std::optional<uint8_t>(wanted.number())
                                                            : std::nullopt;
  if (wanted.is_concrete() && limit.is_concrete() && !call.has_terms(address, limit.number(), end))
    return declined;
  const auto text = call.bytes(address, call.most(limit), end);
  if (!text) return declined;
  const auto matches = [&](size_t i) { return call.machine.simplify(eq((*text)[i], wanted)); };
  const auto ends = [&](size_t i) { return in_string ? call.is_nul((*text)[i]) : is_past(call, i, limit); };
  const Value place =
      call.first_index(text->size(), [&](size_t i) { return matches(i) | ends(i); }) + address;
  if (How == Search::RawMemory || How == Search::StringOrEnd) return place;
  Value is_found = Value::truth(false);
  for (size_t i = text->size(); i-- > 0;)
    is_found = in_string ? matches(i) | (~ends(i) & is_found) : (matches(i) & ~ends(i)) | is_found;
  return ite(call.flatten(is_found), place, call.word(0));
}

Result find_last_byte(Call& call) {
  const uint64_t address = call.pointer(0);
  const Value wanted = resize(call.argument(1), 8);
  const auto text = wanted.is_symbolic() || call.has_terms(address) ? call.string(address) : std::nullopt;
  if (!text) return declined;
  Value found = call.word(0), is_inside = Value::truth(true);
  for (size_t i = 0; i < text->size(); ++i) {
    found = ite(is_inside & call.machine.simplify(eq((*text)[i], wanted)), call.word(address + i), found);
    is_inside = is_inside & ~call.is_nul((*text)[i]);
  }
  return call.flatten(found);
}

enum class Span : uint8_t { Inside, Outside, Break };

template <Span How>
Result span(Call& call) {
  const uint64_t address = call.pointer(0);
  const auto members = call.has_terms(address) ? call.concrete_string(call.pointer(1)) : std::nullopt;
  const auto text = members ? call.string(address) : std::nullopt;
  if (!text) return declined;
  const ByteSet set(*members), stops = How == Span::Inside ? ~set : set | ByteSet::only(0);
  const Value count = call.first_index(text->size(), [&](size_t i) { return call.is_in((*text)[i], stops); });
  if (How != Span::Break) return count;
  Value is_found = Value::truth(false);
  for (size_t i = text->size(); i-- > 0;)
    is_found = call.is_in((*text)[i], set) | (~call.is_nul((*text)[i]) & is_found);
  return ite(call.flatten(is_found), count + address, call.word(0));
}

Result find_string(Call& call) {
  const uint64_t address = call.pointer(0), needle_address = call.pointer(1);
  if (!call.has_terms(address) && !call.has_terms(needle_address)) return declined;
  const auto text = call.string(address), needle = call.string(needle_address);
  if (!text || !needle || text->size() * needle->size() > Call::longest) return declined;
  Value found = call.word(0);
  for (size_t start = text->size(); start-- > 0;) {
    Value matches = Value::truth(false);
    for (size_t i = std::min(needle->size(), text->size() - start); i-- > 0;)
      matches =
          call.is_nul((*needle)[i]) | (call.machine.simplify(eq((*text)[start + i], (*needle)[i])) & matches);
    found = ite(matches, call.word(address + start), ite(call.is_nul((*text)[start]), call.word(0), found));
  }
  return found;
}

/// glibc's table also has the values of a negative `char`, which it makes unsigned.
template <auto Convert>
Result convert_case(Call& call) {
  const Value c = call.int_argument(0);
  if (c.is_concrete()) return declined;
  return call.flatten(ite(within(c, -128, -2), c + 256, Convert(c)));
}

/// The result is the class's bit in glibc's table. `Ranges` are pairs of first and last members.
template <uint16_t Bit, char... Ranges>
Result classify(Call& call) {
  const Value c = call.int_argument(0);
  if (c.is_concrete() || !call.machine.prefer(within(c, -128, 255))) return declined;
  constexpr char ranges[] = {Ranges...};
  Value is_member = Value::truth(false);
  for (size_t i = 0; i < sizeof ranges; i += 2) is_member = is_member | within(c, ranges[i], ranges[i + 1]);
  return ite(is_member, Value(Bit, 32), Value(0, 32));
}

constexpr Summary summaries[] = {
    {"strlen", length<false>},
    {"strnlen", length<true>},
    {"strcmp", compare<of_strings>},
    {"strncmp", compare<of_strings | bounded>},
    {"strcasecmp", compare<of_strings | without_case>},
    {"strncasecmp", compare<of_strings | bounded | without_case>},
    {"memcmp", compare<of_memory | bounded>},
    {"memchr", find_byte<Search::Memory>},
    {"rawmemchr", find_byte<Search::RawMemory>},
    {"strchr", find_byte<Search::String>},
    {"strchrnul", find_byte<Search::StringOrEnd>},
    {"strrchr", find_last_byte},
    {"strspn", span<Span::Inside>},
    {"strcspn", span<Span::Outside>},
    {"strpbrk", span<Span::Break>},
    {"strstr", find_string},
    {"tolower", convert_case<lower>},
    {"toupper", convert_case<upper>},
    {"isupper", classify<0x100, 'A', 'Z'>},
    {"islower", classify<0x200, 'a', 'z'>},
    {"isalpha", classify<0x400, 'A', 'Z', 'a', 'z'>},
    {"isdigit", classify<0x800, '0', '9'>},
    {"isxdigit", classify<0x1000, '0', '9', 'A', 'F', 'a', 'f'>},
    {"isspace", classify<0x2000, '\t', '\r', ' ', ' '>},
    {"isprint", classify<0x4000, ' ', '~'>},
    {"isgraph", classify<0x8000, '!', '~'>},
    {"isblank", classify<0x1, '\t', '\t', ' ', ' '>},
    {"iscntrl", classify<0x2, '\0', '\x1f', '\x7f', '\x7f'>},
    {"ispunct", classify<0x4, '!', '/', ':', '@', '[', '`', '{', '~'>},
    {"isalnum", classify<0x8, '0', '9', 'A', 'Z', 'a', 'z'>},
};

} // namespace

std::span<const Summary> string_summaries() { return summaries; }

} // namespace clew::libc
