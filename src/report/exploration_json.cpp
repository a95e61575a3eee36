#include "base/text.h"
#include "report/exploration.h"
#include "report/json_parts.h"

#include <filesystem>

namespace clew {
namespace {

Json frames_of(const Backtrace& frames) {
  Json list = Json::array();
  for (const StackFrame& frame : frames) {
    Json json = {{"address", in_hex(frame.address)}, {"place", frame.place}};
    if (!frame.module.empty()) json["module"] = frame.module;
    if (!frame.function.empty()) json["function"] = frame.function;
    if (frame.line != 0) json.update({{"file", frame.file}, {"line", frame.line}});
    list.push_back(std::move(json));
  }
  return list;
}

Json bug_of(const Bug& bug) {
  Json json = {{"kind", bug_name(bug.kind)},
               {"description", bug.description},
               {"inputs", inputs_of(bug.launch)},
               {"backtrace", frames_of(bug.backtrace)}};
  json["status"] = bug.is_candidate() ? "candidate" : "found";
  add_provenance(json, bug.provenance);
  if (!bug.allocated.empty()) json["allocated"] = frames_of(bug.allocated);
  if (!bug.freed.empty()) json["freed"] = frames_of(bug.freed);
  if (!bug.folder.empty()) json["saved"] = bug.folder;
  if (!bug.command.empty()) json["command"] = bug.command;
  json["seconds"] = bug.seconds;
  return json;
}

Json test_of(const Test& test) {
  Json json = {{"number", test.number},
               {"inputs", inputs_of(test.launch)},
               {"new_edges", test.new_edges},
               {"seconds", test.seconds}};
  if (test.ending) json["ending"] = outcome_of(*test.ending);
  return json;
}

/// Relative where it lies under the working folder, since code scanning matches it with a repository's files.
std::string uri_of(const std::filesystem::path& given) {
  namespace fs = std::filesystem;
  const fs::path path = fs::absolute(given).lexically_normal(),
                 relative = path.lexically_relative(fs::current_path());
  const bool is_inside = !relative.empty() && *relative.begin() != "..";
  std::string uri = is_inside ? "" : "file://";
  for (const unsigned char byte : (is_inside ? relative : path).native())
    uri += std::isalnum(byte) || std::string_view("/-._~").find(byte) != std::string_view::npos
               ? std::string(1, byte)
               : fmt::format("%{:02X}", byte);
  return uri;
}

/// Braces and square brackets are markup in SARIF's messages.
Json message_of(std::string_view text) {
  std::string plain;
  for (const char byte : text)
    plain += byte == '{' || byte == '}'   ? std::string(2, byte)
             : byte == '[' || byte == ']' ? std::string{'\\', byte}
                                          : std::string(1, byte);
  return {{"text", plain}};
}

Json location_of(const StackFrame& frame, const std::string& program) {
  Json place = {{"artifactLocation", {{"uri", uri_of(frame.line != 0 ? frame.file : program)}}}};
  if (frame.line != 0)
    place["region"] = {{"startLine", frame.line}};
  else
    place["address"] = {{"absoluteAddress", frame.address}};
  Json location = {{"message", message_of(frame.place)}};
  if (frame.line != 0 || frame.is_in_program) location["physicalLocation"] = std::move(place);
  return location;
}

Json result_of(const Bug& bug, const std::string& program) {
  Json result = {{"ruleId", bug_name(bug.kind)},
                 {"level", bug.is_candidate() ? "warning" : "error"},
                 {"message", message_of(bug.description)},
                 {"locations", Json::array({location_of(bug.site(), program)})},
                 {"properties", {{"inputs", inputs_of(bug.launch)}}}};
  add_provenance(result["properties"], bug.provenance);
  for (const auto& [title, frames] :
       {std::pair("the bug", &bug.backtrace), {"freed", &bug.freed}, {"allocated", &bug.allocated}}) {
    if (frames->empty()) continue;
    Json stack = {{"message", message_of(title)}};
    for (const StackFrame& frame : *frames)
      stack["frames"].push_back({{"location", location_of(frame, program)}});
    result["stacks"].push_back(std::move(stack));
  }
  return result;
}

} // namespace

std::string to_json(const Test& test) { return dump(test_of(test)); }
std::string to_json(const Bug& bug) { return dump(bug_of(bug)); }

std::string to_json(const Exploration& exploration) {
  const CoverageReport& coverage = exploration.coverage;
  const auto [covered, lines] = coverage.line_counts();
  Json json = {{"status", exploration.is_complete() ? "complete" : "incomplete"},
               {"bugs", Json::array()},
               {"tests", Json::array()}};
  for (const Bug& bug : exploration.bugs) json["bugs"].push_back(bug_of(bug));
  for (const Test& test : exploration.tests) json["tests"].push_back(test_of(test));
  json["coverage"] = {{"edges", coverage.edges},
                      {"blocks", coverage.block_count()},
                      {"lines", covered},
                      {"total_lines", lines}};
  add_plugins(json, exploration.plugins);
  if (!exploration.folder.empty()) json["saved"] = exploration.folder;
  if (!exploration.reasons.empty()) json["reasons"] = exploration.reasons;
  json.update({{"assumptions", exploration.assumptions}, {"stats", stats_of(exploration.stats)}});
  return dump(json);
}

std::string to_sarif(const Exploration& exploration) {
  Json rules = Json::array(), results = Json::array(), notes = Json::array();
  for (const Bug& bug : exploration.bugs) {
    if (const Json rule = {{"id", bug_name(bug.kind)}};
        std::find(rules.begin(), rules.end(), rule) == rules.end())
      rules.push_back(rule);
    results.push_back(result_of(bug, exploration.program));
  }
  for (const std::string& reason : exploration.reasons)
    notes.push_back({{"level", "warning"}, {"message", message_of(reason)}});
  const Json invocation = {{"executionSuccessful", true}, {"toolExecutionNotifications", notes}};
  const Json run = {{"tool", {{"driver", {{"name", "Clew"}, {"rules", rules}}}}},
                    {"invocations", Json::array({invocation})},
                    {"results", results}};
  return dump({{"$schema", "https://json.schemastore.org/sarif-2.1.0.json"},
               {"version", "2.1.0"},
               {"runs", Json::array({run})}});
}

} // namespace clew
