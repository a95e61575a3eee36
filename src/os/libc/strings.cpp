// Searching and comparing strings and memory, and classifying characters. None of these forks.
#include "os/libc/call.h"
#include "os/libc/characters.h"
#include "os/libc/probe.h"
#include "term/variable_ranges.h"

namespace clew::libc {
namespace {

constexpr uint64_t unbounded = ~uint64_t{0};

/// Whether place `i` is at or past a limit.
Value is_past(const Call& call, size_t i, Value limit) { return call.machine.simplify(ule(limit, i)); }

template <bool Bounded>
Result length(Call& call) {
  const uint64_t address = call.pointer(0);
  const Value limit = Bounded ? call.argument(1) : call.word(unbounded);
  if (limit.is_concrete() && call.can_leave(address, limit.number())) return declined;
  const auto text = call.string(address, call.most(limit));
  if (!text) return declined;
  return call.first_index(text->size(),
                          [&](size_t i) { return is_past(call, i, limit) | call.is_nul((*text)[i]); });
}

/// What the real function gives for a test input on which libraries differ; `usual` if there is none.
template <class Ask>
int32_t habit(const Call& call, int32_t usual, Ask&& ask) {
  // A probe needs memory of its own, which only a whole machine's kernel can map.
  if (!call.has_library() || call.machine.memory().paging()) return usual;
  if (!call.function.habit.load()) {
    Probe probe(call.machine);
    call.function.habit = static_cast<int32_t>(ask(probe).value_or(usual));
  }
  return call.function.habit.load().value_or(usual);
}

int32_t habit_for(const Call& call, int32_t character, int32_t usual) {
  return habit(call, usual, [&](Probe& probe) {
    return probe.call(call.function.address, {static_cast<uint64_t>(character)});
  });
}

/// C fixes only the sign of a comparison. Some libraries give a number that depends on lengths and alignment.
enum class Distance : uint8_t { Difference = 10, One = 1, Irregular = 0 };

Distance distance_of(const Call& call) {
  // glibc's versions for today's x86-64 processors give the difference, though its memcmp for the one in our
  // CPUID does not.
  if (call.machine.arch().id == ArchId::Amd64 && call.library.kind == Library::Kind::Glibc)
    return Distance::Difference;
  constexpr auto difference = static_cast<int32_t>(Distance::Difference);
  return static_cast<Distance>(habit(call, difference, [&](Probe& probe) -> std::optional<uint64_t> {
    struct Trial {
      size_t size, place, misalignment;
    };
    std::optional<int32_t> common;
    int32_t sign = 1;
    for (const auto [size, place, misalignment] :
         {Trial{1, 0, 0}, {3, 1, 1}, {4, 0, 0}, {8, 2, 0}, {12, 9, 3}, {24, 17, 0}}) {
      std::string left(size, 'm'), right(misalignment + size, 'm');
      left[place] = static_cast<char>('m' + sign * difference);
      const std::optional<uint64_t> result =
          probe.call(call.function.address, {probe.place(left), probe.place(right) + misalignment, size});
      const auto distance = static_cast<int32_t>(result.value_or(0) * sign);
      if ((distance != difference && distance != 1) || distance != common.value_or(distance)) return 0;
      common = distance;
      sign = -sign;
    }
    return common;
  }));
}

/// For unequal bytes, in a form from which it is plain to the rewrites that it is not 0.
Value order_of(const Call& call, Value x, Value y, Distance kind) {
  const Value is_less = ult(x, y);
  if (kind == Distance::Irregular) {
    // Any number of the right sign covers the real one, and the replay refuses an answer that needs another.
    constexpr VariableId first_distance = first_variable(VariableRange::StringDistance);
    const Value any = call.machine.terms().variable(first_distance + call.machine.state().instructions, 31);
    return ite(is_less, concat(Value(1, 1), any), resize(urem(any, Value(low_mask(31), 31)), 32) + 1);
  }
  const Value distance =
      kind == Distance::Difference ? resize(ite(is_less, y - x, x - y) - 1, 32) + 1 : Value(1, 32);
  return ite(is_less, -distance, distance);
}

enum Comparison : uint8_t { of_memory = 0, of_strings = 1, bounded = 2, without_case = 4 };

template <unsigned How>
Result compare(Call& call) {
  const uint64_t left = call.pointer(0), right = call.pointer(1);
  const Value limit = How & bounded ? call.argument(2) : call.word(unbounded);
  const std::optional<uint8_t> end = How & of_strings ? std::optional<uint8_t>(0) : std::nullopt;
  if (limit.is_concrete() && call.can_leave(left, limit.number(), end) &&
      call.can_leave(right, limit.number(), end))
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
  return is_equal.is(1)
             ? Value(0, 32)
             : ite(is_equal, Value(0, 32),
                   order_of(call, x, y,
                            call.is_windows() && !(How & without_case) ? Distance::One : distance_of(call)));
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
  if (wanted.is_concrete() && limit.is_concrete() && call.can_leave(address, limit.number(), end))
    return declined;
  const auto text = in_string && wanted.is_concrete()
                        ? call.string_until(address, ByteSet::only(wanted.number()))
                        : call.bytes(address, call.most(limit), end);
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
  const auto text = wanted.is_symbolic() || !call.can_leave(address) ? call.string(address) : std::nullopt;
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
  const auto members = !call.has_library()       ? call.fixed_string(call.pointer(1))
                       : call.has_terms(address) ? call.concrete_string(call.pointer(1))
                                                 : std::nullopt;
  if (!members) return declined;
  const ByteSet set(*members), stops = How == Span::Inside ? ~set : set | ByteSet::only(0);
  const auto text = call.string_until(address, stops);
  if (!text) return declined;
  const Value count = call.first_index(text->size(), [&](size_t i) { return call.is_in((*text)[i], stops); });
  if (How != Span::Break) return count;
  return ite(call.finds(*text, set), count + address, call.word(0));
}

Result find_string(Call& call) {
  const uint64_t address = call.pointer(0), needle_address = call.pointer(1);
  if (call.can_leave(address) && call.can_leave(needle_address)) return declined;
  const auto text = call.string(address), needle = call.string(needle_address);
  if (!text || !needle || text->size() * needle->size() > call.longest) return declined;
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
  if (c.is_concrete() && call.has_library()) return declined;
  return call.flatten(ite(within(c, -128, -2), c + (habit_for(call, -2, 254) + 2), Convert(c)));
}

template <size_t Index>
Result classify(Call& call) {
  const CharacterClass& members = character_classes[Index];
  const Value c = call.int_argument(0);
  if (call.has_library() && (c.is_concrete() || !call.machine.prefer(within(c, -128, 255)))) return declined;
  const int32_t truth = habit_for(call, members.ranges[0], class_bit(call.machine.arch(), Index));
  return ite(members.contains(c), Value(truth, 32), Value(0, 32));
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
    {"isupper", classify<0>},
    {"islower", classify<1>},
    {"isalpha", classify<2>},
    {"isdigit", classify<3>},
    {"isxdigit", classify<4>},
    {"isspace", classify<5>},
    {"isprint", classify<6>},
    {"isgraph", classify<7>},
    {"isblank", classify<8>},
    {"iscntrl", classify<9>},
    {"ispunct", classify<10>},
    {"isalnum", classify<11>},
};

} // namespace

std::span<const Summary> string_summaries() { return summaries; }

} // namespace clew::libc
