// Functions for which musl has an answer of its own. Smaller differences lie with the common stand-ins.
#include "os/libc/characters.h"
#include "os/stand_ins/stream.h"

#include <fmt/core.h>

namespace clew::stand_in {
namespace {

Value next_reentrant(Call& call) {
  const uint64_t place = call.pointer(0);
  Value x = call.machine.load(call.word(place), 4) * 1103515245 + 12345;
  call.store(place, x);
  // The Mersenne Twister's tempering.
  x = x ^ x >> 11;
  x = x ^ (x << 7 & 0x9d2c5680);
  x = x ^ (x << 15 & 0xefc60000);
  return (x ^ x >> 18) >> 1;
}

Value fail_assertion(Call& call) {
  complain(call, [&] {
    const auto text = [&](unsigned argument) { return call.fixed_string(call.pointer(argument)); };
    return libc::Rope{libc::concrete_chunk(
        fmt::format("Assertion failed: {} ({}: {}: {})\n", text(0), text(1), text(3), call.integer(2)))};
  });
  return call.perform("abort", {});
}

} // namespace

StandInList musl_functions() {
  return {
      {"isupper islower isalpha isdigit isxdigit isspace isprint isgraph isblank iscntrl ispunct isalnum",
       [](Call& call) { return resize(ne(call.summarise(call.name), 0), 32); }},
      {"tolower", [](Call& call) { return call.flatten(libc::lower(call.int_argument(0))); }},
      {"toupper", [](Call& call) { return call.flatten(libc::upper(call.int_argument(0))); }},
      {"basename", [](Call& call) { return call.runtime.functions.at("__xpg_basename")(call); }},
      {"rand_r", next_reentrant},
      {"__assert_fail", fail_assertion},
  };
}

} // namespace clew::stand_in
