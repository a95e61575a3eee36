// Asking about files and folders.
#include "os/linux/descriptors.h"
#include "os/linux/streams.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

namespace clew {
namespace {

using Kind = FileNode::Kind;
using HostStatus = struct stat;

/// False unless the node is the host's, or a copy of that. Whoever runs Clew is the guest's user.
bool get_host_status(const FileSystem& files, const FileNode& node, HostStatus& status) {
  const Inode* inode = files.inode(node);
  const std::string& host = inode ? inode->origin : node.host;
  if (node.kind == Kind::HostStream ? fstat(node.number, &status) != 0
                                    : host.empty() || lstat(host.c_str(), &status) != 0)
    return false;
  if (files.belongs_to_root(node)) return true;
  if (status.st_uid == geteuid()) status.st_uid = guest_user;
  if (status.st_gid == getegid()) status.st_gid = guest_user;
  return true;
}

HostStatus status_of(const Call& call, const FileNode& node) {
  const FileSystem files(call.system, call.state());
  const Inode* inode = files.inode(node);
  HostStatus status{};
  if (!get_host_status(files, node, status)) {
    status.st_dev = makedev(0, 999);
    status.st_ino = inode ? node.inode + 1 : (std::hash<std::string>()(node.path) & low_mask(30)) | 1U << 30;
    status.st_uid = status.st_gid = files.belongs_to_root(node) ? 0 : guest_user;
  } else if (!inode) {
    return status;
  }
  status.st_nlink = inode ? inode->links : 1;
  status.st_blksize = page_size;
  status.st_size = files.size_of(node);
  status.st_blocks = align_up(status.st_size, page_size) / 512;
  switch (looks_like_pipe(node) ? Kind::Pipe : node.kind) {
  case Kind::File: status.st_mode = S_IFREG | files.permissions_of(node); break;
  case Kind::Folder: status.st_mode = S_IFDIR | files.permissions_of(node); break;
  case Kind::Pipe: status.st_mode = S_IFIFO | 0600; break;
  case Kind::Socket: status.st_mode = S_IFSOCK | 0777; break;
  case Kind::Link:
  case Kind::Descriptor: status.st_mode = S_IFLNK | 0777; break;
  default:
    status.st_mode = S_IFCHR | 0666;
    status.st_rdev = node.kind == Kind::Terminal ? makedev(136, 0)
                                                 : makedev(1, node.kind == Kind::Null   ? 3
                                                              : node.kind == Kind::Zero ? 5
                                                                                        : 9);
    if (node.kind == Kind::Terminal) status.st_blksize = 1024;
  }
  return status;
}

Record extended_record(const HostStatus& status, Value size) {
  Record record;
  record.field(4, STATX_BASIC_STATS).field(4, status.st_blksize).field(8, 0);
  record.fields(4, {status.st_nlink, status.st_uid, status.st_gid}).fields(2, {status.st_mode, 0});
  record.field(8, status.st_ino).field(8, size).field(8, status.st_blocks).field(8, 0);
  for (const timespec& time : {status.st_atim, {}, status.st_ctim, status.st_mtim})
    record.field(8, time.tv_sec).field(4, time.tv_nsec).field(4, 0);
  record.fields(4,
                {major(status.st_rdev), minor(status.st_rdev), major(status.st_dev), minor(status.st_dev)});
  return record.pad_to(256);
}

Record plain_record(const Call& call, const HostStatus& status, Value file_size) {
  Record record;
  for (const auto [name, size] : call.name.ends_with("64") ? call.abi.status64 : call.abi.status)
    switch (name) {
    case StatusField::Pad: record.pad_to(record.size() + size); break;
    case StatusField::Device: record.field(size, status.st_dev); break;
    case StatusField::Serial: record.field(size, status.st_ino); break;
    case StatusField::Mode: record.field(size, status.st_mode); break;
    case StatusField::Links: record.field(size, status.st_nlink); break;
    case StatusField::User: record.field(size, status.st_uid); break;
    case StatusField::Group: record.field(size, status.st_gid); break;
    case StatusField::Special: record.field(size, status.st_rdev); break;
    case StatusField::Size: record.field(size, file_size); break;
    case StatusField::BlockSize: record.field(size, status.st_blksize); break;
    case StatusField::Blocks: record.field(size, status.st_blocks); break;
    case StatusField::Times:
      for (const timespec& time : {status.st_atim, status.st_mtim, status.st_ctim})
        record.field(size, time.tv_sec).field(size, time.tv_nsec);
    }
  return record;
}

Result store_status(Call& call, FileNode node, uint64_t address) {
  if (node.kind == Kind::Descriptor) node = node_of(call, node.number);
  if (node.kind == Kind::Missing) return -node.error;
  const HostStatus status = status_of(call, node);
  const Inode* inode = FileSystem(call.system, call.state()).inode(node);
  const Value size =
      inode && inode->input ? stream_size(call.machine, *inode->input) : Value(status.st_size, 64);
  return (call.name == "statx" ? extended_record(status, size) : plain_record(call, status, size))
      .store(call, address);
}

/// The file that the first two arguments name, with `flags` such as AT_EMPTY_PATH.
FileNode named_file(const Call& call, int flags) {
  if ((flags & AT_EMPTY_PATH) == 0 || (call.number(1) != 0 && !call.path(1).empty()))
    return find_file(call, 0, (flags & AT_SYMLINK_NOFOLLOW) == 0);
  return call.integer(0) == AT_FDCWD ? find_path(call, AT_FDCWD, ".", true) : node_of(call, call.integer(0));
}

Result status_with(Call& call, int flags, unsigned address_argument) {
  const uint64_t address = call.number(address_argument);
  return store_status(call, named_file(call, flags), address);
}

Result status_at(Call& call) { return status_with(call, call.integer(3), 2); }
Result status_by_path(Call& call) {
  return status_with(call, call.name.starts_with('l') ? AT_SYMLINK_NOFOLLOW : 0, 2);
}
Result status_by_descriptor(Call& call) {
  const uint64_t address = call.number(1);
  return store_status(call, node_of(call, call.integer(0)), address);
}

Result check_access(Call& call) {
  const int wanted = call.integer(2);
  if ((wanted & ~(R_OK | W_OK | X_OK)) != 0) return -EINVAL;
  FileNode node = named_file(call, call.name == "faccessat2" ? call.integer(3) : 0);
  if (node.kind == Kind::Descriptor) node = node_of(call, node.number);
  if (node.kind == Kind::Missing) return -node.error;
  if ((wanted & W_OK) != 0 && FileSystem(call.system, call.state()).belongs_to_root(node))
    return refuse_user(call);
  return (wanted & ~(status_of(call, node).st_mode >> 6)) != 0 ? -EACCES : 0;
}

Result read_link(Call& call) {
  const uint64_t address = call.number(2);
  const int size = call.integer(3);
  if (size <= 0) return -EINVAL;
  const FileNode node = find_file(call, 0, false);
  if (node.kind != Kind::Link && node.kind != Kind::Descriptor)
    return node.kind == Kind::Missing ? -node.error : -EINVAL;
  const std::string target =
      node.kind == Kind::Link ? std::string(node.blob->text()) : node_of(call, node.number).path;
  if (target.empty()) return call.unsupported("the name of that descriptor's file", ENOENT);
  const size_t count = std::min<size_t>(target.size(), size);
  Record().text(count, target).store(call, address);
  return count;
}

Result list_folder(Call& call) {
  const int descriptor = call.integer(0);
  const uint64_t address = call.number(1), room = static_cast<uint32_t>(call.integer(2));
  if (!open_file(call.state(), descriptor)) return -EBADF;
  OpenFile& file = edit_open_file(call.state(), descriptor);
  if (file.node->kind != Kind::Folder) return -ENOTDIR;
  check_listing(call.machine, *file.node);
  if (file.offset == 0 || !file.listing) {
    const FileSystem files(call.system, call.state());
    std::vector<FileNode> nodes = files.list(*file.node);
    nodes.insert(nodes.begin(), {*file.node, files.find(file.node->path, "..", true)});
    file.listing = std::make_shared<const std::vector<FileNode>>(std::move(nodes));
  }
  Record entries;
  const bool is_new_form = call.name.ends_with("64");
  const unsigned field_size = is_new_form ? 8 : call.word();
  for (; file.offset < file.listing->size(); ++file.offset) {
    const FileNode& node = (*file.listing)[file.offset];
    const std::string name =
        file.offset < 2 ? std::string(file.offset + 1, '.') : node.path.substr(node.path.rfind('/') + 1);
    const size_t header = 2 * field_size + 3, size = align_up(header + name.size() + 1, field_size);
    if (entries.size() + size > room) break;
    const HostStatus status = status_of(call, node);
    const unsigned type = status.st_mode >> 12;
    entries.fields(field_size, {status.st_ino, file.offset + 1}).field(2, size);
    if (is_new_form)
      entries.field(1, type).text(size - header, name);
    else
      entries.text(size - header, name).field(1, type);
  }
  if (entries.size() == 0 && file.offset < file.listing->size()) return -EINVAL;
  entries.store(call, address);
  return entries.size();
}

} // namespace

std::vector<SystemCall> status_calls() {
  return {
      {"statx", [](Call& call) { return status_with(call, call.integer(2), 4); }},
      {"newfstatat", status_at},
      {"fstatat64", status_at},
      {"stat", status_by_path, true},
      {"stat64", status_by_path, true},
      {"lstat", status_by_path, true},
      {"lstat64", status_by_path, true},
      {"fstat", status_by_descriptor},
      {"fstat64", status_by_descriptor},
      {"access", check_access, true},
      {"faccessat", check_access},
      {"faccessat2", check_access},
      {"readlinkat", read_link},
      {"readlink", read_link, true},
      {"getdents", list_folder},
      {"getdents64", list_folder},
      {"getxattr", always<-EOPNOTSUPP>},
      {"lgetxattr", always<-EOPNOTSUPP>},
      {"fgetxattr", always<-EOPNOTSUPP>},
      {"listxattr", always<0>},
      {"llistxattr", always<0>},
      {"flistxattr", always<0>},
  };
}

} // namespace clew
