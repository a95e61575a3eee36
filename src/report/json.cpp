#include "report/json.h"

#include "analysis/explore/explore.h"
#include "base/text.h"
#include "report/json_parts.h"

namespace clew {
namespace {

Json named_inputs(const std::vector<NamedInput>& inputs) {
  Json object = Json::object();
  for (const auto& [name, input] : inputs) object[name] = to_hex(input.bytes);
  return object;
}

Json listed_inputs(const std::vector<Input>& inputs) {
  Json list = Json::array();
  for (const Input& input : inputs) list.push_back(to_hex(input.bytes));
  return list;
}

/// Null for one that says nothing of its own.
Json parameter_of(const Parameter& parameter) {
  if (parameter.kind == Parameter::Kind::String || parameter.kind == Parameter::Kind::Buffer)
    return to_hex(parameter.input.bytes);
  if (parameter.kind != Parameter::Kind::Number) return nullptr;
  return in_hex(parameter.number.values.empty() ? parameter.number.fixed : parameter.number.values[0].value);
}

Json reading_of(const Explanation::Reading& reading) {
  Json json = {{"input", reading.key}};
  for (const auto [first, last] : reading.spans) json["ranges"].push_back({first, last});
  if (reading.numbers.empty()) json["bytes"] = to_hex(reading.bytes);
  for (const uint64_t number : reading.numbers) json["numbers"].push_back(in_hex(number));
  return json;
}

Json step_of(const Explanation::Step& step) {
  using Kind = Explanation::Step::Kind;
  constexpr const char* kinds[] = {"branch", "branch", "call", "jump", "value", "goal"};
  Json json = {
      {"kind", kinds[static_cast<int>(step.kind)]}, {"place", step.place}, {"address", in_hex(step.address)}};
  if (step.kind == Kind::Taken || step.kind == Kind::NotTaken) json["taken"] = step.kind == Kind::Taken;
  for (const auto& [key, text] : {std::pair("function", step.function),
                                  {"callee", step.callee},
                                  {"source", step.source},
                                  {"source_text", step.source_text}})
    if (!text.empty()) json[key] = text;
  json.update({{"disassembly", step.instructions}, {"times", step.times}});
  for (const Explanation::Reading& reading : step.readings) json["reads"].push_back(reading_of(reading));
  return json;
}

} // namespace

Json inputs_of(const Launch& launch) {
  Json json = {{"stdin", to_hex(launch.standard_input.bytes)},
               {"args", listed_inputs(launch.arguments)},
               {"env", named_inputs(launch.environment)},
               {"files", named_inputs(launch.files)},
               {"memory", Json::object()}};
  if (launch.connection) json["connection"] = to_hex(launch.connection->bytes);
  if (!launch.datagrams.empty()) json["datagrams"] = listed_inputs(launch.datagrams);
  for (const MemoryInput& region : launch.memory)
    json["memory"][in_hex(region.address)] = to_hex(region.input.bytes);
  for (const Parameter& parameter : launch.parameters) json["params"].push_back(parameter_of(parameter));
  for (const auto& [place, result] : launch.skipped)
    for (const NumberInput::Entry& entry : result.values)
      json["returns"][place].push_back(in_hex(entry.value));
  for (const KTest::Object& object : harness_objects(launch))
    json["objects"].push_back({{"name", object.name}, {"bytes", to_hex(object.bytes)}});
  if (launch.guest)
    for (const auto& [name, input] : launch.guest->marked)
      json["marked"].push_back({{"name", name}, {"bytes", to_hex(input.bytes)}});
  if (!launch.board) return json;
  json["devices"] = Json::array();
  for (const auto& [value, width, address] : launch.board->reads.values)
    json["devices"].push_back({{"address", in_hex(address)}, {"size", width / 8}, {"value", in_hex(value)}});
  return json;
}

void add_provenance(Json& json, const Provenance& provenance) {
  json["consistency"] = consistency_name(provenance.model);
  for (const Injection& one : provenance.injected)
    json["injected"].push_back({{"name", one.name}, {"place", one.place}, {"description", one.description}});
}

void add_plugins(Json& json, const PluginResults& plugins) {
  for (const auto& [name, report] : plugins.reports)
    json["plugins"].push_back({{"name", name}, {"report", report}});
  if (plugins.error) json.update({{"status", "error"}, {"message", *plugins.error}});
}

Json outcome_of(const Outcome& outcome) {
  constexpr const char* names[] = {"exited", "crashed", "incomplete", "returned", "ended"};
  Json json = {{"status", names[static_cast<int>(outcome.kind)]}, {"description", outcome.description}};
  if (outcome.kind == Outcome::Kind::Returned) json["result"] = in_hex(outcome.result);
  for (const std::string& buffer : outcome.buffers) json["buffers"].push_back(to_hex(buffer));
  if (outcome.kind == Outcome::Kind::Exited || outcome.kind == Outcome::Kind::Crashed)
    json[outcome.kind == Outcome::Kind::Exited ? "exit_code" : "signal"] = outcome.code;
  return json;
}

Json stats_of(const SearchStats& stats) {
  return {{"paths", stats.paths},
          {"instructions", stats.instructions},
          {"solver_queries", stats.solver_queries},
          {"seconds", stats.seconds},
          {"compiled_instructions", stats.compiled_instructions},
          {"sat_calls", stats.sat_calls},
          {"waiting", stats.waiting},
          {"on_disk", stats.stored},
          {"repeated_instructions", stats.repeated},
          {"workers", stats.workers}};
}

std::string_view status_name(const Replay& replay) {
  if (replay.reached && !replay.provenance.injected.empty()) return "candidate";
  return replay.reached ? "found" : replay.outcome.kind != Outcome::Kind::Incomplete ? "missed" : "unknown";
}

std::string_view uniqueness(const Solution& solution) {
  return !solution.others.empty() ? "no" : solution.is_exhaustive == true ? "yes" : "unknown";
}

std::string_view status_name(Solution::Status status) {
  return status == Solution::Status::Found         ? "found"
         : status == Solution::Status::Unreachable ? "unreachable"
         : status == Solution::Status::Candidate   ? "candidate"
                                                   : "unknown";
}

std::string_view status_name(Confirmation::Status status) {
  constexpr std::string_view names[] = {"confirmed", "missed", "untried"};
  return names[static_cast<int>(status)];
}

std::string to_json(const Solution& solution, const std::optional<SavedAnswer>& saved) {
  Json json = {{"status", status_name(solution.status)}};
  if (solution.status == Solution::Status::Found || solution.status == Solution::Status::Candidate)
    json.update({{"reached", solution.reached}, {"inputs", inputs_of(solution.launch)}});
  if (solution.is_exhaustive) {
    json["answers"].push_back(inputs_of(solution.launch));
    for (const Launch& other : solution.others) json["answers"].push_back(inputs_of(other));
    json.update({{"unique", uniqueness(solution)}, {"exhaustive", *solution.is_exhaustive}});
  }
  if (const std::optional<Confirmation>& run = solution.in_qemu)
    json["qemu"] = {{"status", status_name(run->status)}, {"detail", run->detail}};
  add_provenance(json, solution.provenance);
  add_plugins(json, solution.plugins);
  if (saved) json["saved"] = saved->folder;
  if (saved && !saved->command.empty()) json["command"] = saved->command;
  if (!solution.reasons.empty()) json["reasons"] = solution.reasons;
  json.update({{"assumptions", solution.assumptions}, {"stats", stats_of(solution.stats)}});
  return dump(json);
}

std::string to_json(const Replay& replay) {
  Json json = {{"status", status_name(replay)}};
  if (replay.reached) json["reached"] = *replay.reached;
  json.update({{"ending", outcome_of(replay.outcome)},
               {"output", to_hex(replay.output)},
               {"assumptions", replay.assumptions}});
  if (!replay.provenance.injected.empty()) add_provenance(json, replay.provenance);
  add_plugins(json, replay.plugins);
  return dump(json);
}

std::string to_json(const Explanation& explanation) {
  const Replay& replay = explanation.replay;
  Json json = {{"status", status_name(replay)}};
  if (replay.reached) json["reached"] = *replay.reached;
  json["steps"] = Json::array();
  for (const Explanation::Step& step : explanation.steps) json["steps"].push_back(step_of(step));
  if (explanation.cut_short) json["cut_short"] = *explanation.cut_short;
  json["assumptions"] = replay.assumptions;
  return dump(json);
}

std::string to_json(const RunResult& run) {
  Json json = outcome_of(run.outcome);
  json.update({{"output", to_hex(run.output)}, {"assumptions", run.notes}, {"stats", stats_of(run.stats)}});
  return dump(json);
}

std::string error_json(std::string_view message) { return dump({{"status", "error"}, {"message", message}}); }

} // namespace clew
