// Inputs that lie in memory from the start.
#include "os/input/stream.h"

#include <bit>

namespace clew {
namespace {

/// It is 0 in a fresh model, so the shortest input comes first.
Value length_of(Machine& machine, InputId id, const Input& input) {
  const size_t least = input.shape.prefix.size() + input.shape.suffix.size(), room = *input.bound - least;
  const Value extra =
      input_variable(machine, id, VariableRole::Other, 0, std::max<unsigned>(8, std::bit_width(room)));
  machine.assume(ule(extra, room));
  return resize(extra, 32) + least;
}

} // namespace

std::vector<Value> input_bytes(Machine& machine, InputId id, size_t first, size_t count) {
  std::vector<Value> bytes;
  bytes.reserve(count);
  for (size_t i = 0; i < count; ++i) bytes.push_back(input_byte(machine, id, first + i));
  return bytes;
}

void set_traced(Machine& machine, InputId id, std::string_view bytes) {
  for (size_t i = 0; i < bytes.size(); ++i)
    machine.state().path.edit_model().set(input_byte(machine, id, i).term()->variable,
                                          static_cast<uint8_t>(bytes[i]));
}

std::vector<Value> declare_string(Machine& machine, InputId id, const Input& input) {
  return declare_bytes(machine, id, input, Extent::Terminated).bytes;
}

Chunk declare_bytes(Machine& machine, InputId id, const Input& input, Extent extent) {
  const auto bound = static_cast<uint32_t>(input.bound.value_or(0));
  const Value length =
      extent == Extent::Counted && !input.traced ? length_of(machine, id, input) : Value(bound, 32);
  machine.state().components.edit<DeclaredInputs>().strings.push_back(
      {id, bound, extent == Extent::Terminated ? std::nullopt : std::optional(length)});
  if (input.traced) set_traced(machine, id, *input.traced);
  return {input_bytes(machine, id, 0, bound), length};
}

void impose_shape(Machine& machine, InputId id, const Input& input, Extent extent) {
  const auto& [prefix, suffix, alphabet] = input.shape;
  if (!input.bound || input.shape.is_free()) return;
  // With a fork for each length, the shape only narrows single bytes.
  const bool has_end = !suffix.empty() && extent != Extent::Whole;
  const size_t length = has_end ? machine.concretize(length_of(machine, id, input)) : *input.bound;
  ByteSet middle = middle_of(input.shape, extent == Extent::Terminated);
  if (extent == Extent::Terminated) middle = has_end ? middle & ~ByteSet::only(0) : middle | ByteSet::only(0);
  for (size_t i = 0; i < length; ++i) {
    const ByteSet allowed = i < prefix.size() ? ByteSet::only(prefix[i])
                            : length - i <= suffix.size()
                                ? ByteSet::only(suffix[suffix.size() - (length - i)])
                                : middle;
    machine.require(allowed.contains(input_byte(machine, id, i)));
  }
  if (extent == Extent::Terminated)
    for (const Value byte : input_bytes(machine, id, length, *input.bound - length))
      machine.require(eq(byte, 0));
}

} // namespace clew
