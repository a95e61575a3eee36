// The environment, the auxiliary vector and the locale.
#include "os/libc/characters.h"
#include "os/libc/formatter.h"
#include "os/stand_ins/heap.h"
#include "os/stand_ins/variables.h"

#include <elf.h>
#include <unistd.h>

namespace clew::stand_in {
namespace {

std::vector<uint64_t> list_at(const Call& call, uint64_t address) {
  std::vector<uint64_t> entries;
  for (uint64_t entry; address != 0 && (entry = call.load_word(address)) != 0; address += call.word_bytes())
    entries.push_back(entry);
  return entries;
}

std::vector<uint64_t> environment(const Call& call) {
  return list_at(call, call.load_word(call.runtime.variable("environ")));
}

/// The old list stays as it is, since the program may hold it.
Value set_environment(const Call& call, const std::vector<uint64_t>& entries) {
  const uint64_t list = Heap(call).allocate_fresh((entries.size() + 1) * call.word_bytes());
  for (size_t i = 0; i < entries.size(); ++i) call.store_word(list + i * call.word_bytes(), entries[i]);
  return call.store_word(call.runtime.variable("environ"), list), int_of(0);
}

bool defines(const Call& call, uint64_t entry, std::span<const Value> name) {
  const auto folded = [&](Value byte) { return call.is_windows() ? libc::upper(byte) : byte; };
  Value matches = Value::truth(true);
  for (size_t i = 0; i <= name.size() && !matches.is(0); ++i)
    matches = matches & eq(folded(call.machine.load(call.word(entry + i), 1)),
                           i < name.size() ? folded(name[i]) : Value('=', 8));
  return call.machine.branch(matches);
}

/// Null if there is none.
uint64_t find(const Call& call, std::span<const Value> name) {
  for (const uint64_t entry : environment(call))
    if (!name.empty() && defines(call, entry, name)) return entry + name.size() + 1;
  return 0;
}

size_t length_before_equals(const Call& call, const std::vector<Value>& text) {
  return std::ranges::find_if(text, [&](Value byte) { return !call.machine.prefer(ne(byte, '=')); }) -
         text.begin();
}

/// `make` gives the new entry, or null to remove the name.
Value replace(const Call& call, std::span<const Value> name, const std::function<uint64_t()>& make) {
  std::vector<uint64_t> entries = environment(call);
  const auto place =
      std::ranges::find_if(entries, [&](uint64_t entry) { return defines(call, entry, name); });
  *(place == entries.end() ? entries.emplace(place) : place) = make();
  std::erase(entries, 0);
  return set_environment(call, entries);
}

template <bool Sets>
Value change_variable(Call& call) {
  const std::vector<Value> name = call.text(call.pointer(0));
  if (name.empty() || length_before_equals(call, name) < name.size()) return call.fail(EINVAL);
  if (!Sets) return replace(call, name, [] { return 0; });
  if (call.integer(2) == 0 && find(call, name) != 0) return int_of(0);
  const Chunk entry = libc::joined(
      call.machine, {{name, {name.size(), 32}}, libc::concrete_chunk("="), call.loose_text(call.pointer(1))});
  return replace(call, name, [&] { return Heap(call).duplicate(entry); });
}

Value put_variable(Call& call) {
  const uint64_t entry = call.pointer(0);
  const std::vector<Value> text = call.text(entry);
  const size_t length = length_before_equals(call, text);
  return replace(call, std::span(text).first(length), [&] { return length < text.size() ? entry : 0; });
}

Value get_auxiliary_value(Call& call) {
  const uint64_t word = call.word_bytes(), first = argument_vector(call) + (argument_count(call) + 1) * word;
  for (uint64_t entry = first + (list_at(call, first).size() + 1) * word; call.load_word(entry) != AT_NULL;
       entry += 2 * word)
    if (call.load_word(entry) == call.pointer(0)) return call.word(call.load_word(entry + word));
  return call.fail(ENOENT, 0);
}

Value set_locale(Call& call) {
  std::string name = call.pointer(1) == 0 ? "C" : call.fixed_string(call.pointer(1));
  for (const std::string variable : {"LC_ALL", "LC_CTYPE", "LANG"})
    if (const uint64_t value = name.empty() ? find(call, GuestBytes(variable).values()) : 0)
      name = call.fixed_string(value);
  if (!name.empty() && name != "C" && name != "POSIX") call.give_up("locales other than C");
  return call.store_text(call.lasting("locale", 2), "C");
}

Value configuration(Call& call) {
  switch (call.integer(0)) {
  case _SC_PAGESIZE: return call.word(page_size);
  case _SC_CLK_TCK: return call.word(100);
  case _SC_OPEN_MAX: return call.word(1024);
  case _SC_NPROCESSORS_CONF:
  case _SC_NPROCESSORS_ONLN: return call.word(1);
  default: call.give_up("this setting");
  }
}

} // namespace

StandInList environment_functions() {
  return {
      {"getenv secure_getenv", [](Call& call) { return call.word(find(call, call.text(call.pointer(0)))); }},
      {"setenv", change_variable<true>},
      {"unsetenv", change_variable<false>},
      {"putenv", put_variable},
      {"clearenv",
       [](Call& call) { return call.store_word(call.runtime.variable("environ"), 0), int_of(0); }},
      {"getauxval __getauxval", get_auxiliary_value},
      {"setlocale", set_locale},
      {"__ctype_get_mb_cur_max", gives<1>},
      {"gettext textdomain", [](Call& call) { return call.argument(0); }},
      {"dgettext dcgettext __dcgettext bindtextdomain bind_textdomain_codeset",
       [](Call& call) { return call.argument(1); }},
      {"ngettext",
       [](Call& call) { return ite(eq(call.argument(2), 1), call.argument(0), call.argument(1)); }},
      {"dngettext dcngettext",
       [](Call& call) { return ite(eq(call.argument(3), 1), call.argument(1), call.argument(2)); }},
      {"getpagesize", gives<page_size>},
      {"getdtablesize", gives<1024>},
      {"sysconf", configuration},
  };
}

} // namespace clew::stand_in
