// Opening, making, renaming and removing files. Every change goes to the overlay.
#include "cpu/steward.h"
#include "os/linux/descriptors.h"
#include "os/linux/settings.h"
#include "os/linux/shared_memory.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;

FileSystem files_of(const Call& call) { return {call.system, call.state()}; }
bool can_be_made(const FileNode& node) { return node.error == ENOENT && !node.path.empty(); }

bool is_in_folder_of_root(const Call& call, const FileNode& node) {
  const FileSystem files = files_of(call);
  return files.belongs_to_root(files.find("/", parent_of(node.path), false));
}

/// Calls `change` with a copy of the node of each open file at or below `path`, which it then gets.
template <class Change>
void change_open_nodes(State& state, const std::string& path, Change change) {
  for (int file = 0; file < file_count(state) && !path.empty(); ++file) {
    const std::shared_ptr<const FileNode> old = file_at(state, file).node;
    if (!old || !is_within(old->path, path)) continue;
    FileNode node = *old;
    change(node);
    edit_file_at(state, file).node = std::make_shared<const FileNode>(std::move(node));
  }
}

/// As `FileSystem::copy_up`, and whoever has the file open then sees the copy.
bool copy_up(const Call& call, FileNode& node, bool with_contents = true) {
  if (node.inode != FileNode::no_inode) return true;
  const std::string path = node.path;
  if (!files_of(call).copy_up(node, with_contents)) return false;
  change_open_nodes(call.state(), path, [&](FileNode& opened) {
    if (opened.inode == FileNode::no_inode) opened = node;
  });
  return true;
}

bool writes(int flags) { return (flags & O_PATH) == 0 && (flags & (O_ACCMODE | O_TRUNC)) != 0; }

Result open_node(Call& call, FileNode node, int flags) {
  FileSystem files = files_of(call);
  OpenFile opened{.flags = flags};
  if (node.kind == Kind::Descriptor) {
    const OpenFile* file = open_file(call.state(), node.number);
    if (file && file->node->kind == Kind::Pipe)
      return attach_descriptor(call.state(), file_index(call.state(), node.number), 0,
                               (flags & O_CLOEXEC) != 0);
    return file ? open_node(call, *file->node, flags) : -ENOENT;
  }
  if ((flags & O_DIRECTORY) != 0 && node.kind != Kind::Folder) return -ENOTDIR;
  if (node.kind == Kind::Folder && (writes(flags) || (flags & O_CREAT) != 0)) return -EISDIR;
  if (node.kind == Kind::Link && (flags & O_PATH) == 0) return -ELOOP;
  if (node.kind == Kind::Socket || node.kind == Kind::Counter || node.kind == Kind::Poller) return -ENXIO;
  if (node.kind == Kind::Special) {
    if (!node.host.empty()) return call.unsupported("the host's devices and pipes", EACCES);
    call.machine.report({Caveat::Kind::Assumption, "the program has no controlling terminal", ""});
    return -ENXIO;
  }
  if (writes(flags) && files.belongs_to_root(node)) return refuse_user(call);
  if (node.kind == Kind::File) {
    const Inode* inode = files.inode(node);
    if (writes(flags) && (flags & O_TRUNC) != 0) {
      if (inode && inode->input) node = files.create(node.path, {});
      copy_up(call, node, false);
      check_unmapped(call, node, 0, FileOverlay::capacity);
      files.resize(node, 0);
    } else if (inode && inode->input) {
      opened.cursor = StreamCursor{*inode->input};
    } else if (opened.is_writable()) {
      if (!copy_up(call, node)) return call.unsupported("a copy of that file to write to", EACCES);
    } else if (!inode && !node.blob) {
      node.blob = call.system.sandbox.contents(node.host);
      if (!node.blob) return -EACCES;
    }
  }
  opened.node = std::make_shared<const FileNode>(std::move(node));
  return add_descriptor(call.state(), std::move(opened));
}

