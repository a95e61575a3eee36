#include "analysis/guess/pool.h"

namespace clew::guessing {
namespace {

size_t breadth_of(const Sighting& sighting) { return sighting.edges.size() + sighting.matches.size(); }

} // namespace

bool Pool::Entry::is_equalled_by(const Sighting& sighting) const {
  const auto has = [&](const std::pair<uint64_t, uint32_t>& event) {
    const auto match = sighting.matches.find(event.first);
    return match == sighting.matches.end() ? sighting.edges.contains(event.first)
                                           : match->second >= event.second;
  };
  return sighting.words >= words &&
         (news.empty() ? breadth_of(sighting) >= breadth : std::ranges::all_of(news, has));
}

const Pool::Entry* Pool::offer(Guess guess, const Sighting& sighting) {
  constexpr size_t most_entries = 4096;
  constexpr uint32_t exact_rounds = 8;
  if (entries_.size() == most_entries) return nullptr;
  Entry entry{.guess = std::move(guess), .words = sighting.words, .breadth = breadth_of(sighting)};
  const size_t known_rounds = rounds_.size();
  for (const auto& [edge, count] : sighting.edges) {
    if (edges_.insert(edge).second) entry.news.emplace_back(edge, 1);
    rounds_.insert(mix(edge, count <= exact_rounds ? count : std::bit_ceil(count)));
  }
  for (const auto& [match, count] : sighting.matches)
    if (uint32_t& most = most_matches_[match]; count > most) entry.news.emplace_back(match, most = count);
  // What is known may be new together. A word that has matched often sets a variable that no edge shows.
  size_t& greatest = breadths_[sighting.word_set];
  entry.is_novel = !entry.news.empty() || entry.breadth > greatest;
  if (!entry.is_novel && rounds_.size() == known_rounds) return nullptr;
  greatest = std::max(greatest, entry.breadth);

  const Rank rank{entry.is_novel, entry.words, entry.breadth, ~size_of(entry.guess), entries_.size()};
  unedited_.push(rank);
  if (entry.is_novel) novel_.push_back(rank);
  return &entries_.emplace_back(std::move(entry));
}

Pool::Entry* Pool::next_to_edit(bool only_novel) {
  if (unedited_.empty()) return nullptr;
  const Rank rank = unedited_.top();
  Entry& entry = entry_of(rank);
  if (only_novel && !entry.is_novel) return nullptr;
  unedited_.pop();
  if (entry.is_novel) unflipped_.push(rank);
  return &entry;
}

const Pool::Entry* Pool::next_to_flip() {
  if (unflipped_.empty()) return nullptr;
  const Entry& entry = entry_of(unflipped_.top());
  if (const Entry* rival = unedited_.empty() ? nullptr : &entry_of(unedited_.top());
      rival && rival->is_novel && rival->words >= entry.words)
    return nullptr;
  unflipped_.pop();
  return &entry;
}

const Guess& Pool::any(Random& random) {
  if (random.one_in(8)) return entries_[random.below(entries_.size())].guess;
  const auto novel = [&] { return novel_[random.below(novel_.size())]; };
  return entry_of(random.one_in(2) ? novel() : std::max({novel(), novel(), novel()})).guess;
}

} // namespace clew::guessing
