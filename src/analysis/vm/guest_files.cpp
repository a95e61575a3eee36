#include "analysis/vm/guest_files.h"

#include "base/bits.h"
#include "base/error.h"
#include "base/text.h"
#include "loader/image.h"

#include <filesystem>
#include <set>
#include <sstream>
#include <sys/stat.h>

namespace clew::vm {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t executable = S_IFREG | 0755;

std::string absolute_in_guest(const fs::path& path) {
  std::string whole = (home / path).lexically_normal();
  if (whole.size() > 1 && whole.ends_with('/')) whole.pop_back();
  return whole;
}

/// As the dynamic loader searches when it has no cache.
GuestFile find_library(const std::string& name, const Image& client, const std::string& client_in_guest,
                       const std::string& sysroot) {
  constexpr std::string_view origin = "$ORIGIN";
  const Linkage& linkage = client.linkage();
  std::istringstream folders((linkage.runpath.empty() ? linkage.rpath : linkage.runpath) +
                             ":/lib/x86_64-linux-gnu:/usr/lib/x86_64-linux-gnu:/lib:/usr/lib");
  for (std::string folder; std::getline(folders, folder, ':');) {
    const std::string path = name.starts_with('/') ? name : fmt::format("{}/{}", folder, name);
    const auto beside = [&](const fs::path& file) {
      return fs::absolute(file).parent_path().native() + path.substr(origin.size());
    };
    const std::string host = path.starts_with(origin) ? beside(client.file()->path()) : sysroot + path;
    if (std::error_code ignored; !folder.empty() && fs::is_regular_file(host, ignored))
      return {absolute_in_guest(path.starts_with(origin) ? beside(client_in_guest) : path), executable,
              Blob::of_file(host)};
  }
  throw UserError("{} needs the library {}, which is missing; give --sysroot, or link with -static",
                  escaped(client.name()), escaped(name));
}

void add_tree(const fs::path& host, const std::string& guest, fs::file_status status, GuestFiles& files) {
  const auto permissions = static_cast<uint32_t>(status.permissions());
  if (fs::is_symlink(status))
    files.push_back({guest, S_IFLNK | 0777, Blob::of_bytes(fs::read_symlink(host))});
  if (fs::is_regular_file(status)) files.push_back({guest, S_IFREG | permissions, Blob::of_file(host)});
  if (!fs::is_directory(status)) return;
  if (guest != "/") files.push_back({guest, S_IFDIR | permissions, Blob::of_bytes("")});
  for (const fs::path& entry : std::set<fs::path>(fs::directory_iterator(host), fs::directory_iterator()))
    add_tree(entry, guest / entry.filename(), fs::symlink_status(entry), files);
}

/// In cpio's "newc" format.
void add_entry(std::string& archive, std::string_view name, uint32_t mode, std::string_view contents) {
  archive += "070701";
  for (const uint64_t field : std::initializer_list<uint64_t>{
           archive.size(), mode, 0, 0, 1, 0, contents.size(), 0, 0, 0, 0, name.size() + 1, 0})
    archive += fmt::format("{:08x}", field);
  archive.append(name).resize(align_up(archive.size() + 1, 4));
  archive.append(contents).resize(align_up(archive.size(), 4));
}

} // namespace

std::string path_in_guest(const std::string& program) { return home / fs::path(program).filename(); }

GuestFiles program_files(const std::string& program, const std::string& sysroot) {
  GuestFiles files = {{path_in_guest(program), executable, Blob::of_file(program)}};
  std::set<std::string> names;
  for (size_t i = 0; i < files.size(); ++i) {
    const Image image(files[i].contents, files[i].contents->path());
    if (image.pe() || image.arch().id != ArchId::Amd64)
      throw UserError("{} is not a program for x86-64 Linux, as the guest needs", escaped(image.name()));
    std::vector<std::string> needed = image.linkage().needed;
    if (const std::string& loader = image.layout().interpreter; i == 0 && !loader.empty())
      needed.insert(needed.begin(), loader);
    names.insert(image.linkage().soname);
    for (const std::string& name : needed)
      if (names.insert(name).second) files.push_back(find_library(name, image, files[i].path, sysroot));
  }
  return files;
}

GuestFiles mounted_files(const Mount& mount) {
  GuestFiles files;
  try {
    const fs::file_status status = fs::status(mount.host);
    if (!fs::is_directory(status) && !fs::is_regular_file(status))
      throw UserError("cannot mount {}: it is no file or folder", escaped(mount.host));
    add_tree(mount.host, absolute_in_guest(mount.guest.empty() ? mount.host : mount.guest), status, files);
  } catch (const fs::filesystem_error& error) {
    throw UserError("cannot mount {}: {}", escaped(error.path1().native()), error.code().message());
  }
  return files;
}

std::string as_archive(const GuestFiles& files) {
  std::string archive;
  std::set<std::string> folders;
  for (const auto& [path, mode, contents] : files) {
    for (size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;)
      if (folders.insert(path.substr(0, slash)).second)
        add_entry(archive, path.substr(1, slash - 1), S_IFDIR | 0755, "");
    add_entry(archive, path.substr(1), mode, contents->text());
  }
  add_entry(archive, "TRAILER!!!", 0, "");
  return archive;
}

} // namespace clew::vm