bool may_open(const FileSystem& files, const FileNode& node, int flags) {
  const uint32_t needed =
      (OpenFile{.flags = flags}.is_readable() ? S_IRUSR : 0) | (writes(flags) ? S_IWUSR : 0);
  return needed == 0 || (!files.inode(node) && !writes(flags)) || (needed & ~files.permissions_of(node)) == 0;
}

/// A real machine may have a file where the sandbox shows none, and the program would not replace that one.
void check_creation(const Call& call, const FileNode& place, bool would_read_it) {
  if (!place.is_denied) return;
  if (would_read_it) return report_hidden(call, place.path);
  call.machine.report({Caveat::Kind::Assumption, "what the program creates is not there at the start", ""});
}

void check_folder_mode(const Call& call, uint32_t mode) {
  if ((mode & S_IRWXU) != S_IRWXU) ignore(call, "closing a folder to its owner");
}

Result open_with(Call& call, int flags, unsigned mode_argument) {
  const bool creates = (flags & O_CREAT) != 0, is_unnamed = (flags & O_TMPFILE) == O_TMPFILE;
  const uint32_t mode =
      creates || is_unnamed ? call.integer(mode_argument) & 07777 & ~call.process().umask : 0;
  const bool is_exclusive = creates && (flags & O_EXCL) != 0;
  FileNode node = find_file(call, 0, (flags & O_NOFOLLOW) == 0 && !is_exclusive, creates);
  if (Steward* steward = call.machine.setup().steward;
      steward && node.kind == Kind::Missing && (flags & (O_CREAT | O_WRONLY | O_DIRECTORY)) == 0 &&
      call.integer(0) == AT_FDCWD && steward->provide_file(call.path(1)))
    node = find_file(call, 0, true);
  FileSystem files = files_of(call);
  if (creates && can_be_made(node)) {
    if (call.path(1).ends_with('/')) return -EISDIR;
    if (is_in_folder_of_root(call, node)) return refuse_user(call);
    if (is_exclusive || (flags & O_TRUNC) == 0)
      check_creation(call, node, !is_exclusive && (flags & O_ACCMODE) != O_WRONLY);
    return open_node(call, files.create(node.path, {.permissions = mode}), flags);
  }
  if (node.kind == Kind::Missing) return -node.error;
  if (is_exclusive) return -EEXIST;
  if (!is_unnamed) return may_open(files, node, flags) ? open_node(call, std::move(node), flags) : -EACCES;
  if (node.kind != Kind::Folder || (flags & O_ACCMODE) == O_RDONLY)
    return (flags & O_ACCMODE) == O_RDONLY ? -EINVAL : -ENOTDIR;
  return open_node(call, files.create("", {.permissions = mode}), flags & ~O_TMPFILE);
}

Result make_node(const Call& call, const FileNode& place, Inode inode) {
  if (!can_be_made(place)) return place.kind == Kind::Missing ? -place.error : -EEXIST;
  if (is_in_folder_of_root(call, place)) return refuse_user(call);
  check_creation(call, place, false);
  files_of(call).create(place.path, std::move(inode));
  return 0;
}

Result make_folder(Call& call) {
  const uint32_t mode = call.integer(2) & 07777 & ~call.process().umask;
  check_folder_mode(call, mode);
  return make_node(call, find_file(call, 0, false, true), {.kind = Kind::Folder, .permissions = mode});
}

/// The file that one argument names, from the working folder.
FileNode find_plain(const Call& call, unsigned argument, bool creating) {
  return find_path(call, AT_FDCWD, call.path(argument), false, creating);
}

Result make_link(Call& call) {
  Inode link{.kind = Kind::Link, .permissions = 0777, .data = Shared<GuestBytes>::make(call.path(0))};
  if (link.data->size() == 0) return -ENOENT;
  return make_node(call, call.name == "symlink" ? find_plain(call, 1, true) : find_file(call, 1, false, true),
                   std::move(link));
}

Result remove_node(const Call& call, const FileNode& node, bool is_folder) {
  if (node.kind == Kind::Missing) return -node.error;
  if (is_folder != (node.kind == Kind::Folder)) return is_folder ? -ENOTDIR : -EISDIR;
  if (is_in_folder_of_root(call, node)) return refuse_user(call);
  if (is_folder && !files_of(call).list(node).empty()) return -ENOTEMPTY;
  if (is_folder) check_listing(call.machine, node);
  files_of(call).set_name(node.path, FileNode::no_inode);
  return 0;
}

