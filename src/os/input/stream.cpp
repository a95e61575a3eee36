#include "os/input/stream.h"

#include "term/variable_ranges.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

constexpr unsigned tag_shift = 56, source_shift = 38;
constexpr uint64_t tag_of(VariableRole role) {
  return static_cast<uint64_t>(VariableRange::Input) + static_cast<uint64_t>(role);
}

} // namespace

Value input_variable(Machine& machine, InputId input, VariableRole role, uint32_t serial, unsigned width) {
  const uint64_t source = uint64_t{input.index} << 4 | static_cast<uint64_t>(input.kind);
  // Sibling paths may use one serial for different things, so the width is part of the name.
  return machine.terms().variable(
      tag_of(role) << tag_shift | source << source_shift | uint64_t{width - 1} << 32 | serial, width);
}

bool is_input_byte(Term term) {
  return term->is_variable() && term->variable >> tag_shift == tag_of(VariableRole::Byte);
}

std::optional<InputOffset> offset_of(Term variable) {
  const uint64_t tag = variable->variable >> tag_shift,
                 source = variable->variable >> source_shift & low_mask(tag_shift - source_shift);
  if (tag != tag_of(VariableRole::Byte) && tag != tag_of(VariableRole::Other)) return std::nullopt;
  const InputId id{static_cast<InputId::Kind>(source & 15), static_cast<uint32_t>(source >> 4)};
  const bool is_number = tag == tag_of(VariableRole::Other) || id.kind == InputId::Kind::Device;
  return InputOffset{id, static_cast<uint32_t>(variable->variable) / (is_number ? serials_a_draw : 1)};
}

ByteSet middle_of(const InputShape& shape, bool is_text) {
  if (shape.alphabet) return ByteSet(*shape.alphabet);
  return is_text && shape.is_framed() ? ~(ByteSet("\n\r") | ByteSet::only(0)) : ByteSet::all();
}

void Stream::expect(std::string text) {
  shape.known = std::move(text);
  if (!shape.known.empty()) next = {Lookahead::Presence::Present, ByteSet::only(shape.known[0]), {}};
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
  machine.report({Caveat::Kind::Gap, std::move(what), "", Caveat::Cause::Shortcut});
}

void observe_position(Machine& machine, const Stream& stream) {
  if (stream.is_translated)
    machine.report({Caveat::Kind::Gap,
                    "a position in a file that is read in text mode matters, and no input with CR LF or "
                    "Ctrl-Z was tried",
                    ""});
  if (stream.abbreviated)
    report_shortcut(machine,
                    "the length of text that scanf read matters, and only its usual spelling was tried");
}

void report_default_bound(Machine& machine, const Stream& stream) {
  const InputId::Kind kind = stream.id.kind;
  machine.report({Caveat::Kind::Gap,
                  fmt::format("the program can read more than the default {} bytes of input", stream.bound),
                  fmt::format("give a bound with --{} N", kind == InputId::Kind::Connection ? "connection"
                                                          : kind == InputId::Kind::Datagram ? "datagram"
                                                                                            : "stdin")});
}

void observe_end(Machine& machine, const Stream& stream, Value position) {
  if (stream.most < stream.bound || !(stream.default_bound || stream.abbreviated)) return;
  if (!is_possible(machine, eq(position, stream.bound))) return;
  if (!stream.default_bound) return observe_position(machine, stream);
  report_default_bound(machine, stream);
}

} // namespace clew
