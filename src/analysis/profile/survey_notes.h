#pragma once

#include "analysis/profile/survey.h"
#include "search/store/depot.h"

namespace clew::profiling {

/// A survey's findings as the notes of a checkpoint. Its owner locks it.
class SurveyNotes {
public:
  /// Both outlive it.
  SurveyNotes(Survey& survey, const Launch& symbolic) : survey_(survey), symbolic_(symbolic) {}

  /// A path of that machine has ended.
  void count(const Machine& machine, Metric metric, uint64_t cost) { ++counts_[&machine][{metric, cost}]; }
  void take(const Machine& machine, Notes& notes);
  /// Returns whether it has told anything new.
  bool apply(const Note& note);

private:
  std::string inexactness() const;

  Survey& survey_;
  const Launch& symbolic_;
  std::map<const Machine*, std::map<std::pair<Metric, uint64_t>, uint64_t>> counts_;
  std::array<std::array<std::shared_ptr<const Candidate>, 2>, metric_count> noted_;
  std::string noted_inexactness_;
};

} // namespace clew::profiling
