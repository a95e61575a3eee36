#include "cli/stored_command.h"

#include "analysis/explore/seeds.h"
#include "analysis/guest_reads.h"
#include "base/text.h"
#include "cli/command_words.h"
#include "search/store/journal.h"

#include <filesystem>
#include <utility>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Names = std::initializer_list<std::string_view>;

bool is_among(const GivenOption& option, Names names) { return std::ranges::count(names, option.name) != 0; }

/// Whether it is only about this process and its output.
bool is_local(const GivenOption& option) {
  return is_among(option, {"--timeout", "--jobs", "--output", "--checkpoint", "--resume", "--cluster",
                           "--html", "--callgrind", "--dump-queries", "--dump-conflicts", "--stage-graph",
                           "--json", "--allow-incomplete", "--stop-at-bug"});
}

/// Whether it leaves the paths as they are, so that no checkpoint belongs to it.
bool may_change(const GivenOption& option) {
  return is_local(option) || is_among(option, {"--max-memory", "--strategy", "--no-lane", "--no-link",
                                               "--cross-check", "--no-jit", "--no-cache"});
}

/// Has each --seeds name one file, and lets `visit` see and change the path of each file that an option
/// reads.
void for_each_file(CommandLine& line, const std::function<void(std::string&)>& visit) {
  for (GivenOption& option : std::exchange(line.options, {})) {
    if (option.name != "--seeds")
      line.options.push_back(std::move(option));
    else
      for (std::string& path : seed_files(option.values[0]))
        line.options.push_back({option.name, {std::move(path)}});
  }
  for (GivenOption& option : line.options) {
    if (!is_among(option, {"--symbols", "--sample", "--stdin-file", "--seeds", "--target-string-file"}))
      continue;
    std::string& value = option.values[0];
    const size_t start = option.name == "--target-string-file" ? value.find('=') + 1 : 0;
    std::string path = value.substr(start);
    visit(path);
    value.replace(start, value.size(), path);
  }
}

void replace_program(CommandLine& line, const std::string& from, const std::string& to) {
  if (!line.positionals.empty() && line.positionals.back() == from) line.positionals.back() = to;
}

std::string shown(const Words& words) {
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_word(word);
  return line;
}

std::string shown(GivenOption option) {
  option.values.insert(option.values.begin(), option.name);
  return shown(option.values);
}

/// A command, and the files that it names with their contents or their checksums.
struct Command {
  Words words;
  std::string program;
  std::vector<std::pair<std::string, std::string>> files;

  std::string packed() const {
    Packer into;
    into.text(program).number(words.size());
    for (const std::string& word : words) into.text(word);
    for (const auto& [path, contents] : files) into.text(path).text(contents);
    return into.bytes;
  }
  static Command unpacked(std::string_view bytes) {
    Unpacker from(bytes);
    Command command{.program = std::string(from.text())};
    for (size_t left = from.count(); left > 0; --left) command.words.emplace_back(from.text());
    while (!from.is_over()) {
      const std::string_view path = from.text();
      command.files.emplace_back(path, from.text());
    }
    return command;
  }
};

/// The program comes first.
Command identity_of(const Invocation& invocation) {
  const Launch& launch = invocation.launch;
  CommandLine line = split_command(invocation.words);
  std::erase_if(line.options, may_change);
  Command command{line.words(), launch.program};
  std::vector<std::string> paths;
  for_each_file(line, [&](const std::string& path) { paths.push_back(path); });
  for (const Input& argument : launch.arguments) paths.push_back(argument.bytes);
  for (const Mount& mount : launch.mounts) paths.push_back(mount.host);
  if (launch.guest) paths.push_back(launch.guest->snapshot + "/manifest");
  std::erase_if(paths, [](const std::string& path) {
    std::error_code error;
    return !fs::is_regular_file(path, error);
  });
  if (!launch.guest || launch.guest->brings_program) paths.insert(paths.begin(), launch.program);
  for (const std::string& path : paths)
    command.files.emplace_back(path, fmt::format("{:016x}", checksum(Blob::of_file(path)->text())));
  return command;
}

