#include "solver/smtlib.h"
#include "solver/z3.h"
#include "support/random_float_terms.h"
#include "support/random_terms.h"
#include "term/rule.h"

#include <algorithm>
#include <doctest/doctest.h>
#include <map>

using namespace clew;

namespace {

/// Shapes that random terms seldom take.
void build_rare_shapes(RandomTerms& terms) {
  for (const unsigned width : {8, 16}) {
    const Value x = terms.variable(0, width), y = terms.variable(1, width), z = terms.variable(2, width);
    const Value byte = resize(terms.variable(0, 8), 32), condition = terms.variable(0, 1);
    const Value difference = x - y, top = ashr(x, width - 1), small = terms.variable(0, 6);
    const Value high = apply(operation(Op::UMulHigh, width), x, y),
                signed_high = apply(operation(Op::SMulHigh, width), x, y);
    const Value shapes[] = {
        difference + y,
        (x + y) - x,
        x * 3 + (x << 2),
        (x * 3) << 2,
        resize_signed(resize(byte, 16) * -77, 32),
        concat(x, y) ^ concat(z, x),
        concat(x, y) << 8,
        x - udiv(x, 10) * 10,
        (x ^ y) ^ x,
        (x & ~x) + y,
        apply(operation(Op::ZeroExtend, width), x),
        x << 3 | x >> (width - 3),
        resize(x, 2 * width) << width | resize(y, 2 * width),
        ashr(x << 3, 3),
        (x << 3) >> 3,
        byte * 205 >> 11,
        extract(resize(byte, 16) * 171, 9, 7),
        apply(operation(Op::UMulHigh, width), x, Value(width == 8 ? 171 : 52429, width)) >>
            (width == 8 ? 1 : 3),
        concat(high, x * y),
        concat(signed_high, x * y),
        concat(top, x),
        apply(operation(Op::SDivWide, 6), ashr(small, 5), small, terms.variable(1, 6)),
        apply(operation(Op::SRemWide, 6), ashr(small, 5), small, terms.variable(1, 6)),
        eq(x ^ x >> 3, 77),
        eq(x ^ x << 5, 77),
        eq(x + z, y + z),
        eq(x ^ z, y ^ z),
        eq(x & 0x1c, 8),
        eq(x | y, 0),
        eq(x << 4 | (y & 15), 0x5a),
        extract(difference, width - 1, 1),
        resize_signed(extract(x, 3, width - 3), width),
        concat(extract(x, 4, 4), extract(x, 1, 3)),
        resize(resize(x >> 4, width - 4), width),
        ite(condition, ite(condition, x, y), z),
        (x << 4 | y) & 7,
        extract(x << 4 | y, 0, 4),
        apply(operation(Op::SignBits, 64, 8), terms.variable(0, 64)),
        eq(apply(operation(Op::TrailingZeros, width), x), 3)};
    CHECK(std::ranges::count(shapes, true, &Value::is_symbolic) > 30);
  }
}

void build_swaps(RandomTerms& terms) {
  const auto swapped = [](Value x) { return apply(operation(Op::ByteSwap, x.width()), x); };
  const Value x = terms.variable(0, 32), y = terms.variable(1, 32), byte = terms.variable(0, 8);
  const Value half = terms.variable(0, 16), condition = terms.variable(0, 1);
  const uint64_t table[] = {0x1234, 0xabcd, 0x00ff}, swapped_table[] = {0x3412, 0xcdab, 0xff00};
  CHECK(swapped(concat(half, concat(byte, byte))) == concat(concat(byte, byte), swapped(half)));
  CHECK(swapped(swapped(resize(byte, 32))) == resize(byte, 32));
  CHECK(swapped(lookup(table, 16, byte)) == lookup(swapped_table, 16, byte));
  CHECK(swapped(ite(condition, swapped(x), Value(1, 32))) == ite(condition, x, Value(1 << 24, 32)));
  CHECK(extract(swapped(x), 24, 8) == extract(x, 0, 8));
  CHECK(extract(swapped(x), 3, 2) == extract(x, 27, 2));
  CHECK(swapped(extract(swapped(x), 0, 16)) == extract(x, 16, 16));
  CHECK(eq(swapped(x), swapped(y)) == eq(x, y));
  CHECK(eq(swapped(x), 0x01020304) == eq(x, 0x04030201));
  CHECK(swapped(swapped(x) ^ swapped(y)) == (x ^ y));
}

void build_conversions(TermStore& store) {
  const auto convert = [](Op op, Value x, unsigned width) {
    return apply(operation(op, x.width(), width), x, Value(float_mode::nearest, 8));
  };
  const auto compare = [](Value a, Value b) {
    return apply(operation(Op::FloatCompare, a.width(), 8), a, b, Value(float_mode::nearest, 8));
  };
  const Value x = store.variable(1, 32), y = store.variable(2, 32), half = store.variable(3, 16);
  const Value wide = convert(Op::FloatResize, x, 64),
              exact = convert(Op::FloatOfSigned, resize_signed(half, 32), 32);
  const Value inexact = convert(Op::FloatOfSigned, y, 32);
  CHECK(convert(Op::FloatToSigned, exact, 32) == resize_signed(half, 32));
  CHECK(convert(Op::FloatToSigned, inexact, 32) != y);
  CHECK(convert(Op::FloatResize, convert(Op::FloatResize, inexact, 64), 32) == inexact);
  CHECK(convert(Op::FloatResize, wide, 32) != x);
  CHECK(compare(wide, convert(Op::FloatResize, y, 64)) == compare(x, y));
  CHECK(!is_float(compare(inexact, Value(0x4c000001, 32)).term()));
  CHECK(!is_float(compare(exact, convert(Op::FloatOfSigned, store.variable(4, 8), 32)).term()));
  CHECK(convert(Op::ExtendedOfFloat, wide, 64) == convert(Op::ExtendedOfFloat, x, 64));

  const auto least = [](Value a, Value b) { return apply(operation(Op::FloatMin, 32), a, b, Value(0, 8)); };
  const auto with_own_nan = [](Value result) {
    return ite(ult(Value(0x7f800000, 32), result & 0x7fffffff), Value(0x7fc00000, 32), result);
  };
  CHECK(compare(with_own_nan(least(with_own_nan(least(x, y)), y)), x) == compare(least(least(x, y), y), x));

  const Value loaded = convert(Op::ExtendedOfFloat, x, 64);
  const Value last = concat(Value(0x37f3fff, 48), resize(convert(Op::ExtendedOfFloat, x, 32), 16));
  CHECK(apply(operation(Op::ExtendedToFloat, 64), loaded, last) == wide);
  CHECK(apply(operation(Op::ExtendedCompare, 64, 8), loaded, Value(sign_bit(64), 64), last) ==
        compare(x, Value(0x3f800000, 32)));
}

} // namespace

