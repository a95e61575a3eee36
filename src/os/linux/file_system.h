// The files that a guest sees: what it has written, over what the sandbox shows, over what is made up.
#pragma once

#include "os/guest_bytes.h"
#include "os/input/inputs.h"
#include "os/linux/system.h"

namespace clew {

struct FileNode {
  enum class Kind : uint8_t {
    Missing,
    File,
    Folder,
    Link,
    Null,
    Zero,
    Random,
    Terminal,   ///< `number` is the output stream
    HostStream, ///< `number` is the host's descriptor
    Descriptor, ///< another name for the guest's descriptor `number`
    Pipe,
    Socket,
    Counter, ///< of `eventfd` or `timerfd_create`
    Poller,
    Special, ///< a host's device, pipe or socket, which cannot be opened
  };
  static constexpr uint32_t no_inode = ~0U;

  Kind kind = Kind::Missing;
  std::string path;
  std::string host;                 ///< if it is the host's
  std::shared_ptr<const Blob> blob; ///< a made-up or opened host file's contents, or a link's target
  uint32_t inode = no_inode;        ///< if it is in the overlay
  int number = 0;
  /// Why it is missing. ENOENT with a `path` means that only the last component is.
  int error = 0;
  bool is_denied = false; ///< whether a real machine might have it
  auto fields() { return std::tie(kind, path, host, blob, inode, number, error, is_denied); }
};

/// A file, folder or link in the overlay.
struct Inode {
  FileNode::Kind kind = FileNode::Kind::File;
  uint32_t permissions = 0644;
  Shared<GuestBytes> data = Shared<GuestBytes>::make();
  std::optional<InputId> input; ///< if set, the file is that symbolic stream
  std::string origin;           ///< the host's file that it replaces, and whose identity it keeps
  uint32_t links = 0;
  auto fields() { return std::tie(kind, permissions, data, input, origin, links); }
};

/// The component that holds all that the guest has written.
struct FileOverlay {
  static constexpr size_t capacity = size_t{1} << 30;

  std::vector<Inode> inodes;
  std::map<std::string, uint32_t> names; ///< `no_inode` for what was deleted
  size_t size = 0;                       ///< of all data
  auto fields() { return std::tie(inodes, names, size); }
};

class FileSystem {
public:
  FileSystem(const System& system, State& state) : system_(system), state_(state) {}

  /// Follows `path` from the absolute `folder`; with `follow`, also a link at its end.
  FileNode find(const std::string& folder, std::string_view path, bool follow) const;
  /// Without "." and "..".
  std::vector<FileNode> list(const FileNode& folder) const;

  const Inode* inode(const FileNode& node) const;
  Inode& edit_inode(const FileNode& node) { return overlay().inodes[node.inode]; }
  /// Of a file that is not symbolic.
  uint64_t size_of(const FileNode& node) const;
  uint32_t permissions_of(const FileNode& node) const;
  /// Whether it is the system's, which the guest's user cannot change.
  bool belongs_to_root(const FileNode& node) const;
  /// Puts a new inode at `path`, or nowhere if that is empty.
  FileNode create(const std::string& path, Inode inode);
  void set_name(const std::string& path, uint32_t inode);
  /// Moves a file or link into the overlay, so that it can change. False if it cannot be read.
  bool copy_up(FileNode& node, bool with_contents);
  /// Gives the inode's data a new size, unless the overlay is full.
  bool resize(const FileNode& node, uint64_t size);

private:
  FileOverlay& overlay();
  FileNode look_up(const std::string& path) const;

  const System& system_;
  State& state_;
};

/// The entry of /dev, /etc, /proc or /sys at `path`.
FileNode made_up_file(const State& state, const std::string& path);
std::vector<std::string> made_up_names(const std::string& folder);

} // namespace clew