/// The first part of `given` that `stored` lacks; empty if there is none.
std::string first_unknown(const CommandLine& given, const CommandLine& stored) {
  if (given.command != stored.command) return shown(given.command);
  if (given.positionals != stored.positionals) return shown(given.positionals);
  for (const GivenOption& option : given.options)
    if (!may_change(option) && std::ranges::count(stored.options, option) == 0) return shown(option);
  return given.rest.size() <= 1 || given.rest == stored.rest ? "" : shown(given.rest);
}

/// The path of the first file that differs; empty if there is none.
std::string first_changed(const Command& now, const Command& stored) {
  for (size_t i = 0; i < std::max(now.files.size(), stored.files.size()); ++i)
    if (i >= now.files.size() || i >= stored.files.size() || now.files[i].second != stored.files[i].second)
      return (i < stored.files.size() && (i > 0 || now.files.empty()) ? stored : now).files[i].first;
  return {};
}

} // namespace

void remember_command(const Invocation& invocation, Journal& journal) {
  journal.remember("command", identity_of(invocation).packed());
  journal.remember("standard input", invocation.launch.standard_input.bytes);
}

Invocation continued(const Invocation& given, const Journal& journal) {
  const std::string folder = escaped(given.long_run.resume);
  const Command stored = Command::unpacked(journal.recall("command").value_or(""));
  const CommandLine own = split_command(given.words);
  CommandLine line = split_command(stored.words);
  replace_program(line, stored.program, given.launch.program);
  if (const std::string unknown = first_unknown(own, line); !unknown.empty())
    throw UserError("{} belongs to another search, which lacks {}: clew {}", folder, unknown,
                    shown(stored.words));
  // A file alone is not to run anything on this machine.
  for (const GivenOption& option : line.options)
    if (is_among(option, {"--solver", "--plugin"}) && std::ranges::count(own.options, option) == 0)
      throw UserError("{} was made with {}, which must be given again", folder, shown(option));
  std::ranges::copy_if(own.options, std::back_inserter(line.options), may_change);

  Invocation whole = parse_command_line(line.words());
  whole.options.on_progress = given.options.on_progress;
  whole.options.frees_states = given.options.frees_states;
  whole.goals.selection.plugins = given.goals.selection.plugins;
  whole.exploring.selection.plugins = given.exploring.selection.plugins;
  whole.saves = given.saves || journal.recall("output");
  if (whole.launch.name.empty() && whole.launch.program != stored.program) whole.launch.name = stored.program;
  const std::string& input = whole.launch.standard_input.bytes =
      journal.recall("standard input").value_or("");

  std::string changed = first_changed(identity_of(whole), stored);
  if (changed.empty()) changed = first_changed_read(journal);
  if (const std::string& now = given.launch.standard_input.bytes;
      changed.empty() && !now.empty() && now != input)
    changed = "standard input";
  if (!changed.empty())
    throw UserError("{} belongs to another program or input: {} is not as it was", folder, escaped(changed));
  return whole;
}

std::string pack_for_workers(const Invocation& invocation) {
  const Launch& launch = invocation.launch;
  CommandLine line = split_command(invocation.words);
  std::erase_if(line.options, is_local);
  Command command{.program = launch.program};
  // A worker's copies keep their names, and lie in a folder each.
  const auto send = [&](std::string& path) {
    const std::string copy =
        fmt::format("given-{}/{}", command.files.size(), fs::path(path).filename().native());
    command.files.emplace_back(copy, read_file(std::exchange(path, copy)));
  };
  send(line.positionals.back());
  for_each_file(line, send);
  command.words = line.words();
  return Packer()
      .text(command.packed())
      .text(launch.name.empty() ? launch.program : launch.name)
      .text(launch.standard_input.bytes)
      .bytes;
}

Invocation unpack_for_worker(std::string_view packed) {
  Unpacker from(packed);
  const Command command = Command::unpacked(from.text());
  for (const auto& [path, contents] : command.files) {
    make_folder(fs::path(path).parent_path());
    write_file(path, contents);
  }
  Invocation invocation = parse_command_line(command.words);
  invocation.launch.program = fs::absolute(invocation.launch.program);
  invocation.launch.name = from.text();
  invocation.launch.standard_input.bytes = from.text();
  return invocation;
}

} // namespace clew
