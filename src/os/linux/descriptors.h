#pragma once

#include "os/linux/call.h"
#include "os/linux/file_system.h"

namespace clew {

/// What duplicates of a descriptor share.
struct OpenFile {
  std::shared_ptr<const FileNode> node;
  int flags = 0;
  uint32_t descriptors = 0; ///< how many refer to it
  uint64_t offset = 0;
  std::optional<StreamCursor> cursor; ///< in place of the offset, in a symbolic file
  std::shared_ptr<const std::vector<FileNode>> listing;
  uint64_t early_writer = 0; ///< see `set_early_writer`

  bool is_readable() const;
  bool is_writable() const;
  auto fields() { return std::tie(node, flags, descriptors, offset, cursor, listing, early_writer); }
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

/// These return the lowest free descriptor from `lowest` on, or -EMFILE.
int add_descriptor(State& state, OpenFile file);
int duplicate_descriptor(State& state, int descriptor, int lowest, bool close_on_exec);
void close_descriptor(State& state, int descriptor);

/// Missing, with EBADF, if the descriptor is not open.
FileNode node_of(const Call& call, int descriptor);

/// The file that a folder's descriptor in `argument` and the path after it name. Reports it if the
/// sandbox hides it, unless the call is `creating` it.
FileNode find_file(const Call& call, unsigned argument, bool follow, bool creating = false);

} // namespace clew
