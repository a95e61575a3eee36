// Problems that one link is there for.
#include "base/random.h"
#include "solver/solver.h"

#include <doctest/doctest.h>
#include <filesystem>
#include <fstream>

using namespace clew;

namespace {

struct Fixture {
  explicit Fixture(SolverOptions options = {}) : solver(store, std::move(options), stop) {}

  /// Bytes of a secret, which the path knows only to be printable.
  std::vector<Value> printable_bytes(size_t count) {
    std::vector<Value> bytes;
    for (size_t i = 0; i < count; ++i) {
      bytes.emplace_back(store.variable(i, 8));
      secret.set(i, ' ' + random.below(95));
      solver.assume(path, within(bytes.back(), ' ', '~'));
    }
    return bytes;
  }
  Value matches_secret(Value value) const { return eq(value, secret.evaluate(value)); }
  Value hard_condition() {
    const Value x = resize(store.variable(100, 32), 64), y = resize(store.variable(101, 32), 64);
    return eq(x * y, uint64_t{4'294'967'279} * 4'294'967'197);
  }

  TermStore store;
  StopFlag stop;
  Solver solver;
  PathCondition path;
  Model secret;
  Random random{5};
};

} // namespace

TEST_CASE_FIXTURE(Fixture, "a dense linear system is solved one equation at a time") {
  const std::vector<Value> bytes = printable_bytes(20);
  for (unsigned row = 0; row < 20; ++row) {
    Value sum(0, 32);
    for (const Value byte : bytes) sum = sum + resize_signed(byte, 32) * (random.below(200) - 100);
    REQUIRE(solver.assume(path, matches_secret(sum), 2000) == Verdict::Sat);
  }
  CHECK(solver.stats().sat_calls == 0);
  for (const Value byte : bytes) CHECK(solver.assume(path, ~matches_secret(byte), 2000) == Verdict::Unsat);
}

TEST_CASE_FIXTURE(Fixture, "sparse equations with products need no circuit") {
  const std::vector<Value> bytes = printable_bytes(60);
  path = {};
  const auto any = [&] { return resize(bytes[random.below(bytes.size())], 32); };
  for (unsigned row = 0; row < 90; ++row) {
    const Value a = any(), b = any(), c = any();
    const Value mixed = row % 3 == 0 ? a * b + c : row % 3 == 1 ? (a * 45 + b) ^ c : (a & b) * 28 - c;
    REQUIRE(solver.assume(path, matches_secret(mixed), 2000) == Verdict::Sat);
  }
  CHECK(solver.stats().sat_calls == 0);
}

TEST_CASE_FIXTURE(Fixture, "a power of a small number is found without a circuit") {
  const Value base = store.variable(0, 32);
  secret.set(0, 54'321);
  solver.assume(path, ult(base, 100'003));
  Value power = resize(base, 64);
  for (unsigned step = 0; step < 16; ++step) power = urem(power * power, 100'003);
  CHECK(solver.assume(path, matches_secret(power), 2000) == Verdict::Sat);
  CHECK(solver.stats().sat_calls == 0);
}

TEST_CASE_FIXTURE(Fixture, "large coefficients on bytes that are not known to be text") {
  const std::vector<Value> bytes = printable_bytes(20);
  path = {};
  for (unsigned row = 0; row < 20; ++row) {
    Value sum(0, 32);
    for (const Value byte : bytes) sum = sum + resize_signed(byte, 32) * random.below(60'000);
    REQUIRE(solver.assume(path, matches_secret(sum), 2000) == Verdict::Sat);
  }
}

TEST_CASE_FIXTURE(Fixture, "a bitwise CRC is inverted without a search") {
  Value crc(~0U, 32);
  for (const Value byte : printable_bytes(12)) {
    crc = crc ^ resize(byte, 32);
    for (unsigned bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ (-(crc & 1) & 0xedb88320);
  }
  CHECK(solver.assume(path, matches_secret(crc)) == Verdict::Sat);
  CHECK(solver.stats().sat_calls == 0);
}

TEST_CASE_FIXTURE(Fixture, "a chain of substitutions is undone, and pins its bytes") {
  std::vector<uint64_t> table(256);
  for (size_t i = 0; i < table.size(); ++i) table[i] = (i * 167 + 13) % 256 ^ 0x5c;
  const std::vector<Value> bytes = printable_bytes(32);
  Value carry(9, 8), all = Value::truth(true);
  for (const Value byte : bytes) all = all & matches_secret(carry = lookup(table, 8, byte ^ carry));
  CHECK(solver.assume(path, all) == Verdict::Sat);
  CHECK(solver.stats().sat_calls == 0);
  for (const Value byte : bytes) CHECK(solver.simplify(path, byte).is(secret.evaluate(byte)));
}

TEST_CASE_FIXTURE(Fixture, "differences that vector code has folded into one byte are told apart") {
  const std::vector<Value> bytes = printable_bytes(200);
  Value folded(0, 32);
  for (const Value byte : bytes) {
    const Value lane = resize(byte, 32) * (random.next() | 1);
    folded = folded | (lane ^ secret.evaluate(lane));
  }
  folded = folded | folded >> 16;
  const Value all_match = eq(resize(folded | folded >> 8, 8), 0);
  CHECK(solver.assume(path, all_match) == Verdict::Sat);
  CHECK(solver.stats().sat_calls == 0);
  CHECK(solver.decide(path, all_match) == true);
  for (const Value byte : bytes) CHECK(solver.simplify(path, byte).is(secret.evaluate(byte)));
}

TEST_CASE_FIXTURE(Fixture, "a hard query gives up at its budget or when it is stopped") {
  CHECK(solver.assume(path, hard_condition(), 10) == Verdict::Unknown);
  stop.raise(StopCause::Timeout);
  CHECK(solver.assume(path, hard_condition()) == Verdict::Unknown);
  CHECK(path.compounds().empty());
}

TEST_CASE("a slow query is written as SMT-LIB") {
  const std::filesystem::path folder = std::filesystem::path(CLEW_GUESTS) / "queries";
  std::filesystem::remove_all(folder);
  Fixture fixture({.slow_query_folder = folder, .slow_query_conflicts = 5});
  fixture.solver.assume(fixture.path, fixture.hard_condition(), 50);
  std::string script;
  std::getline(std::ifstream(std::filesystem::directory_iterator(folder)->path()), script, '\0');
  CHECK(script.find("bvmul") != std::string::npos);
  CHECK(script.find("(check-sat)\n; unknown after ") != std::string::npos);
}
