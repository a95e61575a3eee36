#include "base/text.h"
#include "report/json_parts.h"
#include "report/stability.h"

#include <cmath>

namespace clew {
namespace {

Json figure_of(std::optional<double> figure) {
  return figure ? Json(std::floor(*figure * 100) / 100) : Json();
}
Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json site_of(const CodeSite& site, const char* key) {
  return {{key, in_hex(site.address)},
          {"module", text_or_null(site.module)},
          {"function", text_or_null(site.function)},
          {"source", text_or_null(site.source)}};
}

Json fixes_of(const Fixes& fixes) {
  return {{"pin", fixes.pins}, {"reset", fixes.resets}, {"warm_up", fixes.warm_up}};
}

Json line_of(const CodeLine& line) { return {{"address", in_hex(line.address)}, {"text", line.text}}; }

Json lines_of(const std::vector<CodeLine>& lines) {
  Json list = Json::array();
  for (const CodeLine& line : lines) list.push_back(line_of(line));
  return list;
}

Json cause_of(const Cause& cause) {
  return {{"kind", cause.kind_name()},
          {"name", cause.name},
          {"writer", cause.writer ? site_of(*cause.writer, "address") : Json()},
          {"observed", cause.is_observed},
          {"first_call_only", cause.is_first_call_only},
          {"advice", cause.advice},
          {"fix", cause.fix.empty() ? Json() : fixes_of(cause.fix)},
          {"alone", figure_of(cause.alone)},
          {"together", figure_of(cause.together)},
          {"estimate", cause.is_estimate}};
}

Json divergence_of(const Divergence& divergence, const std::vector<Cause>& causes) {
  Json json = site_of(divergence.branch, "branch");
  json.update({{"observed", divergence.count != 0},
               {"count", divergence.count},
               {"first_call_only", divergence.is_first_call_only},
               {"input", text_or_null(divergence.input)},
               {"causes", Json::array()},
               {"before", lines_of(divergence.before)},
               {"sides", Json::array()},
               {"rejoin", divergence.rejoin ? line_of(*divergence.rejoin) : Json()}});
  for (const size_t cause : divergence.causes) json["causes"].push_back(cause_of(causes[cause]));
  for (const Divergence::Side& side : divergence.sides)
    json["sides"].push_back({{"run", side.run}, {"blocks", side.blocks}, {"lines", lines_of(side.lines)}});
  return json;
}

} // namespace

std::string to_json(const Stability& stability) {
  Json json = {{"status", status_name(stability.status)},
               {"stability", figure_of(stability.stability)},
               {"persistent", figure_of(stability.persistent)},
               {"fresh", figure_of(stability.fresh)},
               {"edges", stability.edges},
               {"variable_edges", stability.variable_edges},
               {"compared", stability.subject},
               {"applied", fixes_of(stability.applied)},
               {"divergences", Json::array()},
               {"causes", Json::array()},
               {"reasons", stability.reasons},
               {"notes", stability.notes},
               {"files", stability.files},
               {"stats", stats_of(stability.stats)}};
  for (const Divergence& divergence : stability.divergences)
    json["divergences"].push_back(divergence_of(divergence, stability.causes));
  for (const Cause& cause : stability.causes) json["causes"].push_back(cause_of(cause));
  return dump(json);
}

std::string to_json(const TraceResult& trace) {
  Json json = {{"status", trace.reasons.empty() ? "complete" : "incomplete"},
               {"files", trace.files},
               {"calls", trace.calls},
               {"runs", Json::array()},
               {"output", to_hex(trace.output)},
               {"reasons", trace.reasons},
               {"stats", stats_of(trace.stats)}};
  for (const TraceResult::Run& run : trace.runs)
    json["runs"].push_back(
        {{"input", text_or_null(run.input)}, {"outcome", outcome_of(run.outcome)}, {"kept", run.is_kept}});
  return dump(json);
}

} // namespace clew