TEST_CASE("Z3 proves every rewrite") {
  constexpr size_t proofs_a_rule = 8;
  TermStore store;
  std::map<std::string_view, std::vector<std::pair<Term, Term>>> fired;
  unsigned tallest = 12;
  store.observe([&](std::string_view rule, Term before, Term after) {
    auto& examples = fired[rule];
    if (examples.size() < proofs_a_rule && before->height <= tallest &&
        std::ranges::count(examples, std::pair(before, after)) == 0)
      examples.emplace_back(before, after);
  });
  RandomTerms terms(store, 1);
  build_conversions(store);
  tallest = 4;
  build_rare_shapes(terms);
  build_swaps(terms);
  terms.widest = 8;
  for (unsigned round = 0; round < 40'000; ++round, terms.forget())
    terms.value(round % 3 == 0 ? 1 : round % 3 == 1 ? 4 : 8, 3);
  store.observe(nullptr);

  StopFlag stop;
  Z3 z3(stop);
  for (const Rule& rule : all_rules()) {
    INFO(std::string(rule.name));
    CHECK(!fired[rule.name].empty());
    for (const auto& [before, after] : fired[rule.name]) {
      // Building the comparison as usual would let the rewrites judge themselves.
      Node differs{
          .kind = NodeKind::Apply, .arity = 2, .operation = operation(Op::Ne, before->width()), .index = ~0U};
      differs.operands[0] = before;
      differs.operands[1] = after;
      const Value conditions[] = {&differs};
      INFO(to_smtlib(conditions).script);
      CHECK(z3.check(conditions) == Verdict::Unsat);
    }
  }
}

TEST_CASE("rewrites and facts agree with evaluation at every width") {
  TermStore store;
  RandomTerms terms(store, 2);
  terms.widest = 64;
  std::vector<Model> models;
  while (models.size() < 4) models.push_back(terms.model());
  std::vector<std::tuple<std::string_view, Term, Term>> rewrites;
  store.observe(
      [&](std::string_view rule, Term before, Term after) { rewrites.emplace_back(rule, before, after); });
  std::vector<Value> values;
  for (unsigned round = 0; round < 30'000; ++round, terms.forget())
    values.push_back(terms.value(round % 2 == 0 ? 1U << round % 7 : 1 + round % 64, 4));
  for (const Model& model : models) {
    for (const auto& [rule, before, after] : rewrites)
      if (model.evaluate(before) != model.evaluate(after)) FAIL(std::string(rule));
    CHECK(std::ranges::all_of(values,
                              [&](Value value) { return value.facts().allows(model.evaluate(value)); }));
  }
}

TEST_CASE("floating-point rewrites agree with evaluation") {
  TermStore store;
  test::RandomFloatTerms terms(store, 4);
  std::vector<std::tuple<std::string_view, Term, Term>> rewrites;
  store.observe(
      [&](std::string_view rule, Term before, Term after) { rewrites.emplace_back(rule, before, after); });
  for (unsigned round = 0; round < 10'000; ++round) terms.condition(round % 4);
  for (unsigned round = 0; round < 40; ++round) {
    const Model model = terms.model();
    for (const auto& [rule, before, after] : rewrites)
      if (model.evaluate(before) != model.evaluate(after)) FAIL(std::string(rule));
  }
  CHECK(rewrites.size() > 1000);
}

TEST_CASE("each operation means on numbers what Z3 says") {
  TermStore store;
  RandomTerms terms(store, 3);
  StopFlag stop;
  Z3 z3(stop);
  for (unsigned number = 0; number <= static_cast<unsigned>(Op::Sle); ++number) {
    const auto op = static_cast<Op>(number);
    INFO(std::string(info(op).name));
    std::vector<Value> conditions;
    for (unsigned round = 0; round < 24; ++round) {
      const unsigned width = 8 << round % 4;
      Value symbolic[3], concrete[3];
      for (unsigned i = 0; i < info(op).arity; ++i) {
        symbolic[i] = terms.variable(3 * round + i, width);
        concrete[i] = Value(terms.number(width), width);
        conditions.push_back(eq(symbolic[i], concrete[i]));
      }
      const Operation wanted = operation(op, width);
      conditions.push_back(eq(apply(wanted, symbolic[0], symbolic[1], symbolic[2]),
                              apply(wanted, concrete[0], concrete[1], concrete[2])));
    }
    CHECK(z3.check(conditions) == Verdict::Sat);
  }
}

TEST_CASE("a chain that is a million deep is evaluated and moved") {
  TermStore store, other;
  const Value x = store.variable(1, 32);
  Value chain = x;
  uint32_t expected = 7;
  for (uint32_t step = 0; step < 500'000; ++step) {
    chain = (chain + x) ^ step;
    expected = (expected + 7) ^ step;
  }
  Model model;
  model.set(1, 7);
  CHECK(chain.term()->height > 990'000);
  CHECK(model.evaluate(chain) == expected);
  Relocator(other).move(chain);
  CHECK(&chain.term()->store() == &other);
  CHECK(model.evaluate(chain) == expected);
}
