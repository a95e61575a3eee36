#include "analysis/vm/job.h"

#include "analysis/vm/guests/job.h"
#include "base/error.h"
#include "base/text.h"

#include <cstring>
#include <sys/stat.h>

namespace clew::vm {
namespace {

bool has_command(const Launch& launch) {
  return launch.guest->brings_program || !launch.guest->command.empty();
}

Item item_of(uint32_t kind, std::string bytes, std::string name = "", uint32_t mode = S_IFREG | 0644) {
  if (name.size() >= sizeof clew_item::name) throw UserError("the name {} is too long", escaped(name));
  const uint64_t room = bytes.size();
  return {kind, mode, std::move(name), std::move(bytes), std::nullopt, room};
}

} // namespace

std::string Item::description() const {
  const clew_item item{kind, mode, room, {}};
  return std::string(reinterpret_cast<const char*>(&item), offsetof(clew_item, name)) + name + '\0';
}

std::vector<Item> host_items(const Launch& launch, const Snapshot& snapshot) {
  if (launch.connection || !launch.datagrams.empty() || launch.no_libs || launch.board)
    throw UserError("a whole machine takes no --connection, --datagram, --no-libs or firmware option");
  const bool has_inputs = !launch.arguments.empty() || !launch.environment.empty() || !launch.files.empty() ||
                          launch.standard_input.bound;
  if (!snapshot.is_waiting && (has_command(launch) || has_inputs || !launch.mounts.empty()))
    throw UserError(
        "no clew-guest in {} waits for a command, so it takes no program, arguments or files; its "
        "inputs are what the guest marks, and --symbolic-region",
        escaped(snapshot.folder));
  if (!has_command(launch) && snapshot.program.empty() && has_inputs)
    throw UserError("{} has no program to take that input; give a PROGRAM or a --command",
                    escaped(snapshot.folder));

  std::vector<Item> items;
  const auto add = [&](const GuestFiles& files) {
    for (const auto& [path, mode, contents] : files)
      items.push_back(item_of(CLEW_FILE, std::string(contents->text()), path, mode));
  };
  if (launch.guest->brings_program) add(program_files(launch.program, launch.sysroot));
  for (const Mount& mount : launch.mounts) add(mounted_files(mount));
  return items;
}

std::vector<Item> input_items(const Launch& launch, const Snapshot& snapshot) {
  std::vector<Item> items;
  if (const std::string& command = launch.guest->command; !command.empty()) {
    items.push_back(item_of(CLEW_PATH, "/bin/sh"));
    for (const char* word : {"sh", "-c", command.c_str(), "sh"})
      items.push_back(item_of(CLEW_ARGUMENT, word));
  } else if (launch.guest->brings_program || !snapshot.program.empty()) {
    const std::string path = path_in_guest(launch.program);
    items = {item_of(CLEW_PATH, path), item_of(CLEW_ARGUMENT, launch.name.empty() ? path : launch.name)};
  }
  for_each_input(launch, [&](InputId id, const Input& input) {
    switch (id.kind) {
    case InputId::Kind::StandardInput: items.push_back(item_of(CLEW_INPUT, input.bytes)); break;
    case InputId::Kind::Argument: items.push_back(item_of(CLEW_ARGUMENT, input.bytes)); break;
    case InputId::Kind::File:
      items.push_back(item_of(CLEW_FILE, input.bytes, launch.files[id.index].name));
      break;
    case InputId::Kind::Environment:
      items.push_back(item_of(CLEW_VARIABLE, input.bytes, launch.environment[id.index].name + '='));
      break;
    default: return;
    }
    if (input.bound) items.back().symbolic = id, items.back().room = *input.bound;
  });
  return items;
}

std::optional<size_t> marked_input(std::span<const std::string> given, std::span<const std::string> earlier,
                                   const std::string& name) {
  auto skipped = std::ranges::count(earlier, name);
  for (size_t i = 0; i < given.size(); ++i)
    if (given[i] == name && skipped-- == 0) return i;
  return std::nullopt;
}

std::string signal_text(int signal) {
  const char* name = sigabbrev_np(signal);
  return name ? fmt::format("SIG{}", name) : fmt::format("signal {}", signal);
}

} // namespace clew::vm
