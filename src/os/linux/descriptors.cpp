#include "os/linux/descriptors.h"

#include "base/text.h"
#include "os/linux/streams.h"

#include <algorithm>
#include <fcntl.h>
#include <fmt/core.h>

namespace clew {
namespace {

const DescriptorTable& table_of(const State& state) {
  return *state.process().components.find<DescriptorTable>();
}

int attach(State& state, int file, int lowest, bool close_on_exec) {
  int descriptor = lowest;
  while (open_file(state, descriptor)) ++descriptor;
  if (descriptor >= DescriptorTable::limit) return -EMFILE;
  auto& entries = state.process().components.edit<DescriptorTable>().entries;
  entries.resize(std::max<size_t>(entries.size(), descriptor + 1));
  entries[descriptor] = {file, close_on_exec};
  ++edit_open_file(state, descriptor).descriptors;
  return descriptor;
}

} // namespace

bool OpenFile::is_readable() const { return (flags & O_ACCMODE) != O_WRONLY && (flags & O_PATH) == 0; }
bool OpenFile::is_writable() const { return (flags & O_ACCMODE) != O_RDONLY && (flags & O_PATH) == 0; }

const OpenFile* open_file(const State& state, int descriptor) {
  const auto& entries = table_of(state).entries;
  if (static_cast<size_t>(descriptor) >= entries.size() || entries[descriptor].file < 0) return nullptr;
  return &state.components.find<OpenFiles>()->files[entries[descriptor].file];
}

OpenFile& edit_open_file(State& state, int descriptor) {
  return state.components.edit<OpenFiles>().files[table_of(state).entries[descriptor].file];
}

int add_descriptor(State& state, OpenFile file) {
  auto& files = state.components.edit<OpenFiles>().files;
  const size_t place = std::ranges::find(files, 0U, &OpenFile::descriptors) - files.begin();
  const bool close_on_exec = (file.flags & O_CLOEXEC) != 0;
  files.resize(std::max(files.size(), place + 1));
  files[place] = std::move(file);
  return attach(state, static_cast<int>(place), 0, close_on_exec);
}

int duplicate_descriptor(State& state, int descriptor, int lowest, bool close_on_exec) {
  return attach(state, table_of(state).entries[descriptor].file, lowest, close_on_exec);
}

void close_descriptor(State& state, int descriptor) {
  if (OpenFile& file = edit_open_file(state, descriptor); --file.descriptors == 0) file = {};
  state.process().components.edit<DescriptorTable>().entries[descriptor] = {};
}

FileNode node_of(const Call& call, int descriptor) {
  const OpenFile* file = open_file(call.state(), descriptor);
  return file ? *file->node : FileNode{.error = EBADF};
}

FileNode find_file(const Call& call, unsigned argument, bool follow, bool creating) {
  const int folder = call.integer(argument);
  const std::string path = call.path(argument + 1);
  std::string start = table_of(call.state()).working_folder;
  if (folder != AT_FDCWD && !path.starts_with('/')) {
    const OpenFile* opened = open_file(call.state(), folder);
    if (!opened || opened->node->kind != FileNode::Kind::Folder) return {.error = opened ? ENOTDIR : EBADF};
    start = opened->node->path;
  }
  FileNode node = FileSystem(call.system, call.state()).find(start, path, follow);
  if (node.is_denied && !(creating && !node.path.empty()) && !call.is_from_loader())
    call.machine.report(
        {Caveat::Kind::Gap,
         fmt::format("the program looked for {}, which the sandbox does not show", escaped(path)),
         fmt::format("make it symbolic with --file {0}:64, or give it with --mount {0}", shell_word(path))});
  return node;
}

std::optional<StreamCursor> stream_cursor(const State& state, int descriptor) {
  const OpenFile* file = open_file(state, descriptor);
  return file && file->is_readable() ? file->cursor : std::nullopt;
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
