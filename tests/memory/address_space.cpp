#include "memory/address_space.h"

#include "memory/symbolic_access.h"
#include "support/random_terms.h"

#include <doctest/doctest.h>

using namespace clew;

namespace {

constexpr uint64_t start = 0x1f000, size = 3 * page_size;

/// An address space, and what its bytes must come to under one model.
struct Pair {
  AddressSpace memory;
  std::vector<uint8_t> expected = std::vector<uint8_t>(size);

  void expect(uint64_t offset, uint64_t number, unsigned bytes) {
    for (unsigned i = 0; i < bytes; ++i) expected[offset + i] = number >> 8 * i;
  }
  uint64_t expected_at(uint64_t offset, unsigned bytes) const {
    uint64_t number = 0;
    for (unsigned i = 0; i < bytes; ++i) number |= uint64_t{expected[offset + i]} << 8 * i;
    return number;
  }
};

} // namespace

TEST_CASE("copies of an address space behave as plain arrays") {
  TermStore store;
  RandomTerms terms(store, 1);
  Random& random = terms.random;
  const Model model = terms.model();
  PageTemplates templates;
  std::vector<std::unique_ptr<Pair>> pairs;
  pairs.push_back(std::make_unique<Pair>());
  pairs[0]->memory.map({start, start + size, Read | Write});
  for (unsigned step = 0; step < 20'000; ++step, terms.forget()) {
    Pair& pair = *pairs[random.below(pairs.size())];
    const unsigned bytes = 1 + random.below(8);
    // Near the edges of pages, where accesses overlap and split.
    const uint64_t offset = (1 + random.below(2)) * page_size - 40 + random.below(80);
    const Value value = random.one_in(2) ? terms.value(8 * bytes, 1) : Value(random.next(), 8 * bytes);
    const Value index = resize(terms.variable(random.below(3), 2), 64),
                address = index * 3 + (start + offset);
    const uint64_t places[] = {start + offset, start + offset + 3, start + offset + 6, start + offset + 9};
    const uint64_t chosen = model.evaluate(address) - start;
    switch (random.below(40)) {
    case 0: pairs.push_back(std::make_unique<Pair>(pair)); break;
    case 1:
      write_among(pair.memory, places, address, value);
      pair.expect(chosen, model.evaluate(value), bytes);
      break;
    case 2:
      REQUIRE(model.evaluate(read_among(pair.memory, places, address, bytes)) ==
              pair.expected_at(chosen, bytes));
      break;
    case 3: pair.memory.pack(templates); break;
    case 4 ... 20:
      pair.memory.write(start + offset, value);
      pair.expect(offset, model.evaluate(value), bytes);
      break;
    default:
      REQUIRE(model.evaluate(pair.memory.read(start + offset, bytes)) == pair.expected_at(offset, bytes));
    }
  }
}

TEST_CASE("protection and unmapping split a mapping") {
  AddressSpace memory;
  memory.map({start, start + size, Read | Write});
  memory.write(start + page_size, Value(7, 8));
  memory.protect(start + page_size, start + 2 * page_size, Read);
  CHECK(memory.accessible(start + 1, size, Write) == page_size - 1);
  CHECK(memory.accessible(start + 1, size, Read) == size - 1);
  memory.unmap(start + page_size, start + 2 * page_size);
  CHECK(memory.accessible(start, size, Read) == page_size);
  memory.map({start + page_size, start + 2 * page_size, Read});
  CHECK(memory.read(start + page_size, 1).is(0));
}
