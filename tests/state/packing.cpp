#include "search/store/term_packing.h"
#include "support/random_float_terms.h"
#include "support/random_terms.h"

#include <doctest/doctest.h>

namespace clew {
namespace {

std::vector<Term> unpacked(const std::string& bytes, TermStore& store) {
  Unpacker from(bytes);
  return unpack_terms(from, store);
}

TEST_CASE("stored terms come back with their values") {
  TermStore store, other;
  RandomTerms integers(store, 1);
  test::RandomFloatTerms floats(store, 1);
  integers.widest = 64;
  for (unsigned round = 0; round < 4000; ++round) {
    const bool is_float = round % 2 != 0;
    const Value value = is_float ? floats.condition(3) : integers.value(round / 2 % 64 + 1, 4);
    if (value.is_concrete()) continue;
    TermPacker packer;
    const size_t place = packer.add(value.term());
    const Model model = is_float ? floats.model() : integers.model();
    REQUIRE(model.evaluate(unpacked(packer.finish(), other).at(place)) == model.evaluate(value));
  }
}

TEST_CASE("a stored operation whose widths do not fit is refused") {
  const auto with = [](std::string_view name, unsigned width, unsigned low_bit) {
    Packer list;
    list.number(2).number(1).number(8).number(0); // two terms, the first a variable of 8 bits
    return list.number(2)
        .number(width)
        .number(0)
        .text(name)
        .number(8)
        .number(low_bit)
        .number(0)
        .number(0)
        .bytes;
  };
  TermStore store;
  CHECK(unpacked(with("Extract", 4, 4), store).back()->width() == 4);
  CHECK_THROWS_AS(unpacked(with("Extract", 4, 200), store), UserError);
  for (const char* name : {"Add", "Eq", "Concat", "SignExtend", "FloatSqrt"})
    CHECK_THROWS_AS(unpacked(with(name, 4, 0), store), UserError);
}

} // namespace
} // namespace clew
