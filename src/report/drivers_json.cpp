#include "analysis/drivers/module_object.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "report/drivers.h"
#include "report/json_parts.h"

#include <filesystem>

namespace clew::drivers {
namespace {

constexpr int format_version = 1;
constexpr std::array<std::string_view, 3> event_kinds = {"entry", "answer", "choice"};

Json json_of(const Event& event) {
  Json json = {{"kind", event_kinds[static_cast<int>(event.kind)]}, {"what", event.what}};
  if (!event.place.empty()) json["place"] = event.place;
  if (event.kind == Event::Kind::Answer)
    json.update({{"value", in_hex(event.value)}, {"times", event.count}});
  if (event.kind == Event::Kind::Choice) json.update({{"way", event.value}, {"number", event.count}});
  return json;
}

Json json_of(const Bug& bug) {
  Json json = {
      {"kind", bug.kind}, {"description", bug.what}, {"backtrace", bug.backtrace}, {"events", Json::array()}};
  for (const Event& event : bug.scenario.events) json["events"].push_back(json_of(event));
  if (const std::optional<Stray>& stray = bug.scenario.stray)
    json["stray"] = {{"instruction", in_hex(stray->instruction)},
                     {"address", in_hex(stray->address)},
                     {"object", in_hex(stray->object)}};
  if (!bug.saved.empty()) json["saved"] = bug.saved;
  return json;
}

Json json_of(const Register& one) {
  Json values = Json::array();
  for (const uint64_t value : one.values) values.push_back(in_hex(value));
  return {{"space", one.space},
          {"port", one.is_port},
          {"offset", in_hex(one.offset)},
          {"bits", 8 * one.size},
          {"read", one.is_read},
          {"written", one.is_written},
          {"tested_bits", in_hex(one.tested_bits)},
          {"values", values},
          {"other_values", one.has_other_values},
          {"functions", one.functions}};
}

uint64_t number_of(const Json& hex) { return std::stoull(hex.get<std::string>(), nullptr, 16); }

Scenario scenario_of(const Json& json) {
  constexpr uint64_t most_answers = 1 << 24;
  Scenario scenario;
  uint64_t answers = 0;
  for (const Json& event : json.at("events"))
    if (event.at("kind") == "answer") {
      const uint64_t times = event.at("times");
      if ((answers += std::min(times, most_answers)) >= most_answers)
        throw std::out_of_range("it has too many answers");
      scenario.events.push_back(
          {.kind = Event::Kind::Answer, .value = number_of(event.at("value")), .count = times});
    } else if (event.at("kind") == "choice") {
      scenario.events.push_back(
          {.kind = Event::Kind::Choice, .value = event.at("way"), .count = event.at("number")});
    }
  if (const auto stray = json.find("stray"); stray != json.end())
    scenario.stray = {number_of(stray->at("instruction")), number_of(stray->at("address")),
                      number_of(stray->at("object"))};
  return scenario;
}

} // namespace

std::string to_json(const Study& study) {
  Json json = {{"status", study.reasons.empty() ? "finished" : "incomplete"},
               {"bugs", Json::array()},
               {"modules", Json::array()},
               {"entry_points", study.entries},
               {"registers", Json::array()}};
  for (const Bug& bug : study.bugs) json["bugs"].push_back(json_of(bug));
  for (const ModuleFlow& module : study.modules)
    json["modules"].push_back(
        {{"name", module.name}, {"blocks", module.blocks}, {"covered", module.covered}});
  for (const Register& one : study.registers) json["registers"].push_back(json_of(one));
  if (study.recovery) {
    json.update({{"recorded_paths", study.recovery->paths.size()}, {"sequences", Json::array()}});
    for (const IoSequence& one : study.recovery->sequences)
      json["sequences"].push_back({{"entry_point", one.entry}, {"accesses", one.accesses}});
  }
  if (!study.folder.empty()) json["folder"] = study.folder;
  json.update(
      {{"reasons", study.reasons}, {"assumptions", study.assumptions}, {"stats", stats_of(study.stats)}});
  return dump(json);
}

std::string saved_text(const Study& study, const Options& options, const Bug& bug) {
  Json json = {{"format", format_version},
               {"snapshot", to_hex(study.snapshot)},
               {"modules", Json::array()},
               {"bars", Json::array()},
               {"symbolic_parameters", options.symbolic_parameters},
               {"bug", json_of(bug)}};
  for (const ModuleFlow& module : study.modules)
    json["modules"].push_back(
        {{"path", to_hex(std::filesystem::absolute(module.path).native())}, {"hash", in_hex(module.hash)}});
  for (const Bar& bar : options.bars) json["bars"].push_back({{"ports", bar.has_ports}, {"size", bar.size}});
  return dump(json) + '\n';
}

SavedBug load_bug(const std::string& folder) {
  const std::string path = std::filesystem::path(folder) / bug_file;
  try {
    const Json json = Json::parse(read_file(path));
    if (json.at("format") != format_version)
      throw UserError("{} is of another format version", escaped(path));
    SavedBug saved;
    saved.options.snapshot = from_hex(json.at("snapshot").get<std::string>());
    saved.options.symbolic_parameters = json.at("symbolic_parameters");
    for (const Json& module : json.at("modules")) {
      const std::string& file =
          saved.options.modules.emplace_back(from_hex(module.at("path").get<std::string>()));
      if (ModuleObject(file).hash != number_of(module.at("hash")))
        throw UserError("{} has changed since the bug was saved", escaped(file));
    }
    for (const Json& bar : json.at("bars")) saved.options.bars.push_back({bar.at("ports"), bar.at("size")});
    const Json& bug = json.at("bug");
    saved.bug = {
        .kind = bug.at("kind"), .backtrace = {bug.at("backtrace").at(0)}, .scenario = scenario_of(bug)};
    return saved;
  } catch (const Json::exception& error) {
    throw UserError("{} is damaged: {}", escaped(path), escaped(error.what()));
  } catch (const std::logic_error& error) {
    throw UserError("{} is damaged: {}", escaped(path), escaped(error.what()));
  }
}

} // namespace clew::drivers
