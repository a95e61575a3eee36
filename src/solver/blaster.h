#pragma once

#include "solver/words.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew {

/// Turns terms into gates, each term once, and searches for numbers that make conditions hold.
class Blaster {
public:
  explicit Blaster(const StopFlag& stop) : stop_(stop), circuit_(stop), words_(circuit_) {}

  /// Makes the condition part of every later search.
  void require(Term condition);
  /// Searches under the requirements and, this time only, the `assumptions`.
  Verdict solve(std::span<const Term> assumptions, uint64_t conflicts);
  /// After Sat; nothing for a variable that no condition mentions.
  std::optional<uint64_t> number_of(Term variable);

  bool knows(Term term) const { return bits_.contains(term); }
  /// If so, their bits are free, and a solution may be false.
  bool has_opaque_terms() const { return has_opaque_terms_; }
  size_t term_count() const { return bits_.size(); }
  const Circuit& circuit() const { return circuit_; }

private:
  /// Anything once the stop flag is raised.
  Literal literal_of(Term condition);
  Bits translate(Term term);

  const StopFlag& stop_;
  Circuit circuit_;
  Words words_;
  boost::unordered_flat_map<Term, Bits> bits_;
  bool has_opaque_terms_ = false;
};

} // namespace clew
