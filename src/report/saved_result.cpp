#include "report/saved_result.h"

#include "analysis/vm/snapshot.h"
#include "arch/windows.h"
#include "base/blob.h"
#include "base/error.h"
#include "base/files.h"
#include "base/json_depth.h"
#include "base/text.h"
#include "loader/image.h"
#include "os/input/input_list.h"
#include "report/saved_fields.h"

#include <filesystem>
#include <fmt/core.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Earlier formats lack only fields that a result may leave out.
constexpr int format_version = 3;

std::string hash_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

/// A snapshot counts as a part of the program.
std::string hash_of(const Launch& launch) {
  return hash_of(Blob::of_file(launch.program)->text()) +
         (launch.guest ? fmt::format("{:016x}", vm::Snapshot::open(launch.guest->snapshot).identity) : "");
}

std::string mount_options(const Launch& launch) {
  std::string options = launch.sysroot.empty() ? "" : " --sysroot " + shell_word(launch.sysroot);
  for (const auto& [host, guest] : launch.mounts)
    options += " --mount " + shell_word(guest.empty() ? host : fmt::format("{}:{}", host, guest));
  return options;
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

std::string emulator_for(const Launch& launch) {
  const Arch& arch = Image(Blob::of_file(launch.program), launch.program).arch();
  if (is_windows(arch)) return "wine ";
  if (arch.id == ArchId::Amd64 || (arch.id == ArchId::X86 && launch.sysroot.empty())) return "";
  return fmt::format("qemu-{} {}",
                     arch.id == ArchId::X86         ? "i386"
                     : arch.id == ArchId::PowerPc32 ? "ppc"
                                                    : arch.name,
                     launch.sysroot.empty() ? "" : fmt::format("-L {} ", shell_word(launch.sysroot)));
}

/// With its environment and its emulator.
std::string program_words(const Launch& launch) {
  std::string words = launch.environment.empty() ? "" : "env ";
  for (const auto& [name, input] : launch.environment) words += shell_word(name + "=" + input.bytes) + ' ';
  const std::string emulator = emulator_for(launch);
  // `env` would take the path for one more variable.
  if (!words.empty() && emulator.empty() && launch.program.find('=') != std::string::npos)
    words += "nice -n 0 ";
  return words + emulator +
         (launch.program.find('/') == std::string::npos ? shell_word("./" + launch.program)
                                                        : path_word(launch.program));
}

std::string command_for(const Launch& launch, const fs::path& folder) {
  if (launch.guest && launch.call.empty() && launch.skipped.empty())
    return "clew vm confirm " + path_word(folder) + mount_options(launch);
  if (launch.call == fuzz_target && launch.parameters.empty())
    return fmt::format("{} {}", program_words(launch), path_word(folder / "stdin"));
  if (launch.board || !launch.call.empty() || !launch.memory.empty() || !launch.skipped.empty()) return "";
  std::string command;
  for (const NamedInput& file : launch.files)
    if (const fs::path parent = fs::path(file.name).parent_path(); !parent.empty())
      command += fmt::format("mkdir -p {} && ", path_word(parent));
  for (size_t i = 0; i < launch.files.size(); ++i)
    command += fmt::format("cp -i {} {} && ", path_word(folder / fmt::format("file{}", i + 1)),
                           path_word(launch.files[i].name));
  command += program_words(launch);
  for (const Input& argument : launch.arguments)
    command += ' ' + shell_word(argument.generated ? argument.bytes : on_host(launch, argument.bytes));
  command += " < " + (launch.standard_input.bytes.empty() ? "/dev/null" : path_word(folder / "stdin"));
  if (launch.connection)
    command += fmt::format(" # then send {} to its socket", path_word(folder / "connection"));
  if (!launch.datagrams.empty())
    command += fmt::format(" # then send it {} and any further datagrams", path_word(folder / "datagram1"));
  return command;
}

std::string replay_command(const Launch& launch, const fs::path& folder) {
  return "clew replay " +
         (folder.native().starts_with('-') ? path_word(folder) : shell_word(folder.native())) +
         mount_options(launch);
}

bool is_candidate(const SavedResult& saved) {
  return saved.goals.selection.recipes && !saved.goals.selection.recipes->empty();
}

Json describe(SavedResult saved) {
  const Launch launch = saved.launch;
  Json json = {{"clew_result", format_version}, {"program_hash", hash_of(launch)}};
  saved.launch.program = fs::absolute(launch.program);
  if (launch.guest) saved.launch.guest->snapshot = fs::absolute(launch.guest->snapshot);
  if (launch.name.empty() && !launch.guest) saved.launch.name = launch.program;
  if (!is_candidate(saved)) saved.goals.selection = {};
  for_each_input(launch, [&](InputId id, const Input& input) {
    if (!input.generated) saved.given.push_back(input_key(launch, id));
  });
  write_fields(json, saved);
  return json;
}

/// The parts of an earlier answer would pass for this one's.
void remove_earlier_answer(const fs::path& place) {
  std::error_code error;
  const fs::path description = place / "result.json";
  if (!fs::is_regular_file(description, error) ||
      !Blob::of_file(description)->text().starts_with("{\n  \"clew_result\""))
    return;
  for (const char* name : {"result.json", "stdin", "connection"}) fs::remove(place / name, error);
  for (const char* kind : {"file", "datagram"})
    for (size_t number = 1; fs::remove(place / fmt::format("{}{}", kind, number), error);) ++number;
  for (size_t number = 2; fs::exists(place / fmt::format("answer{}/result.json", number), error); ++number) {
    const fs::path further = place / fmt::format("answer{}", number);
    remove_earlier_answer(further);
    fs::remove(further, error);
  }
}

SavedAnswer save(const SavedResult& saved, const std::string& folder) {
  const Launch& launch = saved.launch;
  const std::string text = describe(saved).dump(2) + '\n';
  const fs::path place =
      folder.empty() ? fs::path("clew-out") / (fs::path(launch.program).filename().native().substr(0, 100) +
                                               '-' + hash_of(text).substr(0, 8))
                     : fs::path(folder);
  make_folder(place);
  // A name that Clew has chosen holds a hash of this very answer.
  if (!folder.empty()) remove_earlier_answer(place);
  write_file(place / "stdin", launch.standard_input.bytes);
  for (size_t i = 0; i < launch.files.size(); ++i)
    write_file(place / fmt::format("file{}", i + 1), launch.files[i].input.bytes);
  if (launch.connection) write_file(place / "connection", launch.connection->bytes);
  for (size_t i = 0; i < launch.datagrams.size(); ++i)
    write_file(place / fmt::format("datagram{}", i + 1), launch.datagrams[i].bytes);
  write_file(place / "result.json", text);
  return {place, is_candidate(saved) ? "" : command_for(launch, place), replay_command(launch, place)};
}

} // namespace

