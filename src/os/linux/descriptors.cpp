#include "os/linux/descriptors.h"

#include "base/text.h"
#include "os/linux/channels/network.h"
#include "os/linux/settings.h"
#include "os/linux/streams.h"

#include <algorithm>
#include <climits>
#include <fcntl.h>
#include <fmt/core.h>

namespace clew {
namespace {

const DescriptorTable& table_of(const State& state) {
  return *state.process().components.find<DescriptorTable>();
}

/// Going through a symbolic path byte by byte would never come to one that exists, so those go first.
void prefer_existing_path(const Call& call, uint64_t address) {
  constexpr size_t most_names = 32;
  Machine& machine = call.machine;
  const uint64_t readable = machine.memory().accessible(address, PATH_MAX, Read);
  std::string known(machine.memory().concrete_prefix(address, readable), '\0');
  machine.memory().read_bytes(address, {reinterpret_cast<uint8_t*>(known.data()), known.size()});
  if (known.size() == readable || known.find('\0') != std::string::npos) return;

  known.erase(known.rfind('/') + 1);
  const FileSystem files(call.system, call.state());
  const FileNode folder = files.find(table_of(call.state()).working_folder, known + '.', true);
  if (folder.kind != FileNode::Kind::Folder) return;
  std::vector<std::string> paths;
  for (const FileNode& node : files.list(folder))
    if (node.kind == FileNode::Kind::File && paths.size() < most_names)
      paths.push_back(known + node.path.substr(node.path.rfind('/') + 1));
  paths.insert(paths.end(), {known + '.', "/etc/passwd"});
  for (const std::string& path : paths) {
    Value matches = Value::truth(path.size() < readable);
    for (size_t i = 0; i <= path.size() && !matches.is(0); ++i)
      matches = matches & eq(machine.memory().read(address + i, 1), static_cast<uint8_t>(path[i]));
    if (machine.prefer(matches)) return;
  }
}

} // namespace

bool OpenFile::is_readable() const { return (flags & O_ACCMODE) != O_WRONLY && (flags & O_PATH) == 0; }
bool OpenFile::is_writable() const { return (flags & O_ACCMODE) != O_RDONLY && (flags & O_PATH) == 0; }

const OpenFile* open_file(const State& state, int descriptor) {
  const auto& entries = table_of(state).entries;
  if (static_cast<size_t>(descriptor) >= entries.size() || entries[descriptor].file < 0) return nullptr;
  return &state.components.find<OpenFiles>()->files[entries[descriptor].file];
}

int file_index(const State& state, int descriptor) { return table_of(state).entries[descriptor].file; }
OpenFile& edit_open_file(State& state, int descriptor) {
  return edit_file_at(state, file_index(state, descriptor));
}

int add_file(State& state, OpenFile file) {
  auto& files = state.components.edit<OpenFiles>().files;
  const size_t place = std::ranges::find(files, 0U, &OpenFile::descriptors) - files.begin();
  files.resize(std::max(files.size(), place + 1));
  files[place] = std::move(file);
  files[place].descriptors = 1;
  return static_cast<int>(place);
}

void release_file(State& state, int file) {
  if (--edit_file_at(state, file).descriptors != 0) return;
  if (file_at(state, file).endpoint) hang_up(state, file);
  edit_file_at(state, file) = {};
  for (OpenFile& poller : state.components.edit<OpenFiles>().files)
    std::erase_if(poller.interests, [&](const Interest& interest) { return interest.file == file; });
}

std::shared_ptr<const FileNode> kernel_node(FileNode::Kind kind, int number) {
  return std::make_shared<const FileNode>(FileNode{.kind = kind, .number = number});
}

int attach_descriptor(State& state, int file, int lowest, bool close_on_exec) {
  int descriptor = lowest;
  while (open_file(state, descriptor)) ++descriptor;
  if (descriptor >= descriptor_limit(state)) return -EMFILE;
  auto& entries = state.process().components.edit<DescriptorTable>().entries;
  entries.resize(std::max<size_t>(entries.size(), descriptor + 1));
  entries[descriptor] = {file, close_on_exec};
  ++edit_file_at(state, file).descriptors;
  return descriptor;
}

int add_descriptor(State& state, OpenFile file) {
  const bool close_on_exec = (file.flags & O_CLOEXEC) != 0;
  const int index = add_file(state, std::move(file)),
            descriptor = attach_descriptor(state, index, 0, close_on_exec);
  release_file(state, index);
  return descriptor;
}

void close_descriptor(State& state, int descriptor) {
  release_file(
      state, std::exchange(state.process().components.edit<DescriptorTable>().entries[descriptor], {}).file);
}

void close_descriptors(State& state, bool only_on_exec) {
  for (int descriptor = 0; descriptor < std::ssize(table_of(state).entries); ++descriptor)
    if (open_file(state, descriptor) && (!only_on_exec || table_of(state).entries[descriptor].close_on_exec))
      close_descriptor(state, descriptor);
}

void share_descriptors(State& state) {
  for (const DescriptorTable::Entry& entry : table_of(state).entries)
    if (entry.file >= 0) ++edit_file_at(state, entry.file).descriptors;
}

void check_stdio_shortcuts(Machine& machine) {
  for (const DescriptorTable::Entry& entry : table_of(machine.state()).entries) {
    const OpenFile* file = entry.file < 0 ? nullptr : &file_at(machine.state(), entry.file);
    if (file && (file->early_writer != 0 || (file->cursor && file->cursor->borrower != 0)))
      report_shortcut(machine,
                      "stdio would still hold text as another process or program comes to use its file");
  }
}

FileNode node_of(const Call& call, int descriptor) {
  const OpenFile* file = open_file(call.state(), descriptor);
  return file ? *file->node : FileNode{.error = EBADF};
}

FileNode find_file(const Call& call, unsigned argument, bool follow, bool creating) {
  const int folder = call.integer(argument);
  if (folder == AT_FDCWD && !creating) prefer_existing_path(call, call.number(argument + 1));
  return find_path(call, folder, call.path(argument + 1), follow, creating);
}

FileNode find_path(const Call& call, int folder, const std::string& path, bool follow, bool creating) {
  std::string start = table_of(call.state()).working_folder;
  if (folder != AT_FDCWD && !path.starts_with('/')) {
    const OpenFile* opened = open_file(call.state(), folder);
    if (!opened || opened->node->kind != FileNode::Kind::Folder) return {.error = opened ? ENOTDIR : EBADF};
    start = opened->node->path;
  }
  FileNode node = FileSystem(call.system, call.state()).find(start, path, follow);
  if (node.kind == FileNode::Kind::Descriptor && !open_file(call.state(), node.number))
    return {.error = ENOENT};
  report_made_up(call, node.path);
  if (node.kind == FileNode::Kind::File && node.host.empty() && node.inode == FileNode::no_inode)
    call.machine.report({Caveat::Kind::Assumption, node.path + " is made up", ""});
  // The loader searches for the libraries that a program needs, and says so itself if one is missing.
  const bool is_linking = !call.process().has_robust_list && call.is_from_loader();
  if (node.is_denied && !(creating && !node.path.empty()) && !is_linking) report_hidden(call, path);
  return node;
}

void report_hidden(const Call& call, const std::string& path) {
  call.machine.report(
      {Caveat::Kind::Gap,
       fmt::format("the program looked for {}, which the sandbox does not show", escaped(path)),
       fmt::format("make it symbolic with --file {0}:64, or give it with --mount {0}", shell_word(path))});
}

void check_listing(Machine& machine, const FileNode& folder) {
  if (folder.host.empty() && folder.inode == FileNode::no_inode)
    machine.report({Caveat::Kind::Gap, "the program lists a folder of which the sandbox shows only a part",
                    "give it with --mount"});
}

std::optional<StreamCursor> stream_cursor(const State& state, int descriptor) {
  const OpenFile* file = open_file(state, descriptor);
  if (!file || !file->is_readable() || !file->cursor) return std::nullopt;
  // An earlier plain read may have swallowed the peer's next turn, which only a real read reports.
  const bool may_miss_turn = file->endpoint && file->cursor->borrower == 0 && has_replied(state);
  return may_miss_turn ? std::nullopt : file->cursor;
}

void set_stream_cursor(State& state, int descriptor, const StreamCursor& cursor) {
  edit_open_file(state, descriptor).cursor = cursor;
}

void replace_contents(State& state, int descriptor, std::string contents) {
  if (!open_file(state, descriptor)) return;
  OpenFile& file = edit_open_file(state, descriptor);
  const FileNode node{.kind = FileNode::Kind::File, .blob = Blob::of_bytes(std::move(contents))};
  file = {std::make_shared<const FileNode>(node), file.flags, file.descriptors};
}

void pipe_outputs(State& state) {
  for (const int descriptor : {1, 2})
    if (terminal_stream(state, descriptor))
      edit_open_file(state, descriptor).node =
          std::make_shared<const FileNode>(FileNode{.kind = FileNode::Kind::Terminal,
                                                    .path = "pipe:[" + std::to_string(descriptor) + "]",
                                                    .number = descriptor});
}

bool looks_like_pipe(const FileNode& node) {
  return node.kind == FileNode::Kind::Pipe || node.path.starts_with("pipe:");
}

void set_early_writer(State& state, int descriptor, uint64_t file) {
  if (open_file(state, descriptor)->early_writer != file)
    edit_open_file(state, descriptor).early_writer = file;
}

std::optional<int> terminal_stream(const State& state, int descriptor) {
  const OpenFile* file = open_file(state, descriptor);
  if (!file || file->node->kind != FileNode::Kind::Terminal) return std::nullopt;
  return file->node->number;
}

} // namespace clew
