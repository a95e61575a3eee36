#include "report/json.h"

#include "base/text.h"

#include <nlohmann/json.hpp>

namespace clew {
namespace {

using Json = nlohmann::ordered_json;

/// Names need not be UTF-8, and no control character may reach a terminal.
std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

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

Json inputs_of(const Launch& launch) {
  Json json = {{"stdin", to_hex(launch.standard_input.bytes)},
               {"args", listed_inputs(launch.arguments)},
               {"env", named_inputs(launch.environment)},
               {"files", named_inputs(launch.files)},
               {"memory", Json::object()}};
  if (launch.connection) json["connection"] = to_hex(launch.connection->bytes);
  if (!launch.datagrams.empty()) json["datagrams"] = listed_inputs(launch.datagrams);
  return json;
}

Json stats_of(const SearchStats& stats) {
  return {{"paths", stats.paths},
          {"instructions", stats.instructions},
          {"solver_queries", stats.solver_queries},
          {"seconds", stats.seconds},
          {"compiled_instructions", stats.compiled_instructions},
          {"sat_calls", stats.sat_calls}};
}

Json outcome_of(const Outcome& outcome) {
  constexpr const char* names[] = {"exited", "crashed", "incomplete"};
  Json json = {{"status", names[static_cast<int>(outcome.kind)]}, {"description", outcome.description}};
  if (outcome.kind != Outcome::Kind::Incomplete)
    json[outcome.kind == Outcome::Kind::Exited ? "exit_code" : "signal"] = outcome.code;
  return json;
}

} // namespace

std::string_view status_name(Solution::Status status) {
  return status == Solution::Status::Found         ? "found"
         : status == Solution::Status::Unreachable ? "unreachable"
                                                   : "unknown";
}

std::string to_json(const Solution& solution, const std::optional<SavedAnswer>& saved) {
  Json json = {{"status", status_name(solution.status)}};
  if (solution.status == Solution::Status::Found)
    json.update({{"reached", solution.reached}, {"inputs", inputs_of(solution.launch)}});
  if (saved) json.update({{"saved", saved->folder}, {"command", saved->command}});
  if (solution.status == Solution::Status::Unknown) json["reasons"] = solution.reasons;
  json.update({{"assumptions", solution.assumptions}, {"stats", stats_of(solution.stats)}});
  return dump(json);
}

std::string to_json(const Replay& replay) {
  const bool is_over = replay.outcome.kind != Outcome::Kind::Incomplete;
  Json json = {{"status", replay.reached ? "found" : is_over ? "missed" : "unknown"}};
  if (replay.reached) json["reached"] = *replay.reached;
  json.update({{"ending", outcome_of(replay.outcome)},
               {"output", to_hex(replay.output)},
               {"assumptions", replay.assumptions}});
  return dump(json);
}

std::string to_json(const RunResult& run) {
  Json json = outcome_of(run.outcome);
  json.update({{"output", to_hex(run.output)}, {"assumptions", run.notes}, {"stats", stats_of(run.stats)}});
  return dump(json);
}

std::string error_json(std::string_view message) { return dump({{"status", "error"}, {"message", message}}); }

} // namespace clew
