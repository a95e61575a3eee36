#include "os/stand_ins/variables.h"

#include "os/libc/characters.h"
#include "os/stand_ins/stream.h"

#include <fcntl.h>

namespace clew::stand_in {
namespace {

template <int Number>
Value number(const Call& call) {
  return call.word(Number);
}

template <int Descriptor>
Value standard_file(const Call& call) {
  const Stream stream = Stream::create(call, Descriptor, Descriptor == 0 ? O_RDONLY : O_WRONLY);
  stream.set(Stream::unbuffered, Descriptor == 2);
  return call.word(stream.address());
}

template <bool IsShort>
Value program_name(const Call& call) {
  const uint64_t name = call.load_word(argument_vector(call));
  return call.word(name + (IsShort ? call.fixed_string(name).rfind('/') + 1 : 0));
}

template <CharacterTable Table>
Value table(const Call& call) {
  // glibc has functions for these, so its programs can do without until they ask.
  return call.word(call.runtime.flavour == Flavour::UClibc ? character_table(call, Table) : 0);
}

constexpr Variable all[] = {
    {"stdin __stdin", false, standard_file<0>},
    {"stdout __stdout", false, standard_file<1>},
    {"stderr", false, standard_file<2>},
    {"environ __environ _environ", false,
     [](const Call& call) {
       return call.word(argument_vector(call) + (argument_count(call) + 1) * call.word_bytes());
     }},
    {"program_invocation_name __progname_full", false, program_name<false>},
    {"program_invocation_short_name __progname", false, program_name<true>},
    {"optarg", false, number<0>},
    {"optind", true, number<1>},
    {"opterr", true, number<1>},
    {"optopt", true, number<'?'>},
    {"__stack_chk_guard", false, stack_guard},
    {"__libc_single_threaded", false, number<0>},
    {"__ctype_b", false, table<CharacterTable::Classes>},
    {"__ctype_tolower", false, table<CharacterTable::Lower>},
    {"__ctype_toupper", false, table<CharacterTable::Upper>},
};

Value table_entry(const Call& call, CharacterTable table, int character) {
  const bool is_uclibc = call.runtime.flavour == Flavour::UClibc;
  const Value c = int_of(character < -1 ? character + 256 : character);
  if (table != CharacterTable::Classes)
    return resize(table == CharacterTable::Lower ? libc::lower(c) : libc::upper(c), is_uclibc ? 16 : 32);
  uint64_t bits = 0;
  for (size_t i = 0; i < std::size(libc::character_classes); ++i)
    if (libc::character_classes[i].contains(c).is(1))
      bits |= is_uclibc ? 1 << i : libc::class_bit(call.machine.arch(), i);
  return {bits, 16};
}

} // namespace

std::span<const Variable> variables() { return all; }

const Variable* find_variable(std::string_view name) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Variable*> found;
    for (const Variable& variable : all)
      for (const std::string_view each : words_of(variable.names)) found.emplace(each, &variable);
    return found;
  }();
  const auto found = by_name.find(name);
  return found == by_name.end() ? nullptr : found->second;
}

/// Its first byte is a NUL, as in glibc, so that no string can overwrite it unseen.
Value stack_guard(const Call& call) {
  return call.machine.in_byte_order(call.word(mix(call.runtime.system.seed, 1) << 8));
}

uint64_t character_table(const Call& call, CharacterTable table) {
  constexpr int first = -128, end = 256;
  const unsigned size = table_entry(call, table, 0).width() / 8;
  const std::string key = "characters " + std::to_string(static_cast<int>(table));
  return call.lasting(key, (end - first) * size, [&](uint64_t start) {
    for (int c = first; c < end; ++c) call.store(start + (c - first) * size, table_entry(call, table, c));
  }) + -first * size;
}

} // namespace clew::stand_in