SavedAnswer save_result(const Launch& launch, const Goals& goals, const std::string& folder) {
  return save({launch, goals}, folder);
}

SavedAnswer save_result(const Launch& launch, const SavedBug& bug, const std::string& folder,
                        const Selection& selection) {
  return save({.launch = launch, .goals = {.selection = selection}, .bug = bug}, folder);
}

SavedAnswer save_result(const Solution& solution, const Goals& goals, const std::string& folder) {
  Goals replayed = goals;
  replayed.selection = for_replay(goals.selection, solution.provenance.injected);
  SavedAnswer first = save_result(solution.launch, replayed, folder);
  for (size_t number = 1; const Launch& other : solution.others)
    save_result(other, goals, fs::path(first.folder) / fmt::format("answer{}", ++number));
  return first;
}

SavedResult load_result(const std::string& path) {
  std::error_code ignored;
  const std::string file = fs::is_directory(path, ignored) ? (fs::path(path) / "result.json").native() : path;
  const auto blob = Blob::of_file(file);
  check_json_depth(blob->text(), file);
  try {
    const Json json = Json::parse(blob->text());
    if (!json.contains("clew_result"))
      throw UserError("{} is not a saved result; give a folder that clew solve or explore named",
                      escaped(file));
    if (const Json& format = json.at("clew_result");
        !format.is_number_integer() || format < 1 || format > format_version)
      throw UserError("{} has format {}, and this clew reads formats 1 to {}", escaped(file),
                      escaped(format.dump()), format_version);
    SavedResult saved = read_fields(json);
    if (json.at("program_hash") != hash_of(saved.launch))
      throw UserError("{}{} has changed since the result was saved", escaped(saved.launch.program),
                      saved.launch.guest ? " or its snapshot" : "");
    return saved;
  } catch (const Json::exception& error) {
    throw UserError("{} is not a saved result: {}", escaped(file), escaped(error.what()));
  }
}

} // namespace clew
