#include "os/input/numbers.h"

#include "os/input/stream.h"

namespace clew {
namespace {

using Kind = NumberInput::Kind;

/// A device's word is made of bytes, since it often holds a character, and the solver is quick with single
/// bytes.
Value make_variable(Machine& machine, InputId id, uint32_t index, unsigned width,
                    std::optional<uint64_t> traced) {
  const bool has_bytes = id.kind == InputId::Kind::Device;
  std::optional<Value> whole;
  for (unsigned low = 0; low < width; low += has_bytes ? 8 : width) {
    const Value part = has_bytes
                           ? input_byte(machine, id, serials_a_draw * index + low / 8)
                           : input_variable(machine, id, VariableRole::Other, serials_a_draw * index, width);
    if (traced)
      machine.state().path.edit_model().set(part.term()->variable, *traced >> low & low_mask(part.width()));
    whole = whole ? concat(part, *whole) : part;
  }
  return *whole;
}

} // namespace

void declare_numbers(Machine& machine, InputId id, const NumberInput& input) {
  machine.state().components.edit<DeclaredNumbers>().inputs.push_back(
      {id, input.kind, input.fixed, std::make_shared<const std::vector<NumberInput::Entry>>(input.values)});
}

const DrawnNumbers& drawn_numbers(Machine& machine, InputId id) {
  return *std::ranges::find(machine.state().components.find<DeclaredNumbers>()->inputs, id,
                            &DrawnNumbers::id);
}

bool is_character(const PathCondition& path, Value word) {
  return word.is_symbolic() && path.domain(resize(word, 8).term()).size() % 16 != 0;
}

Value draw_number(Machine& machine, InputId id, unsigned width, uint64_t address) {
  State& state = machine.state();
  DrawnNumbers& input =
      *std::ranges::find(state.components.edit<DeclaredNumbers>().inputs, id, &DrawnNumbers::id);
  if (input.kind == Kind::Fixed) return {input.fixed, width};
  const size_t index = input.count();
  for (size_t last = index; last-- > 0 && input.at(last).instructions == state.instructions;)
    if (input.at(last).address == address && input.at(last).value.width() == width)
      return input.at(last).value;
  std::optional<uint64_t> given;
  if (input.kind != Kind::Symbolic) {
    if (index >= input.values->size()) return {0, width};
    given = (*input.values)[index].value;
  }
  const Value value =
      input.kind == Kind::Generated ? Value(*given, width) : make_variable(machine, id, index, width, given);
  if (index % DrawnNumbers::run_size == 0) input.runs.emplace_back();
  input.runs.back().edit().push_back({value, address, state.instructions});
  return value;
}

} // namespace clew
