#pragma once

#include "term/term.h"

#include <boost/container/small_vector.hpp>

namespace clew {

/// Unsigned numbers, as sorted intervals that do not touch.
class NumberSet {
public:
  struct Interval {
    uint64_t first;
    uint64_t last;
    bool operator==(const Interval&) const = default;
  };

  NumberSet() = default;
  NumberSet(uint64_t first, uint64_t last) { append(first, last); }
  static NumberSet only(uint64_t number) { return {number, number}; }
  /// Those from `first` up to `last` modulo 2^width.
  static NumberSet wrapping(uint64_t first, uint64_t last, unsigned width);

  std::span<const Interval> intervals() const { return {intervals_.data(), intervals_.size()}; }
  bool empty() const { return intervals_.empty(); }
  bool is_single() const { return intervals_.size() == 1 && min() == max(); }
  uint64_t min() const { return intervals_.front().first; }
  uint64_t max() const { return intervals_.back().last; }
  /// 2^64 counts as one less.
  uint64_t size() const;
  bool contains(uint64_t number) const;
  /// The member with `rank` smaller ones.
  uint64_t at(uint64_t rank) const;
  /// The least member from `number` on, or else the greatest.
  uint64_t near(uint64_t number) const;
  Facts facts(unsigned width) const;
  uint64_t hash() const;

  /// Nothing in the set lies above `first`. An empty interval is ignored.
  void append(uint64_t first, uint64_t last);
  NumberSet operator&(const NumberSet& other) const;
  NumberSet operator|(const NumberSet& other) const;
  NumberSet complement(unsigned width) const;
  /// Each member plus `addend`, or subtracted from it, modulo 2^width.
  NumberSet plus(uint64_t addend, unsigned width) const;
  NumberSet subtracted_from(uint64_t minuend, unsigned width) const;
  bool operator==(const NumberSet&) const = default;

private:
  boost::container::small_vector<Interval, 2> intervals_;
};

} // namespace clew
