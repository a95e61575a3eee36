#include "os/linux/sandbox.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <filesystem>

namespace clew {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view system_paths[] = {"/lib",
                                             "/lib32",
                                             "/lib64",
                                             "/libx32",
                                             "/usr/lib",
                                             "/usr/lib32",
                                             "/usr/lib64",
                                             "/usr/libx32",
                                             "/usr/local/lib",
                                             "/usr/share/locale",
                                             "/usr/share/i18n",
                                             "/usr/share/zoneinfo",
                                             "/usr/share/terminfo",
                                             "/usr/share/perl",
                                             "/usr/share/perl5",
                                             "/etc/ld.so.cache",
                                             "/etc/alternatives"};

std::optional<Sandbox::Remote> far;
using Query = Sandbox::Remote::Query;

std::string real_path(const std::string& path, std::string_view what) {
  std::error_code error;
  const fs::path real = fs::canonical(path, error);
  if (error) throw UserError("cannot use {} {}: {}", what, escaped(path), error.message());
  return real;
}

} // namespace

bool is_within(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) &&
         (path.size() == folder.size() || path[folder.size()] == '/' || folder == "/");
}

std::string parent_of(const std::string& path) {
  return path.substr(0, std::max<size_t>(path.rfind('/'), 1));
}

std::string child_of(const std::string& folder, std::string_view name) {
  return folder + (folder == "/" ? "" : "/") + std::string(name);
}

void Sandbox::use(Remote remote) { far = std::move(remote); }

Sandbox::Sandbox(const Launch& launch)
    : working_folder_(far ? far->working_folder : real_path(".", "the working folder")) {
  if (far) passages_ = far->passages;
  for (const NamedInput& file : launch.files) add_passages(file.name);
  if (far) {
    program_path_ = far->program_path;
    // A library is loaded by the path of its copy.
    grant(launch.program, real_path(launch.program, "the program"));
    return;
  }
  if (!launch.sysroot.empty()) {
    sysroot_ = real_path(launch.sysroot, "the sysroot");
    if (!fs::is_directory(sysroot_))
      throw UserError("the sysroot {} is not a folder", escaped(launch.sysroot));
  }
  for (const std::string_view path : system_paths) add_passages(std::string(path));
  for (const std::string& folder : {working_folder_, std::string("/tmp"), std::string("/var/tmp")})
    add_passages(folder + "/.");

  program_path_ = real_path(launch.program, "the program");
  grant(program_path_, program_path_);
  grant(program_path_, launch.name.empty() ? launch.program : launch.name);
  for (const Input& argument : launch.arguments) {
    std::error_code error;
    if (!argument.bound && !argument.generated && fs::is_regular_file(argument.bytes, error))
      grant(real_path(argument.bytes, "the file"), argument.bytes);
  }
  for (const Mount& mount : launch.mounts)
    grant(real_path(mount.host, "the mount"), mount.guest.empty() ? mount.host : mount.guest);
}

std::string Sandbox::absolute(const std::string& path) const {
  std::string normal = (fs::path(working_folder_) / path).lexically_normal();
  if (normal.size() > 1 && normal.back() == '/') normal.pop_back();
  return normal;
}

void Sandbox::grant(const std::string& host, const std::string& guest) {
  std::string path = absolute(guest);
  // The guest follows a link such as /lib before it comes to what is granted below it.
  const std::string first = path.substr(0, path.find('/', 1));
  if (const std::string target = system_link(first); !target.empty())
    path = absolute("/" + target + path.substr(first.size()));
  mounts_[path] = host;
  add_passages(guest);
  add_passages(path);
}

void Sandbox::add_passages(const std::string& path) {
  std::string folder = "/";
  for (const fs::path& part : (fs::path(working_folder_) / path).relative_path()) {
    std::set<std::string>& names = passages_[folder];
    if (part == "..") {
      folder = parent_of(folder);
    } else if (part != "." && !part.empty()) {
      names.insert(part);
      folder = child_of(folder, part.native());
    }
  }
}

std::string Sandbox::given(const std::string& path) const {
  for (std::string mounted = path;; mounted = parent_of(mounted)) {
    if (const auto found = mounts_.find(mounted); found != mounts_.end())
      return mounted == path ? found->second
                             : child_of(found->second, path.substr(mounted.size() + (mounted != "/")));
    if (mounted == "/") return far ? far->ask(Query::Given, path) : "";
  }
}

std::string Sandbox::of_system(const std::string& path) const {
  if (far) return far->ask(Query::OfSystem, path);
  const bool is_shared =
      std::ranges::any_of(system_paths, [&](std::string_view folder) { return is_within(path, folder); });
  // The guest sees a made-up folder where the sysroot has a link, which must not lead the host out of it.
  if (!is_shared || (is_within(path, "/etc") && !system_link("/etc").empty())) return {};
  // A cross compiler's sysroot has all its libraries in /lib, wherever their loader looks for them.
  const std::string folder = parent_of(path);
  std::error_code error;
  if (!sysroot_.empty() && (folder == "/lib64" || folder == "/usr/lib64" || folder == "/usr/lib") &&
      !fs::exists(fs::symlink_status(sysroot_ + folder, error)) && system_link("/lib").empty())
    return sysroot_ + "/lib" + path.substr(folder.size());
  return sysroot_ + path;
}

const std::set<std::string>* Sandbox::passage(const std::string& path) const {
  const auto found = passages_.find(path);
  return found == passages_.end() ? nullptr : &found->second;
}

std::string Sandbox::system_link(const std::string& path) const {
  if (std::ranges::none_of(system_paths, [&](std::string_view folder) { return is_within(folder, path); }))
    return {};
  if (far) return far->ask(Query::SystemLink, path);
  std::error_code error;
  return fs::read_symlink(sysroot_ + path, error);
}

std::shared_ptr<const Blob> Sandbox::contents(const std::string& host_path) const {
  const std::lock_guard lock(mutex_);
  std::weak_ptr<const Blob>& known = blobs_[host_path];
  std::shared_ptr<const Blob> blob = known.lock();
  try {
    if (!blob) known = blob = Blob::of_file(host_path);
  } catch (const UserError&) {
    return nullptr;
  }
  return blob;
}

std::vector<std::string> Sandbox::opened() const {
  const std::lock_guard lock(mutex_);
  std::vector<std::string> paths;
  for (const auto& [path, blob] : blobs_) paths.push_back(path);
  return paths;
}

} // namespace clew
