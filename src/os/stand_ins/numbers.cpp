// Numbers from text, small arithmetic and random numbers.
#include "os/libc/floats.h"
#include "os/stand_ins/floats.h"

#include <bit>

namespace clew::stand_in {
namespace {

/// glibc's additive generator: each number is the sum of those 3 and 31 places before it.
struct Generator {
  static constexpr size_t degree = 31, separation = 3;
  std::vector<Value> table;
  size_t place = 0;
  Value linear{0, 64};       ///< the state of musl's `rand`
  Value congruential{0, 48}; ///< that of `drand48`
  auto fields() { return std::tie(table, place, linear, congruential); }

  void seed(Value seed) {
    table = {ite(eq(seed, 0), int_of(1), seed)};
    constexpr uint64_t modulus = INT32_MAX;
    while (table.size() < degree) {
      const Value product = resize_signed(table.back(), 64) * 16807;
      table.push_back(resize(urem(table.size() == 1 ? product + (modulus << 16) : product, modulus), 32));
    }
    place = 0;
    for (size_t i = 0; i < 10 * degree; ++i) next();
  }
  Value next() {
    if (table.empty()) seed(int_of(1));
    Value& front = table[(place + separation) % degree];
    front = front + table[std::exchange(place, (place + 1) % degree)];
    return front >> 1;
  }
  Value next_congruential() { return congruential = congruential * 0x5deece66d + 11; }
};

bool is_musl_rand(const Call& call) {
  if (call.imitates_musl() && call.name.ends_with("random")) call.give_up("musl's generator");
  return call.imitates_musl();
}

Value seed_random(Call& call) {
  const Value seed = call.int_argument(0);
  if (is_musl_rand(call)) return call.statics<Generator>().linear = resize(seed - 1, 64);
  return call.statics<Generator>().seed(seed), Value();
}

Value next_random(Call& call) {
  Generator& generator = call.statics<Generator>();
  if (!is_musl_rand(call)) return generator.next();
  return resize((generator.linear = generator.linear * 6364136223846793005 + 1) >> 33, 32);
}

Value next_reentrant(Call& call) {
  const uint64_t place = call.pointer(0);
  Value state = call.machine.load(call.word(place), 4), result = int_of(0);
  for (const unsigned bits : {11, 10, 10})
    state = state * 1103515245 + 12345, result = result << bits ^ (state >> 16 & low_mask(bits));
  return call.store(place, state), result;
}

template <class Real, bool HasEnd>
Value parse_float(Call& call) {
  require_nearest(call);
  const uint64_t address = call.pointer(0), end_place = HasEnd ? call.pointer(1) : 0;
  std::string text;
  size_t blanks = 0;
  if (call.has_terms(address)) {
    auto bytes = call.string(address);
    if (!bytes) call.refuse();
    const auto source = libc::string_source(call, std::move(*bytes));
    source->skip_space();
    blanks = source->position();
    const libc::FloatText taken(call.machine, *source, INT32_MAX);
    if (const std::optional<Value> number = taken.plain_value(8 * sizeof(Real))) {
      if (end_place != 0) call.store_word(end_place, address + source->position());
      return FloatCall(call).give(*number);
    }
    text = taken.fixed();
    if (text.ends_with('n') || text.ends_with('N')) text += call.fixed_string(address + source->position());
  } else {
    text = call.fixed_string(address);
  }
  char* end = nullptr;
  errno = 0;
  const Value bits = sizeof(Real) == 4 ? Value(std::bit_cast<uint32_t>(std::strtof(text.c_str(), &end)), 32)
                                       : Value(std::bit_cast<uint64_t>(std::strtod(text.c_str(), &end)), 64);
  if (end == text.data() && call.imitates_musl()) errno = EINVAL;
  if (errno != 0) call.fail(errno);
  if (end_place != 0)
    call.store_word(end_place, address + (end == text.data() ? 0 : blanks + (end - text.data())));
  return FloatCall(call).give(bits);
}

Value absolute(Value number) { return ite(slt(number, 0), -number, number); }

} // namespace

StandInList number_functions() {
  return {
      {"strtol strtoul strtoll strtoull __isoc23_strtol __isoc23_strtoul __isoc23_strtoll __isoc23_strtoull "
       "atoi atol atoll",
       [](Call& call) { return call.summarise(call.name); }},
      {"__strtol_internal", [](Call& call) { return call.summarise("strtol"); }},
      {"__strtoul_internal", [](Call& call) { return call.summarise("strtoul"); }},
      {"strtoimax strtoq __strtoll_internal", [](Call& call) { return call.summarise("strtoll"); }},
      {"strtoumax strtouq __strtoull_internal", [](Call& call) { return call.summarise("strtoull"); }},
      {"strtod", parse_float<double, true>},
      {"strtof", parse_float<float, true>},
      {"atof", parse_float<double, false>},
      {"abs", [](Call& call) { return absolute(call.int_argument(0)); }},
      {"labs", [](Call& call) { return absolute(call.argument(0)); }},
      {"llabs imaxabs", [](Call& call) { return absolute(FloatCall(call).next_integer(64)); }},
      {"ffs",
       [](Call& call) {
         const Value bits = call.int_argument(0);
         return ite(eq(bits, 0), bits, apply(operation(Op::TrailingZeros, 32), bits) + 1);
       }},
      {"srand srandom", seed_random},
      {"rand random", next_random},
      {"rand_r", next_reentrant},
      {"srand48",
       [](Call& call) {
         return call.statics<Generator>().congruential = concat(call.int_argument(0), Value(0x330e, 16)),
                Value();
       }},
      {"lrand48", [](Call& call) { return resize(call.statics<Generator>().next_congruential() >> 17, 32); }},
      {"mrand48",
       [](Call& call) {
         return resize_signed(extract(call.statics<Generator>().next_congruential(), 16, 32),
                              call.word_bits());
       }},
      {"drand48",
       [](Call& call) {
         const Value one(std::bit_cast<uint64_t>(1.0), 64),
             fraction = resize(call.statics<Generator>().next_congruential(), 64) << 4;
         return FloatCall(call).give(float_operation(Op::FloatSub, one | fraction, one));
       }},
  };
}

} // namespace clew::stand_in
