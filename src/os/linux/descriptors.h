#pragma once

#include "os/linux/call.h"
#include "os/linux/channels/endpoint.h"
#include "os/linux/file_system.h"
#include "os/linux/timer.h"

namespace clew {

/// A file that an epoll instance watches.
struct Interest {
  int descriptor = 0, file = 0;
  uint32_t events = 0;
  Value data{0, 64};
  std::optional<uint32_t> seen; ///< the file's `changes` when it was last reported
  auto fields() { return std::tie(descriptor, file, events, data, seen); }
};

/// What duplicates of a descriptor share.
struct OpenFile {
  std::shared_ptr<const FileNode> node;
  int flags = 0;
  uint32_t descriptors = 0;           ///< how many refer to it, with a listener's backlog as one
  uint64_t offset = 0;                ///< or a counter's value
  std::optional<StreamCursor> cursor; ///< in place of the offset, in a symbolic file
  std::shared_ptr<const std::vector<FileNode>> listing;
  uint64_t early_writer = 0; ///< see `set_early_writer`
  Shared<Endpoint> endpoint;
  Timer timer;
  std::vector<Interest> interests;
  uint32_t changes = 0; ///< how often it may have become ready

  bool is_readable() const;
  bool is_writable() const;
  auto fields() {
    return std::tie(node, flags, descriptors, offset, cursor, listing, early_writer, endpoint, timer,
                    interests, changes);
  }
};

/// The state's component.
struct OpenFiles {
  std::vector<OpenFile> files;
  auto fields() { return std::tie(files); }
};

/// The process's component.
struct DescriptorTable {
  static constexpr int limit = 1024;
  struct Entry {
    int file = -1;
    bool close_on_exec = false;
    auto fields() { return std::tie(file, close_on_exec); }
  };
  std::vector<Entry> entries;
  std::string working_folder;
  auto fields() { return std::tie(entries, working_folder); }
};

/// Null if the descriptor is not open. A fork or any change ends the life of these references.
const OpenFile* open_file(const State& state, int descriptor);
OpenFile& edit_open_file(State& state, int descriptor);

/// The same by their place in `OpenFiles`.
int file_index(const State& state, int descriptor);
inline int file_count(const State& state) {
  return static_cast<int>(state.components.find<OpenFiles>()->files.size());
}
inline const OpenFile& file_at(const State& state, int file) {
  return state.components.find<OpenFiles>()->files[file];
}
inline OpenFile& edit_file_at(State& state, int file) {
  return state.components.edit<OpenFiles>().files[file];
}
/// The caller holds the one reference, until it releases it.
int add_file(State& state, OpenFile file);
void release_file(State& state, int file);
/// For a file that has no path.
std::shared_ptr<const FileNode> kernel_node(FileNode::Kind kind, int number = 0);

/// These return the lowest free descriptor from `lowest` on, or -EMFILE.
int add_descriptor(State& state, OpenFile file);
int attach_descriptor(State& state, int file, int lowest, bool close_on_exec);
void close_descriptor(State& state, int descriptor);
void close_descriptors(State& state, bool only_on_exec);
/// A new process has got a copy of the running one's table.
void share_descriptors(State& state);
/// Reports it if a summary has read or written out of turn, on a descriptor that changes hands.
void check_stdio_shortcuts(Machine& machine);

/// Missing, with EBADF, if the descriptor is not open.
FileNode node_of(const Call& call, int descriptor);

/// The file that a folder's descriptor in `argument` and the path after it name. Reports it if the
/// sandbox hides it, unless the call is `creating` it.
FileNode find_file(const Call& call, unsigned argument, bool follow, bool creating = false);
FileNode find_path(const Call& call, int folder, const std::string& path, bool follow, bool creating = false);
void report_hidden(const Call& call, const std::string& path);
/// The guest looks at all that is in `folder`. Reports it if the sandbox hides some of that.
void check_listing(Machine& machine, const FileNode& folder);
/// For a change to what `belongs_to_root`.
inline Result refuse_user(const Call& call, int error = EACCES) {
  return call.unsupported("the rights of root", error);
}

} // namespace clew
