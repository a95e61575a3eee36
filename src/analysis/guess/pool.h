#pragma once

#include "analysis/guess/trials.h"
#include "base/random.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <queue>

namespace clew::guessing {

/// The guesses that have made the program do something new.
class Pool {
public:
  struct Entry {
    Guess guess;
    bool is_novel = false; ///< by more than how often a loop went round
    size_t words = 0;      ///< of its sighting
    size_t breadth = 0;    ///< how many different things happened
    /// The edges and matches that it was the first to bring about so often.
    std::vector<std::pair<uint64_t, uint32_t>> news;

    /// Whether another run has done all that this was kept for.
    bool is_equalled_by(const Sighting& sighting) const;
  };

  /// Null unless it is kept.
  const Entry* offer(Guess guess, const Sighting& sighting);
  bool empty() const { return entries_.empty(); }
  bool has_words() const { return breadths_.size() > 1; }

  /// These give each entry once, the best first. Null if there is none.
  Entry* next_to_edit(bool only_novel);
  /// Edits cost less, so only once all that have come as far are edited.
  const Entry* next_to_flip();
  /// By chance, and more often a good one.
  const Guess& any(Random& random);

private:
  /// Greater is better. The last is the entry's number.
  using Rank = std::tuple<bool, size_t, size_t, size_t, size_t>;
  Entry& entry_of(const Rank& rank) { return entries_[std::get<4>(rank)]; }

  std::deque<Entry> entries_;
  std::vector<Rank> novel_;
  std::priority_queue<Rank> unedited_, unflipped_;
  boost::unordered_flat_map<uint64_t, uint32_t> most_matches_;
  boost::unordered_flat_set<uint64_t> edges_, rounds_;
  boost::unordered_flat_map<uint64_t, size_t> breadths_; ///< the greatest with each set of words
};

} // namespace clew::guessing
