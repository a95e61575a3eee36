#include "os/linux/file_system.h"

#include "os/linux/input_files.h"

#include <algorithm>
#include <climits>
#include <filesystem>

namespace clew {
namespace {

namespace fs = std::filesystem;
using Kind = FileNode::Kind;

FileNode link_to(const std::string& path, std::string target) {
  return {.kind = Kind::Link, .path = path, .blob = Blob::of_bytes(std::move(target))};
}

FileNode host_node(const std::string& path, const std::string& host) {
  std::error_code error;
  const fs::file_type type = fs::symlink_status(host, error).type();
  if (error) return {.path = path, .error = ENOENT};
  FileNode node =
      type == fs::file_type::symlink ? link_to(path, fs::read_symlink(host, error)) : FileNode{.path = path};
  if (node.kind != Kind::Link)
    node.kind = type == fs::file_type::regular     ? Kind::File
                : type == fs::file_type::directory ? Kind::Folder
                                                   : Kind::Special;
  node.host = host;
  return node;
}

} // namespace

const Inode* FileSystem::inode(const FileNode& node) const {
  if (node.inode == FileNode::no_inode) return nullptr;
  state_.components.erase<UnseenInputFiles>();
  return &state_.components.find<FileOverlay>()->inodes[node.inode];
}

FileOverlay& FileSystem::overlay() {
  state_.components.erase<UnseenInputFiles>();
  return state_.components.edit<FileOverlay>();
}

uint64_t FileSystem::size_of(const FileNode& node) const {
  if (const Inode* held = inode(node)) return held->data->size();
  return node.blob ? node.blob->bytes().size() : 0;
}

uint32_t FileSystem::permissions_of(const FileNode& node) const {
  if (const Inode* held = inode(node)) return held->permissions;
  if (node.host.empty()) return node.kind == Kind::Folder ? 0755 : 0644;
  std::error_code error;
  return static_cast<uint32_t>(fs::symlink_status(node.host, error).permissions() & fs::perms::mask);
}

bool FileSystem::belongs_to_root(const FileNode& node) const {
  constexpr std::string_view folders[] = {"/dev", "/etc", "/proc", "/sys", "/usr"};
  const Sandbox& sandbox = system_.sandbox;
  const auto lies_in = [&](std::string_view folder) { return is_within(node.path, folder); };
  const bool is_stored = node.kind == Kind::File || node.kind == Kind::Folder || node.kind == Kind::Link;
  if (!is_stored || inode(node) || node.path.empty() || system_.program->pe() || lies_in("/dev/shm") ||
      lies_in(sandbox.working_folder()) || !sandbox.given(node.path).empty())
    return false;
  return node.path == "/" || !node.host.empty() || std::ranges::any_of(folders, lies_in);
}

FileNode FileSystem::look_up(const std::string& path) const {
  if (const FileOverlay* written = state_.components.find<FileOverlay>()) {
    if (const auto found = written->names.find(path); found != written->names.end()) {
      if (found->second == FileNode::no_inode) return {.path = path, .error = ENOENT};
      const Inode& held = written->inodes[found->second];
      FileNode node =
          held.kind == Kind::Link ? link_to(path, held.data->numbers()) : FileNode{held.kind, path};
      node.inode = found->second;
      return node;
    }
    // Below a folder that the guest made, there is only what it has put there.
    if (written->names.contains(parent_of(path))) return {.path = path, .error = ENOENT};
  }
  const Sandbox& sandbox = system_.sandbox;
  const bool is_kernel =
      is_within(path, "/proc") || (is_within(path, "/dev") && !is_within(path, "/dev/shm"));
  FileNode node{.path = path, .error = ENOENT, .is_denied = true};
  if (const std::string host = is_kernel ? "" : sandbox.given(path); !host.empty()) {
    node = host_node(path, host);
  } else if (FileNode made = made_up_file(state_, path); made.kind != Kind::Missing || made.error != 0) {
    return made;
  } else if (const std::string shared = sandbox.of_system(path); !shared.empty()) {
    node = host_node(path, shared);
  }
  if (node.kind != Kind::Missing || !sandbox.passage(path)) return node;
  const std::string target = sandbox.system_link(path);
  return target.empty() ? FileNode{Kind::Folder, path} : link_to(path, target);
}

FileNode FileSystem::find(const std::string& folder, std::string_view path, bool follow) const {
  constexpr unsigned most_links = 40;
  if (path.empty()) return {.error = ENOENT};
  if (path.size() >= PATH_MAX) return {.error = ENAMETOOLONG};
  std::string rest(path);
  FileNode node = look_up(path.starts_with('/') ? "/" : folder);
  for (unsigned links = 0; !rest.empty();) {
    if (node.kind == Kind::Missing)
      return {.path = rest == "/" ? node.path : "", .error = node.error, .is_denied = node.is_denied};
    if (node.kind != Kind::Folder) return {.error = ENOTDIR};
    rest.erase(0, rest.find_first_not_of('/'));
    const std::string name = rest.substr(0, rest.find('/'));
    rest.erase(0, name.size());
    if (name.empty() || name == ".") continue;
    if (name.size() > NAME_MAX) return {.error = ENAMETOOLONG};
    FileNode next = look_up(name == ".." ? parent_of(node.path) : child_of(node.path, name));
    if (next.kind != Kind::Link || (rest.empty() && !follow)) {
      node = std::move(next);
      continue;
    }
    if (++links > most_links) return {.error = ELOOP};
    rest.insert(0, next.blob->text());
    if (rest.starts_with('/')) node = look_up("/");
  }
  return node;
}

std::vector<FileNode> FileSystem::list(const FileNode& folder) const {
  std::vector<std::string> names;
  std::error_code error;
  if (!folder.host.empty())
    for (const fs::directory_entry& entry : fs::directory_iterator(folder.host, error))
      names.push_back(entry.path().filename());
  for (std::string& name : made_up_names(folder.path)) names.push_back(std::move(name));
  if (const auto* onward = system_.sandbox.passage(folder.path))
    names.insert(names.end(), onward->begin(), onward->end());
  if (const FileOverlay* written = state_.components.find<FileOverlay>())
    for (const auto& [path, number] : written->names)
      if (parent_of(path) == folder.path) names.push_back(fs::path(path).filename());

  std::vector<FileNode> nodes;
  std::set<std::string_view> seen;
  for (const std::string& name : names)
    if (FileNode node = look_up(child_of(folder.path, name));
        node.kind != Kind::Missing && seen.insert(name).second)
      nodes.push_back(std::move(node));
  return nodes;
}

FileNode FileSystem::create(const std::string& path, Inode inode) {
  FileOverlay& written = overlay();
  FileNode node{.kind = inode.kind, .path = path, .inode = static_cast<uint32_t>(written.inodes.size())};
  written.size += inode.data->size();
  written.inodes.push_back(std::move(inode));
  if (!path.empty()) set_name(path, node.inode);
  return node;
}

void FileSystem::set_name(const std::string& path, uint32_t inode) {
  FileOverlay& written = overlay();
  const uint32_t old =
      std::exchange(written.names.try_emplace(path, FileNode::no_inode).first->second, inode);
  if (old != FileNode::no_inode) --written.inodes[old].links;
  if (inode != FileNode::no_inode) ++written.inodes[inode].links;
}

bool FileSystem::copy_up(FileNode& node, bool with_contents) {
  if (node.inode != FileNode::no_inode) return true;
  Inode copy{.kind = node.kind, .permissions = permissions_of(node), .origin = node.host};
  if (with_contents) {
    if (node.kind == Kind::File && !node.blob) node.blob = system_.sandbox.contents(node.host);
    if (!node.blob || overlay().size + node.blob->bytes().size() > FileOverlay::capacity) return false;
    copy.data = Shared<GuestBytes>::make(std::string(node.blob->text()));
  }
  // An open file may have lost its name.
  node = create(overlay().names.contains(node.path) ? "" : node.path, std::move(copy));
  return true;
}

bool FileSystem::resize(const FileNode& node, uint64_t size) {
  const size_t others = overlay().size - inode(node)->data->size();
  if (size > FileOverlay::capacity - std::min(others, FileOverlay::capacity)) return false;
  overlay().size = others + size;
  edit_inode(node).data.edit().resize(size);
  return true;
}

} // namespace clew
