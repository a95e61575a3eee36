// Strings, memory and characters. The summaries do most of it.
#include "os/libc/characters.h"
#include "os/libc/formatter.h"
#include "os/libc/tokens.h"
#include "os/stand_ins/heap.h"
#include "os/stand_ins/variables.h"

namespace clew::stand_in {
namespace {

/// The process's component.
struct Tokeniser {
  Value next;
  auto fields() { return std::tie(next); }
};

Value by_summary(Call& call) { return call.summarise(call.name); }
template <unsigned SizeArgument>
Value by_bounded_summary(Call& call) {
  return call.summarise(call.name, SizeArgument);
}

/// The most that a symbolic size can be, once longer ones are taken one by one.
std::optional<uint64_t> loose_size(const Call& call, Value size) {
  return size.is_symbolic() ? libc::short_enough(call, size) : std::nullopt;
}

Value move_memory(const Call& call, unsigned to_argument, unsigned from_argument) {
  const Value size = call.size_argument(2);
  const uint64_t to = call.pointer(to_argument), from = call.pointer(from_argument);
  const std::optional<uint64_t> most = loose_size(call, size);
  if (const auto bytes = most ? call.bytes(from, *most, std::nullopt) : std::nullopt)
    store_prefix(call.machine, to, *bytes, size);
  else
    call.copy(to, from, call.machine.concretize(size));
  return call.word(to);
}

Value fill_memory(const Call& call, Value byte, unsigned size_argument) {
  const Value size = call.size_argument(size_argument);
  const uint64_t to = call.pointer(0);
  if (const std::optional<uint64_t> most = loose_size(call, size))
    store_prefix(call.machine, to, std::vector(*most, resize(byte, 8)), size);
  else
    call.fill(to, call.machine.concretize(size), resize(byte, 8));
  return call.word(to);
}

/// A fortified form, which has the room after the plain one's `Count` arguments.
template <unsigned Count>
Value fortified(Call& call) {
  const std::string_view plain = call.name.substr(2, call.name.size() - std::string_view("___chk").size());
  const auto length = [&](unsigned argument, uint64_t limit = ~uint64_t{0}) {
    return resize(call.loose_text(call.pointer(argument), limit).count, call.word_bits());
  };
  const Value needed = plain.ends_with("cat")
                           ? length(0) + length(1, Count == 3 ? call.pointer(2) : ~uint64_t{0}) + 1
                       : Count == 2 ? length(1) + 1
                                    : call.argument(2);
  if (!call.machine.prefer(ule(needed, call.argument(Count)))) libc::abort_for_overflow();
  Call inner(call.machine, call.runtime, plain);
  return call.runtime.functions.at(plain)(inner);
}

Value tokenise(Call& call) {
  call.look_far();
  const Value from =
      call.pointer(0) != 0 ? call.argument(0) : resize(call.statics<Tokeniser>().next, call.word_bits());
  const std::optional<libc::Token> token = libc::cut_token(call, from, true);
  if (!token) call.refuse();
  return call.statics<Tokeniser>().next = token->next, token->start;
}

/// The first place in `text`, which lies at `address`, where all of `part` is; or null.
Value find_part(const Call& call, uint64_t address, const std::vector<Value>& text,
                const std::vector<Value>& part) {
  Value found = call.word(0);
  for (size_t end = text.size() + 1; end-- > part.size();) {
    Value matches = Value::truth(true);
    for (size_t i = 0; i < part.size() && !matches.is(0); ++i)
      matches = matches & eq(text[end - part.size() + i], part[i]);
    found = ite(matches, call.word(address + end - part.size()), found);
  }
  return found;
}

std::vector<Value> block(const Call& call, unsigned address, unsigned size) {
  return GuestBytes::load(call.machine, call.pointer(address), call.pointer(size)).values();
}

Value find_without_case(Call& call) {
  const auto lowered = [&](unsigned argument) {
    std::vector<Value> text = call.text(call.pointer(argument));
    std::ranges::transform(text, text.begin(), libc::lower);
    return text;
  };
  const std::vector<Value> text = lowered(0);
  return text.empty() && call.imitates_musl() ? call.word(0)
                                              : find_part(call, call.pointer(0), text, lowered(1));
}

Value find_last_byte(Call& call) {
  Value found = call.word(0);
  for (uint64_t address = call.pointer(0); const Value byte : block(call, 0, 2))
    found = ite(eq(byte, resize(call.argument(1), 8)), call.word(address++), found);
  return found;
}

Value copy_until(Call& call) {
  const uint64_t to = call.pointer(0), from = call.pointer(1), limit = call.pointer(3);
  for (uint64_t size = 1; size <= limit; ++size)
    if (call.machine.branch(
            eq(call.machine.load(call.word(from + size - 1), 1), resize(call.argument(2), 8))))
      return call.copy(to, from, size), call.word(to + size);
  return call.copy(to, from, limit), call.word(0);
}

template <bool Appends>
Value copy_within(Call& call) {
  const uint64_t to = call.pointer(0), room = call.pointer(2), old = Appends ? call.text(to, room).size() : 0;
  const Chunk text = call.loose_text(call.pointer(1));
  const Value length = resize(text.count, call.word_bits());
  if (old < room)
    store_prefix(call.machine, to + old, text.bytes,
                 ite(ult(length, room - old), length, call.word(room - old - 1)), libc::nul);
  return length + old;
}

Value base_name(Call& call) {
  const Value start = call.argument(0);
  call.set_argument(1, call.word('/'));
  const Value slash = call.summarise("strrchr");
  return ite(eq(slash, 0), start, slash + 1);
}

template <bool IsFolder>
Value path_part(Call& call) {
  const uint64_t path = call.pointer(0);
  const std::vector<Value> text = path == 0 ? std::vector<Value>() : call.text(path);
  const auto back_over = [&](size_t end, bool slashes) {
    while (end > 0 && call.machine.prefer(ne(text[end - 1], '/')) != slashes) --end;
    return end;
  };
  const size_t name_end = back_over(text.size(), true), name = back_over(name_end, false);
  if (text.empty() || (IsFolder && name == 0 && name_end != 0))
    return call.store_text(call.lasting("dot", 2), ".");
  size_t end = IsFolder ? back_over(name, true) : name_end;
  // Exactly two slashes at the start may mean something of their own.
  if (end == 0) end = IsFolder && (name_end == 0 ? text.size() : name) == 2 && !call.imitates_musl() ? 2 : 1;
  if (end < text.size()) call.store(path + end, Value(0, 8));
  return call.word(path + (IsFolder ? 0 : name));
}

Value error_text(const Call& call) {
  const std::string text = libc::error_text(call, call.integer(0));
  return call.store_text(call.lasting(text, text.size() + 1), text);
}

/// GNU's returns a text of its own where it has one.
template <bool IsGnu>
Value error_text_in_buffer(Call& call) {
  const std::string text = libc::error_text(call, call.integer(0));
  const bool is_known = !text.starts_with("Unknown error"), gives_text = IsGnu && !call.imitates_musl();
  if (gives_text && is_known) return error_text(call);
  const uint64_t buffer = call.pointer(1), room = call.pointer(2);
  if (room != 0) call.store_text(buffer, text.substr(0, room - 1));
  return gives_text ? call.word(buffer) : int_of(!is_known ? EINVAL : text.size() >= room ? ERANGE : 0);
}

template <CharacterTable Table>
Value table_place(Call& call) {
  const uint64_t table = character_table(call, Table);
  return call.word(
      call.lasting(call.name, call.word_bytes(), [&](uint64_t place) { call.store_word(place, table); }));
}

} // namespace

StandInList string_functions() {
  return {
      {"strlen strcmp strcasecmp rawmemchr strchr strchrnul strrchr strspn strcspn strpbrk strstr strcpy "
       "stpcpy strncpy "
       "stpncpy strcat strncat tolower toupper isupper islower isalpha isdigit isxdigit isspace isprint "
       "isgraph isblank "
       "iscntrl ispunct isalnum",
       by_summary},
      {"strnlen", by_bounded_summary<1>},
      {"strncmp strncasecmp memcmp memchr", by_bounded_summary<2>},
      {"bcmp", [](Call& call) { return call.summarise("memcmp", 2); }},
      {"strcoll", [](Call& call) { return call.summarise("strcmp"); }},
      {"index", [](Call& call) { return call.summarise("strchr"); }},
      {"rindex", [](Call& call) { return call.summarise("strrchr"); }},
      {"memcpy memmove __aeabi_memcpy __aeabi_memcpy4 __aeabi_memcpy8 __aeabi_memmove __aeabi_memmove4 "
       "__aeabi_memmove8",
       [](Call& call) { return move_memory(call, 0, 1); }},
      {"mempcpy __mempcpy", [](Call& call) { return move_memory(call, 0, 1) + call.argument(2); }},
      {"bcopy", [](Call& call) { return move_memory(call, 1, 0); }},
      {"memset", [](Call& call) { return fill_memory(call, call.argument(1), 2); }},
      {"__aeabi_memset __aeabi_memset4 __aeabi_memset8",
       [](Call& call) { return fill_memory(call, call.argument(2), 1); }},
      {"bzero explicit_bzero __explicit_bzero_chk __aeabi_memclr __aeabi_memclr4 __aeabi_memclr8",
       [](Call& call) { return fill_memory(call, call.word(0), 1); }},
      {"__strcpy_chk __stpcpy_chk __strcat_chk", fortified<2>},
      {"__memcpy_chk __memmove_chk __mempcpy_chk __memset_chk __strncpy_chk __stpncpy_chk __strncat_chk",
       fortified<3>},
      {"memccpy", copy_until},
      {"strlcpy", copy_within<false>},
      {"strlcat", copy_within<true>},
      {"strdup __strdup",
       [](Call& call) { return call.word(Heap(call).duplicate(call.loose_text(call.pointer(0)))); }},
      {"strndup __strndup",
       [](Call& call) {
         return call.word(Heap(call).duplicate(call.loose_text(call.pointer(0), call.pointer(1))));
       }},
      {"strtok", tokenise},
      {"strtok_r __strtok_r", [](Call& call) { return call.summarise("strtok_r"); }},
      {"strsep", by_summary},
      {"memmem",
       [](Call& call) { return find_part(call, call.pointer(0), block(call, 0, 1), block(call, 2, 3)); }},
      {"strcasestr", find_without_case},
      {"memrchr", find_last_byte},
      {"basename", base_name},
      {"__xpg_basename", path_part<false>},
      {"dirname", path_part<true>},
      {"strerror", [](Call& call) { return error_text(call); }},
      {"strerror_r", error_text_in_buffer<true>},
      {"__xpg_strerror_r", error_text_in_buffer<false>},
      {"__stpcpy", [](Call& call) { return call.summarise("stpcpy"); }},
      {"isascii", [](Call& call) { return resize(ult(call.int_argument(0), 128), 32); }},
      {"toascii", [](Call& call) { return call.int_argument(0) & 127; }},
      {"__ctype_b_loc", table_place<CharacterTable::Classes>},
      {"__ctype_tolower_loc", table_place<CharacterTable::Lower>},
      {"__ctype_toupper_loc", table_place<CharacterTable::Upper>},
  };
}

} // namespace clew::stand_in
