#pragma once

#include "term/value.h"

#include <memory>

namespace clew {

/// A number for each variable; 0 for those never set. Cheap to copy.
class Model {
public:
  uint64_t get(VariableId variable) const;
  void set(VariableId variable, uint64_t number);
  /// What `value` comes to under this model.
  uint64_t evaluate(Value value) const;
};

} // namespace clew
