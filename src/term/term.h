// Terms: immutable, hash-consed bit-vector expressions of 1 to 64 bits. A condition has one bit.
#pragma once

#include "op/op.h"

#include <cstdint>
#include <span>
#include <vector>

namespace clew {

class TermStore;
struct Node;

/// Equal terms of one store are the same pointer. A term lives as long as its store.
using Term = const Node*;

/// Names a variable in every store. Whoever makes variables derives ids from what they stand for.
using VariableId = uint64_t;

/// What holds of a term under every assignment.
struct Facts {
  uint64_t zeros; ///< bits known to be 0
  uint64_t ones;  ///< bits known to be 1
  uint64_t min;   ///< unsigned
  uint64_t max;

  bool is_number() const { return min == max; }
  bool is_empty() const { return min > max || (zeros & ones) != 0; }
  bool allows(uint64_t number) const {
    return min <= number && number <= max && (number & zeros) == 0 && (number & ones) == ones;
  }
  bool operator==(const Facts&) const = default;
};

/// The numbers that a Lookup chooses among; an index past the end gives 0.
struct Table {
  std::vector<uint64_t> entries;
  uint64_t hash;

  uint64_t at(uint64_t index) const { return index < entries.size() ? entries[index] : 0; }
};

enum class NodeKind : uint8_t { Constant, Variable, Apply, Lookup };

struct Node {
  NodeKind kind;
  uint8_t arity;
  Operation operation; ///< other than for Apply, only its width counts
  uint32_t index;      ///< dense in the store, and greater than that of every operand
  uint32_t height;     ///< the number of steps down to the furthest leaf
  uint64_t hash;       ///< of the structure, so the same in every store
  union {
    uint64_t number;
    VariableId variable;
    const Table* table;
  };
  Term operands[3];
  Term sole_variable;     ///< the variable that the term depends on, if there is exactly one
  uint64_t variable_bits; ///< one of 64 bits for each variable below; terms with none in common share none
  Facts facts;

  unsigned width() const { return operation.width; }
  bool is_constant() const { return kind == NodeKind::Constant; }
  bool is_variable() const { return kind == NodeKind::Variable; }
  std::span<const Term> children() const { return {operands, arity}; }
  bool is(Op op) const { return kind == NodeKind::Apply && operation.op == op; }

  /// Nodes lie in aligned chunks that begin with a pointer to their store.
  static constexpr uintptr_t chunk_size = uintptr_t{1} << 16;
  TermStore& store() const {
    return **reinterpret_cast<TermStore* const*>(reinterpret_cast<uintptr_t>(this) & ~(chunk_size - 1));
  }
};

} // namespace clew
