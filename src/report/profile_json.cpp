#include "report/json_parts.h"
#include "report/profile.h"

namespace clew {
namespace {

Json costs_of(const Costs& costs, const Hardware& hardware) {
  Json json;
  for (const Metric metric : metrics_of(hardware)) json[name_of(metric)] = costs[metric];
  return json;
}

Json run_of(const MeasuredRun& run, const Hardware& hardware) {
  Json json = costs_of(run.costs, hardware);
  for (const Event event : events_of(hardware)) json["events"][name_of(event)] = run.costs[event];
  json.update(
      {{"calls", run.calls}, {"inputs", inputs_of(run.launch)}, {"outcome", outcome_of(run.outcome)}});
  return json;
}

Json range_of(const CostRange& range, const Hardware& hardware) {
  Json json = {{"proved", range.is_proved},
               {"best", run_of(range.best, hardware)},
               {"worst", run_of(range.worst, hardware)},
               {"distribution", Json::array()}};
  for (const auto [least, most, paths] : buckets_of(range))
    if (paths != 0) json["distribution"].push_back({{"least", least}, {"most", most}, {"paths", paths}});
  return json;
}

Json secrecy_of(const Secrecy& secrecy) {
  constexpr const char* verdicts[] = {"independent", "dependent", "via-branches", "unknown"};
  Json json = {{"secrets", secrecy.secrets},
               {"branches", verdicts[static_cast<int>(secrecy.branches)]},
               {"addresses", verdicts[static_cast<int>(secrecy.addresses)]},
               {"leaks", Json::array()},
               {"reasons", secrecy.reasons}};
  for (const Leak& leak : secrecy.leaks)
    json["leaks"].push_back(
        {{"kind", leak.kind == Leak::Kind::Branch ? "branch" : "address"},
         {"address", in_hex(leak.address)},
         {"place", leak.place},
         {"function", leak.function},
         {"source", leak.source},
         {"inputs", Json::array({inputs_of(leak.inputs[0]), inputs_of(leak.inputs[1])})}});
  return json;
}

} // namespace

std::string to_json(const Profile& profile) {
  constexpr size_t most_functions = 20;
  const Hardware& hardware = profile.hardware;
  const CostRange* const chosen = profile.range(profile.metric);
  Json json = {{"status", profile.is_complete() ? "complete" : "incomplete"},
               {"metric", name_of(profile.metric)},
               {"best", chosen ? run_of(chosen->best, hardware) : Json()},
               {"worst", chosen ? run_of(chosen->worst, hardware) : Json()},
               {"metrics", Json::object()},
               {"unfinished", profile.unfinished ? run_of(*profile.unfinished, hardware) : Json()},
               {"functions", Json::array()},
               {"secrecy", profile.secrecy ? secrecy_of(*profile.secrecy) : Json()},
               {"reasons", profile.reasons},
               {"assumptions", profile.assumptions},
               {"stats", stats_of(profile.stats)}};
  for (const CostRange& range : profile.ranges)
    json["metrics"][name_of(range.metric)] = range_of(range, hardware);
  const std::vector<HotCode::Function>& functions = profile.hot_code.functions;
  for (const HotCode::Function& function :
       std::span(functions).first(std::min(functions.size(), most_functions))) {
    Json entry = {{"name", function.name}, {"module", function.module}};
    entry.update(costs_of(function.costs, hardware));
    json["functions"].push_back(std::move(entry));
  }
  return dump(json);
}

} // namespace clew
