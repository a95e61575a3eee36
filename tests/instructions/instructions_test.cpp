// Every snippet of oracle/ must do in each tier of the engine what it does on the real CPU.
#include "comparison.h"
#include "emulated_cpu.h"
#include "inputs.h"

#include <csignal>
#include <cstdlib>
#include <doctest/doctest.h>
#include <fmt/core.h>

namespace clew::test {
namespace {

/// CLEW_CONTEXTS asks for a longer search.
size_t contexts_per_snippet() {
  const char* asked = std::getenv("CLEW_CONTEXTS");
  return asked ? std::stoul(asked) : 32;
}

class Comparison {
public:
  Comparison(const Arch& arch, const std::vector<ListedSnippet>& snippets)
      : translator_(arch), interpreter_(translator_, snippets, Tier::Interpreter),
        jit_(translator_, snippets, Tier::Jit), symbolic_(translator_, snippets, Tier::Symbolic) {}

  void check(const Snippet& snippet, std::span<const Context> inputs, std::span<const Context> real) {
    if ((snippet.traits & is_extension) != 0 && real[0].signal == SIGILL) return;
    std::string mismatch = first_mismatch(interpreter_, "interpreted", snippet, inputs, real);
    if (mismatch.empty()) mismatch = first_mismatch(jit_, "compiled", snippet, inputs, real);
    if (mismatch.empty())
      mismatch = first_mismatch(symbolic_, "symbolic", snippet, inputs.first(inputs.size() / 4), real);
    CHECK_MESSAGE(mismatch.empty(),
                  fmt::format("{} `{}` {}", translator_.arch().name, snippet.text, mismatch));
  }

  /// Generated code leaves traps, and instructions that are declined, to the interpreter.
  bool jit_has_run() { return jit_.stats().compiled_instructions > 0 || !has_completed_; }

private:
  std::string first_mismatch(EmulatedCpu& cpu, const char* tier, const Snippet& snippet,
                             std::span<const Context> inputs, std::span<const Context> real) {
    const unsigned word_bits = translator_.arch().word_bits;
    for (size_t i = 0; i < inputs.size(); ++i) {
      std::optional<Context> emulated = cpu.run(inputs[i]);
      if (!emulated && (snippet.traits & may_be_declined) != 0) continue;
      if (!emulated) return "is unsupported";
      has_completed_ = has_completed_ || real[i].signal == SIGTRAP;
      Context expected = real[i];
      clear_undefined(expected, snippet, inputs[i], word_bits);
      clear_undefined(*emulated, snippet, inputs[i], word_bits);
      const std::string found = differences(inputs[i], expected, *emulated);
      if (!found.empty()) return fmt::format("{}:\n{}", tier, found);
    }
    return {};
  }

  Translator translator_;
  EmulatedCpu interpreter_, jit_, symbolic_;
  bool has_completed_ = false;
};

void check_group(const Arch& arch, std::string_view group) {
  std::vector<ListedSnippet> snippets = list_snippets(arch);
  std::erase_if(snippets, [&](const Snippet& snippet) { return snippet.group != group; });
  REQUIRE_FALSE(snippets.empty());

  const size_t count = contexts_per_snippet();
  Random random(arch.word_bits);
  std::vector<Context> inputs;
  inputs.reserve(count * snippets.size());
  for (const Snippet& snippet : snippets)
    for (size_t i = 0; i < count; ++i) inputs.push_back(random_context(random, snippet, arch.word_bits));
  const std::vector<Context> real = run_natively(arch, inputs);

  Comparison comparison(arch, snippets);
  for (size_t i = 0; i < snippets.size(); ++i)
    comparison.check(snippets[i], {&inputs[i * count], count}, {&real[i * count], count});
  CHECK(comparison.jit_has_run());
}

void check_group(std::string_view group) {
  check_group(amd64(), group);
  check_group(x86(), group);
}

TEST_CASE("arithmetic") { check_group("arithmetic"); }
TEST_CASE("shifts and rotations") { check_group("shifts"); }
TEST_CASE("bit tests and counts") { check_group("bits"); }
TEST_CASE("conditions after each kind of flag setter") { check_group("conditions"); }
TEST_CASE("moves and exchanges") { check_group("moves"); }
TEST_CASE("string instructions") { check_group("strings"); }
TEST_CASE("faults and traps") { check_group("traps"); }
TEST_CASE("MMX and SSE2 integers") { check_group("sse2"); }
TEST_CASE("SSSE3 and SSE4") { check_group("sse4"); }
TEST_CASE("AVX2") { check_group("avx2"); }
TEST_CASE("SSE floating point") { check_group("sse_floats"); }
TEST_CASE("x87") { check_group("x87"); }

} // namespace
} // namespace clew::test
