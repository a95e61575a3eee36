#include "os/input/stream.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

constexpr unsigned tag_shift = 56;
constexpr uint64_t tag_of(VariableRole role) { return 0xb0 + static_cast<uint64_t>(role); }

} // namespace

Value input_variable(Machine& machine, InputId input, VariableRole role, uint32_t serial, unsigned width) {
  const uint64_t source = uint64_t{input.index} << 4 | static_cast<uint64_t>(input.kind);
  // Sibling paths may use one serial for different things, so the width is part of the name.
  return machine.terms().variable(
      tag_of(role) << tag_shift | source << 38 | uint64_t{width - 1} << 32 | serial, width);
}

bool is_input_byte(Term term) {
  return term->is_variable() && term->variable >> tag_shift == tag_of(VariableRole::Byte);
}

bool is_possible(Machine& machine, Value condition) {
  if (condition.is_concrete()) return condition.is(1);
  constexpr uint64_t effort = 2'000;
  PathCondition path = machine.state().path;
  return machine.solver().assume(path, condition, effort) != Verdict::Unsat;
}

const Stream& find_stream(Machine& machine, InputId id) {
  return *std::ranges::find(machine.state().components.find<DeclaredInputs>()->streams, id, &Stream::id);
}

Stream& edit_stream(Machine& machine, InputId id) {
  return *std::ranges::find(machine.state().components.edit<DeclaredInputs>().streams, id, &Stream::id);
}

void report_shortcut(Machine& machine, std::string what) {
  machine.report({Caveat::Kind::Gap, std::move(what), "", true});
}

void observe_position(Machine& machine, const Stream& stream) {
  if (stream.abbreviated)
    report_shortcut(machine,
                    "the length of text that scanf read matters, and only its usual spelling was tried");
}

void observe_end(Machine& machine, const Stream& stream, Value position) {
  if (stream.most < stream.bound || !(stream.default_bound || stream.abbreviated)) return;
  if (!is_possible(machine, eq(position, stream.bound))) return;
  if (!stream.default_bound) return observe_position(machine, stream);
  machine.report({Caveat::Kind::Gap,
                  fmt::format("the program can read more than the default {} bytes of input", stream.bound),
                  "give a bound with --stdin N"});
}

} // namespace clew
