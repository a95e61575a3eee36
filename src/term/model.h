#pragma once

#include "term/persistent_map.h"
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

  /// Ends all sharing with models that stay behind, so that this one may go to another thread.
  void relocate(Relocator& relocator);

private:
  PersistentMap<uint64_t> numbers_;
  uint64_t version_ = 0;
};

} // namespace clew
