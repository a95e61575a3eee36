#include "report/saved_result.h"

#include "base/blob.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <filesystem>
#include <nlohmann/json.hpp>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

constexpr int format_version = 1;
constexpr std::pair<const char*, std::vector<std::string> Goals::*> goal_lists[] = {
    {"find_output", &Goals::find_output},
    {"avoid_output", &Goals::avoid_output},
    {"find", &Goals::find_places},
    {"avoid", &Goals::avoid_places}};
constexpr std::pair<const char*, std::vector<NamedInput> Launch::*> named_lists[] = {
    {"env", &Launch::environment}, {"files", &Launch::files}};

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

Json describe(const Launch& launch, const Goals& goals) {
  Json json = {{"clew_result", format_version},
               {"program", to_hex(fs::absolute(launch.program).native())},
               {"program_hash", hash_of(Blob::of_file(launch.program)->text())},
               {"name", to_hex(launch.name.empty() ? launch.program : launch.name)},
               {"seed", launch.seed},
               {"stdin", to_hex(launch.standard_input.bytes)},
               {"args", Json::array()}};
  for (const Input& argument : launch.arguments) json["args"].push_back(to_hex(argument.bytes));
  if (launch.connection) json["connection"] = to_hex(launch.connection->bytes);
  for (const Input& datagram : launch.datagrams) json["datagrams"].push_back(to_hex(datagram.bytes));
  if (launch.no_libs) json["no_libs"] = true;
  for (const auto& [key, list] : named_lists) {
    json[key] = Json::array();
    for (const auto& [name, input] : launch.*list)
      json[key].push_back({{"name", to_hex(name)}, {"bytes", to_hex(input.bytes)}});
  }
  for (const auto& [key, list] : goal_lists) {
    json[key] = Json::array();
    for (const std::string& text : goals.*list) json[key].push_back(to_hex(text));
  }
  json.update(
      {{"find_exit", goals.find_exit ? Json(*goals.find_exit) : Json()}, {"find_crash", goals.find_crash}});
  return json;
}

SavedResult restore(const Json& json) {
  const auto bytes = [](const Json& hex) { return from_hex(hex.get<std::string>()); };
  const auto input = [&](const Json& hex) { return Input{.bytes = bytes(hex), .generated = true}; };
  SavedResult saved{{.program = bytes(json.at("program")),
                     .name = bytes(json.at("name")),
                     .standard_input = input(json.at("stdin")),
                     .seed = json.at("seed").get<uint64_t>()}};
  for (const Json& argument : json.at("args")) saved.launch.arguments.push_back(input(argument));
  if (json.contains("connection")) saved.launch.connection = input(json.at("connection"));
  for (const Json& datagram : json.value("datagrams", Json::array()))
    saved.launch.datagrams.push_back(input(datagram));
  saved.launch.no_libs = json.value("no_libs", false);
  for (const auto& [key, list] : named_lists)
    for (const Json& entry : json.at(key))
      (saved.launch.*list).push_back({bytes(entry.at("name")), input(entry.at("bytes"))});
  for (const auto& [key, list] : goal_lists)
    for (const Json& text : json.at(key)) (saved.goals.*list).push_back(bytes(text));
  if (!json.at("find_exit").is_null()) saved.goals.find_exit = json.at("find_exit").get<int>();
  saved.goals.find_crash = json.at("find_crash").get<bool>();
  return saved;
}

/// A word that no command takes for an option, and that the shell does not look for in PATH.
std::string path_word(const fs::path& path) {
  return shell_word((path.is_absolute() || path.native().starts_with('.') ? path : "." / path).native());
}

/// A path in the guest, as the host knows it.
std::string on_host(const Launch& launch, const std::string& path) {
  for (const auto& [host, guest] : launch.mounts)
    if (!guest.empty() && (path == guest || path.starts_with(guest + '/')))
      return host + path.substr(guest.size());
  return path;
}

std::string command_for(const Launch& launch, const fs::path& folder) {
  std::string command;
  for (const NamedInput& file : launch.files)
    if (const fs::path parent = fs::path(file.name).parent_path(); !parent.empty())
      command += fmt::format("mkdir -p {} && ", path_word(parent));
  for (size_t i = 0; i < launch.files.size(); ++i)
    command += fmt::format("cp -i {} {} && ", path_word(folder / fmt::format("file{}", i + 1)),
                           path_word(launch.files[i].name));
  if (!launch.environment.empty()) command += "env ";
  for (const auto& [name, input] : launch.environment) command += shell_word(name + "=" + input.bytes) + ' ';
  command += launch.program.find('/') == std::string::npos ? shell_word("./" + launch.program)
                                                           : path_word(launch.program);
  for (const Input& argument : launch.arguments)
    command += ' ' + shell_word(argument.generated ? argument.bytes : on_host(launch, argument.bytes));
  return command + " < " + (launch.standard_input.bytes.empty() ? "/dev/null" : path_word(folder / "stdin"));
}

} // namespace

SavedAnswer save_result(const Launch& launch, const Goals& goals, const std::string& folder) {
  const std::string text = describe(launch, goals).dump(2) + '\n';
  const fs::path place =
      folder.empty() ? fs::path("clew-out") / (fs::path(launch.program).filename().native().substr(0, 100) +
                                               '-' + hash_of(text).substr(0, 8))
                     : fs::path(folder);
  make_folder(place);
  write_file(place / "stdin", launch.standard_input.bytes);
  for (size_t i = 0; i < launch.files.size(); ++i)
    write_file(place / fmt::format("file{}", i + 1), launch.files[i].input.bytes);
  write_file(place / "result.json", text);
  return {place, command_for(launch, place)};
}

SavedResult load_result(const std::string& path) {
  std::error_code ignored;
  const std::string file = fs::is_directory(path, ignored) ? (fs::path(path) / "result.json").native() : path;
  const auto blob = Blob::of_file(file);
  const auto refuse_deep = [&](int depth, Json::parse_event_t, Json&) {
    return depth <= 8 ? true
                      : throw UserError("{} is not a saved result: it nests too deeply", escaped(file));
  };
  try {
    const Json json = Json::parse(blob->text(), refuse_deep);
    if (!json.contains("clew_result"))
      throw UserError("{} is not a saved result; give the folder that clew solve named", escaped(file));
    if (json.at("clew_result") != format_version)
      throw UserError("{} has format {}, and this clew reads format {}", escaped(file),
                      escaped(json.at("clew_result").dump()), format_version);
    SavedResult saved = restore(json);
    if (json.at("program_hash") != hash_of(Blob::of_file(saved.launch.program)->text()))
      throw UserError("{} has changed since the result was saved", escaped(saved.launch.program));
    return saved;
  } catch (const Json::exception& error) {
    throw UserError("{} is not a saved result: {}", escaped(file), escaped(error.what()));
  }
}

} // namespace clew
