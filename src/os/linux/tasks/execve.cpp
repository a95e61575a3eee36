// Running another program. It is one that the sandbox shows, and it runs as a guest too.
#include "base/error.h"
#include "base/text.h"
#include "os/linux/descriptors.h"
#include "os/linux/settings.h"
#include "os/linux/shared_memory.h"
#include "os/linux/start.h"
#include "os/linux/tasks/signals.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace clew {
namespace {

/// All that the strings may take together, as on Linux.
constexpr size_t most_bytes = MemoryLayout::stack_size / 4;

/// Each ends at its first certain NUL. Nothing if they take more than `room`, which is reduced.
std::optional<std::vector<GuestBytes>> load_strings(const Call& call, uint64_t list, size_t& room) {
  std::vector<GuestBytes> strings;
  for (uint64_t address; list != 0 && (address = call.load(list, call.word())) != 0; list += call.word()) {
    GuestBytes& text = strings.emplace_back();
    for (Value byte;
         text.size() < room &&
         !(byte = call.machine.simplify(call.machine.load(call.machine.word(address++), 1))).is(0);)
      text.append(byte);
    if (text.size() + 1 + call.word() > room) return std::nullopt;
    room -= text.size() + 1 + call.word();
  }
  return strings;
}

/// Null if the node is not a file that may be run.
std::shared_ptr<const Blob> contents_of(const Call& call, const FileNode& node) {
  if (node.kind != FileNode::Kind::File) return nullptr;
  if (const Inode* inode = FileSystem(call.system, call.state()).inode(node))
    return (inode->permissions & 0100) != 0 ? Blob::of_bytes(inode->data->numbers()) : nullptr;
  if (node.path == call.system.sandbox.program_path()) return call.system.program->file();
  return !node.host.empty() && access(node.host.c_str(), X_OK) == 0 ? call.system.sandbox.contents(node.host)
                                                                    : nullptr;
}

/// The interpreter that a script names, and perhaps one argument for it.
std::vector<std::string> script_command(std::string_view text) {
  constexpr std::string_view blanks = " \t";
  std::string_view line = text.substr(2, std::min<size_t>(text.find('\n'), 256) - 2);
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  std::vector<std::string> words;
  while (!line.empty()) {
    line.remove_prefix(line.find_first_not_of(blanks));
    line.remove_prefix(
        words.emplace_back(line.substr(0, words.empty() ? line.find_first_of(blanks) : line.size())).size());
  }
  return words;
}

/// Keeps of the process only what outlives its program.
void clear_process(Machine& machine, bool is_foreign) {
  State& state = machine.state();
  publish_shared_memory(state);
  release_parent(state);
  close_descriptors(state, true);
  check_stdio_shortcuts(machine);
  const Process& old = state.process();
  Process fresh{{}, {{Registers(machine.arch())}}, {}, is_foreign};
  fresh.components.edit<DescriptorTable>() = *old.components.find<DescriptorTable>();
  edit_info(fresh) = info_of(old);
  const Settings& settings = settings_of(state);
  edit_settings(fresh) = {settings.limits, settings.niceness, settings.personality};
  Signals& signals = fresh.components.edit<Signals>() = *old.components.find<Signals>();
  std::erase_if(signals.actions, [](const auto& entry) { return !entry.second.is_ignore(); });
  std::erase_if(signals.timers, [](const auto& entry) { return entry.first >= 0; });
  const ThreadSignals& own = *state.thread().components.find<ThreadSignals>();
  fresh.threads[0].components.edit<ThreadSignals>() = {.blocked = own.blocked, .pending = own.pending};
  edit_info(fresh.threads[0]).id = info_of(old).id;
  state.process() = std::move(fresh);
  state.current_thread = 0;
  reschedule(state);
}

Result execute_image(Call& call, const Image& image, const std::string& path,
                     const ProgramStart& invocation) {
  const System& system = call.system;
  const ImageLayout &layout = image.layout(), &first = system.program->layout();
  if (layout.machine != first.machine || layout.word_bits != first.word_bits ||
      layout.big_endian != first.big_endian)
    return call.give_up(fmt::format("a program of another architecture, as {} is", escaped(path)));
  const bool is_same = &image == system.program.get();
  if (is_same && !layout.interpreter.empty() && !system.interpreter.image)
    return call.give_up("starting the program again without its libraries");
  try {
    const Executable executable = is_same ? Executable{system.program_module, system.interpreter}
                                          : place_executable(system, call.state(), image, true);
    clear_process(call.machine, !is_same);
    load_executable(call.machine, system, executable, path, invocation);
  } catch (const UserError& error) {
    call.machine.end({Ending::Kind::Unsupported, {}, error.what()});
  }
  if (!is_same)
    call.machine.report(
        {Caveat::Kind::Assumption,
         fmt::format("no place to find or avoid lies in a process that runs {}", escaped(path)), ""});
  return std::nullopt;
}

Result execute_file(Call& call, FileNode node, ProgramStart invocation, unsigned scripts) {
  constexpr unsigned most_scripts = 4;
  if (node.kind == FileNode::Kind::Descriptor) node = node_of(call, node.number);
  if (node.kind == FileNode::Kind::Missing) return -node.error;
  publish_shared_memory(call.state());
  if (const Inode* inode = FileSystem(call.system, call.state()).inode(node);
      inode && (inode->input || !inode->data->is_concrete()))
    return call.give_up("running a file with symbolic bytes");
  const std::shared_ptr<const Blob> file = contents_of(call, node);
  if (!file) return -EACCES;
  if (!file->text().starts_with("#!")) {
    const Image* image = file == call.system.program->file() ? call.system.program.get()
                                                             : call.system.image_of(file, node.path);
    return image ? execute_image(call, *image, node.path, invocation) : -ENOEXEC;
  }
  std::vector<std::string> words = script_command(file->text());
  if (words.empty() || scripts == most_scripts) return words.empty() ? -ENOEXEC : -ELOOP;
  words.push_back(invocation.name);
  std::vector<GuestBytes>& arguments = invocation.arguments;
  arguments.erase(arguments.begin());
  for (size_t i = 0; i < words.size(); ++i) arguments.emplace(arguments.begin() + i, words[i]);
  return execute_file(call, find_path(call, AT_FDCWD, words[0], true), std::move(invocation), scripts + 1);
}

Result execute(Call& call) {
  size_t room = most_bytes;
  auto arguments = load_strings(call, call.number(2), room);
  auto environment = load_strings(call, call.number(3), room);
  if (!arguments || !environment) return -E2BIG;
  if (arguments->empty()) arguments->emplace_back();
  const int folder = call.integer(0), flags = call.name == "execveat" ? call.integer(4) : 0;
  const std::string path = call.path(1);
  const bool is_descriptor = path.empty() && (flags & AT_EMPTY_PATH) != 0;
  return execute_file(call, is_descriptor ? node_of(call, folder) : find_path(call, folder, path, true),
                      {is_descriptor ? fmt::format("/dev/fd/{}", folder) : path, std::move(*arguments),
                       std::move(*environment)},
                      0);
}

} // namespace

std::vector<SystemCall> execve_calls() { return {{"execve", execute, true}, {"execveat", execute}}; }

} // namespace clew
