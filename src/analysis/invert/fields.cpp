#include "analysis/invert/fields.h"

#include "term/variables.h"

#include <array>

namespace clew {

std::optional<Fields> equal_by_fields(Solver& solver, const PathCondition& path, Value byte, uint8_t number) {
  constexpr size_t most_variables = 8, byte_values = 256;
  byte = solver.simplify(path, byte);
  if (byte.is_concrete() || byte.term()->sole_variable) return std::nullopt;
  const std::vector<Term> variables = variables_of(std::array{byte.term()});
  if (variables.size() > most_variables) return std::nullopt;

  Fields fields{Value::truth(true)};
  uint64_t covered = 0;
  for (const Term variable : variables) {
    PathCondition others;
    for (const Term other : variables)
      if (other != variable) others.narrow({other, NumberSet::only(path.model().evaluate(other))});
    const Value part = solver.simplify(others, byte);
    const auto values = solver.candidates(path, part, byte_values);
    if (!values) return std::nullopt;
    uint64_t field = 0;
    for (const uint64_t value : *values) field |= value ^ values->front();
    if ((field & covered) != 0) return std::nullopt;
    covered |= field;
    if (field != 0) fields.sources.push_back(variable);
    fields.condition = fields.condition & eq(part & field, number & field);
  }
  if (((path.model().evaluate(byte) ^ number) & ~covered) != 0) fields.condition = Value::truth(false);
  return fields;
}

} // namespace clew
