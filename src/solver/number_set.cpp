#include "solver/number_set.h"

#include "term/facts.h"

#include <algorithm>

namespace clew {

NumberSet NumberSet::wrapping(uint64_t first, uint64_t last, unsigned width) {
  first &= low_mask(width);
  last &= low_mask(width);
  if (first <= last) return {first, last};
  NumberSet set(0, last);
  set.append(first, low_mask(width));
  return set;
}

void NumberSet::append(uint64_t first, uint64_t last) {
  if (first > last) return;
  if (!empty() && (first <= max() || first - max() == 1))
    intervals_.back().last = std::max(last, max());
  else
    intervals_.push_back({first, last});
}

uint64_t NumberSet::size() const {
  uint64_t count = 0;
  for (const auto [first, last] : intervals_) count += last - first + 1;
  return count == 0 && !empty() ? ~uint64_t{0} : count;
}

bool NumberSet::contains(uint64_t number) const {
  const auto found = std::ranges::lower_bound(intervals(), number, {}, &Interval::last);
  return found != intervals().end() && found->first <= number;
}

uint64_t NumberSet::at(uint64_t rank) const {
  for (const auto [first, last] : intervals_) {
    if (rank <= last - first) return first + rank;
    rank -= last - first + 1;
  }
  return max();
}

uint64_t NumberSet::near(uint64_t number) const {
  const auto found = std::ranges::lower_bound(intervals(), number, {}, &Interval::last);
  return found == intervals().end() ? max() : std::max(number, found->first);
}

Facts NumberSet::facts(unsigned width) const {
  Facts all = exactly(min(), width);
  for (const auto [first, last] : intervals_) all = unite(all, tightened({0, 0, first, last}, width));
  return all;
}

uint64_t NumberSet::hash() const {
  uint64_t hash = 0;
  for (const auto [first, last] : intervals_) hash = mix(hash + first, last);
  return hash;
}

NumberSet NumberSet::operator&(const NumberSet& other) const {
  NumberSet both;
  for (auto a = intervals_.begin(), b = other.intervals_.begin();
       a != intervals_.end() && b != other.intervals_.end();) {
    both.append(std::max(a->first, b->first), std::min(a->last, b->last));
    ++(a->last < b->last ? a : b);
  }
  return both;
}

NumberSet NumberSet::operator|(const NumberSet& other) const {
  return (complement(64) & other.complement(64)).complement(64);
}

NumberSet NumberSet::complement(unsigned width) const {
  NumberSet rest;
  uint64_t next = 0;
  for (const auto [first, last] : intervals_) {
    if (first > next) rest.append(next, first - 1);
    next = last + 1;
  }
  if (empty() || max() < low_mask(width)) rest.append(next, low_mask(width));
  return rest;
}

NumberSet NumberSet::plus(uint64_t addend, unsigned width) const {
  const uint64_t mask = low_mask(width), last_unwrapped = mask - (addend & mask);
  NumberSet moved;
  for (const auto [first, last] : intervals_)
    if (last > last_unwrapped)
      moved.append((std::max(first, last_unwrapped + 1) + addend) & mask, (last + addend) & mask);
  for (const auto [first, last] : intervals_)
    if (first <= last_unwrapped)
      moved.append((first + addend) & mask, (std::min(last, last_unwrapped) + addend) & mask);
  return moved;
}

NumberSet NumberSet::subtracted_from(uint64_t minuend, unsigned width) const {
  NumberSet inverted;
  for (auto next = intervals_.rbegin(); next != intervals_.rend(); ++next)
    inverted.append(low_mask(width) - next->last, low_mask(width) - next->first);
  return inverted.plus(minuend + 1, width);
}

} // namespace clew