void move_node(FileSystem& files, const FileNode& node, const std::string& path) {
  if (node.kind == Kind::Folder)
    for (const FileNode& child : files.list(node))
      move_node(files, child, path + child.path.substr(node.path.size()));
  files.set_name(path, node.inode);
  files.set_name(node.path, FileNode::no_inode);
}

/// What is open, and each working folder, goes along with a renamed file or folder.
void follow_move(State& state, const std::string& from, const std::string& to) {
  change_open_nodes(state, from, [&](FileNode& node) { node.path.replace(0, from.size(), to); });
  for (Process& process : state.processes)
    if (is_within(process.components.find<DescriptorTable>()->working_folder, from))
      process.components.edit<DescriptorTable>().working_folder.replace(0, from.size(), to);
}

/// rename and link, in all their forms.
Result add_name(Call& call) {
  const bool is_old_form = call.name == "rename" || call.name == "link",
             moves = call.name.starts_with("rename");
  const int flags = call.name == "renameat2" ? call.integer(4) : 0;
  const bool follows = call.name == "linkat" && (call.integer(4) & AT_SYMLINK_FOLLOW) != 0;
  FileNode from = is_old_form ? find_plain(call, 0, false) : find_file(call, 0, follows);
  const FileNode to = is_old_form ? find_plain(call, 1, true) : find_file(call, 2, false, true);
  FileSystem files = files_of(call);
  constexpr int no_replace = 1;
  if ((flags & ~no_replace) != 0) return call.unsupported("exchanging two files", EINVAL);
  if (from.kind == Kind::Missing) return -from.error;
  if (to.kind == Kind::Missing && !can_be_made(to)) return -to.error;
  if (to.kind != Kind::Missing && (!moves || flags == no_replace)) return -EEXIST;
  if (to.path == from.path || (to.inode == from.inode && to.inode != FileNode::no_inode)) return 0;
  if (from.kind == Kind::Folder && (!moves || is_within(to.path, from.path))) return moves ? -EINVAL : -EPERM;
  if (is_in_folder_of_root(call, to) || is_in_folder_of_root(call, from)) return refuse_user(call);
  if (!copy_up(call, from)) return call.unsupported("a new name for a device or a given folder", EXDEV);
  if (to.kind != Kind::Missing)
    if (Result removed = remove_node(call, to, from.kind == Kind::Folder); !removed.value->is(0))
      return removed;
  if (!moves) return files.set_name(to.path, from.inode), 0;
  move_node(files, from, to.path);
  follow_move(call.state(), from.path, to.path);
  return 0;
}

Result truncate_open_file(Call& call) {
  const uint64_t size = call.is_wide() ? call.wide_number(1) : call.signed_number(1);
  const int descriptor = call.integer(0);
  if (to_signed(size, 64) < 0) return -EINVAL;
  const OpenFile* file = open_file(call.state(), descriptor);
  if (!file) return -EBADF;
  if (!file->is_writable() || file->node->kind != Kind::File) return -EINVAL;
  if (file->cursor) return call.give_up("cutting a symbolic file");
  const uint64_t before = files_of(call).inode(*file->node)->data->size();
  if (size != before)
    check_unmapped(call, *file->node, std::min(size, before),
                   std::max(size, before) - std::min(size, before));
  return files_of(call).resize(*file->node, size) ? 0 : call.unsupported("more than 1 GiB for files", ENOSPC);
}

Result change_folder(const Call& call, const FileNode& node) {
  if (node.kind != Kind::Folder) return node.kind == Kind::Missing ? -node.error : -ENOTDIR;
  call.state().process().components.edit<DescriptorTable>().working_folder = node.path;
  return 0;
}

