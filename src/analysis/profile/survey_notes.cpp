#include "analysis/profile/survey_notes.h"

#include "analysis/input_packing.h"
#include "base/text.h"

namespace clew::profiling {
namespace {

size_t read_metric(Unpacker& from) {
  const size_t metric = std::ranges::find(metric_names, from.text()) - std::begin(metric_names);
  return Unpacker::expect(metric < metric_count), metric;
}

} // namespace

std::string SurveyNotes::inexactness() const {
  Packer body;
  if (!survey_.inexact_place.empty()) body.text(survey_.inexact_place);
  for (size_t metric = 0; metric < metric_count; ++metric)
    if (!survey_.ranges[metric].is_exact) body.text(metric_names[metric]);
  return body.bytes;
}

void SurveyNotes::take(const Machine& machine, Notes& notes) {
  for (size_t metric = 0; metric < metric_count; ++metric) {
    const Survey::Range& range = survey_.ranges[metric];
    for (size_t end = 0; const std::shared_ptr<const Candidate>& extreme : {range.best, range.worst}) {
      if (std::exchange(noted_[metric][end++], extreme) == extreme) continue;
      Packer body;
      pack_inputs(body.text(metric_names[metric]).number(extreme->count).number(extreme->path_length),
                  extreme->launch);
      notes.push_back({"extreme", std::move(body.bytes), false});
    }
  }
  if (inexactness() != noted_inexactness_) notes.push_back({"inexact", noted_inexactness_ = inexactness()});
  Packer body;
  for (const auto& [key, paths] : std::exchange(counts_[&machine], {}))
    body.text(name_of(key.first)).number(key.second).number(paths);
  if (!body.bytes.empty()) notes.push_back({std::string(Note::counts), std::move(body.bytes), false});
}

bool SurveyNotes::apply(const Note& note) {
  Unpacker from(note.body);
  if (note.kind == Note::counts) {
    while (!from.is_over()) {
      Survey::Range& range = survey_.ranges[read_metric(from)];
      uint64_t& paths = range.paths[from.number()];
      paths += from.number();
    }
    return true;
  }
  if (note.kind == "inexact") {
    if (const std::string_view place = from.text(); survey_.inexact_place.empty())
      survey_.inexact_place = escaped(place);
    while (!from.is_over()) survey_.ranges[read_metric(from)].is_exact = false;
    const std::string before = std::exchange(noted_inexactness_, inexactness());
    return before != noted_inexactness_;
  }
  if (note.kind != "extreme") return false;
  const size_t metric = read_metric(from);
  const uint64_t count = from.number(), length = from.number();
  const auto candidate =
      std::make_shared<const Candidate>(Candidate{unpack_inputs(from, symbolic_), count, length});
  Survey::Range& range = survey_.ranges[metric];
  if (!range.best || count < range.best->count) noted_[metric][0] = range.best = candidate;
  if (!range.worst || count > range.worst->count) noted_[metric][1] = range.worst = candidate;
  return range.best == candidate || range.worst == candidate;
}

} // namespace clew::profiling