Result working_folder(Call& call) {
  const uint64_t address = call.number(0), size = call.number(1);
  const std::string path = call.state().process().components.find<DescriptorTable>()->working_folder;
  if (path.size() >= size) return -ERANGE;
  Record().text(path.size() + 1, path).store(call, address);
  return path.size() + 1;
}

Result change_mode(const Call& call, FileNode node, uint32_t mode) {
  if (node.kind == Kind::Missing) return -node.error;
  FileSystem files = files_of(call);
  if (files.belongs_to_root(node)) return refuse_user(call, EPERM);
  if (!copy_up(call, node)) return ignore(call, "changing the mode of a device or a given folder");
  if (node.kind == Kind::Folder) check_folder_mode(call, mode);
  files.edit_inode(node).permissions = mode & 07777;
  return 0;
}

Result change_mode_by_path(Call& call) {
  const uint32_t mode = call.integer(2);
  return change_mode(call, find_file(call, 0, true), mode);
}

/// The user can give a file to nobody else.
Result change_owner(Call& call) {
  const bool has_path = call.name == "fchownat";
  const int user = call.integer(has_path ? 2 : 1), group = call.integer(has_path ? 3 : 2),
            flags = has_path ? call.integer(4) : 0;
  const FileNode node = !has_path || ((flags & AT_EMPTY_PATH) != 0 && call.path(1).empty())
                            ? node_of(call, call.integer(0))
                            : find_file(call, 0, (flags & AT_SYMLINK_NOFOLLOW) == 0);
  if (node.kind == Kind::Missing) return -node.error;
  const auto stays = [](int id) { return id == -1 || id == guest_user; };
  return stays(user) && stays(group) ? 0 : call.unsupported("files of other users", EPERM);
}

Result change_times(Call& call) { return ignore(call, "setting a file's times"); }

Result make_memory_file(Call& call) {
  const int flags = O_RDWR | ((call.integer(1) & MFD_CLOEXEC) != 0 ? O_CLOEXEC : 0);
  return open_node(call, files_of(call).create("", {.permissions = 0777}), flags);
}

Result open_call(Call& call) { return open_with(call, call.open_flags(2), 3); }

} // namespace

std::vector<SystemCall> path_calls() {
  return {
      {"openat", open_call},
      {"open", open_call, true},
      {"creat", [](Call& call) { return open_with(call, O_CREAT | O_WRONLY | O_TRUNC, 2); }, true},
      {"memfd_create", make_memory_file},
      {"mkdirat", make_folder},
      {"mkdir", make_folder, true},
      {"symlinkat", make_link},
      {"symlink", make_link},
      {"unlinkat",
       [](Call& call) {
         const bool is_folder = (call.integer(2) & AT_REMOVEDIR) != 0;
         return remove_node(call, find_file(call, 0, false), is_folder);
       }},
      {"unlink", [](Call& call) { return remove_node(call, find_file(call, 0, false), false); }, true},
      {"rmdir", [](Call& call) { return remove_node(call, find_file(call, 0, false), true); }, true},
      {"rename", add_name},
      {"renameat", add_name},
      {"renameat2", add_name},
      {"link", add_name},
      {"linkat", add_name},
      {"ftruncate", truncate_open_file},
      {"ftruncate64", truncate_open_file},
      {"chdir", [](Call& call) { return change_folder(call, find_file(call, 0, true)); }, true},
      {"fchdir", [](Call& call) { return change_folder(call, node_of(call, call.integer(0))); }},
      {"getcwd", working_folder},
      {"chmod", change_mode_by_path, true},
      {"fchmodat", change_mode_by_path},
      {"fchmod",
       [](Call& call) {
         const uint32_t mode = call.integer(1);
         return change_mode(call, node_of(call, call.integer(0)), mode);
       }},
      {"umask",
       [](Call& call) -> Result {
         const uint32_t mask = call.integer(0) & 0777;
         return std::exchange(call.edit_process().umask, mask);
       }},
      {"fchown", change_owner},
      {"fchown32", change_owner},
      {"fchownat", change_owner},
      {"utime", change_times},
      {"utimes", change_times},
      {"utimensat", change_times},
      {"utimensat_time64", change_times},
  };
}

} // namespace clew
