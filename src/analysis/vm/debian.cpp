#include "analysis/vm/debian.h"

#include "base/blob.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "loader/elf_file.h"
#include "loader/text_file.h"
#include "solver/child.h"

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <sstream>

namespace clew::vm {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view guest_header =
#include "embedded/clew/guest.h.inc"
    ;
constexpr std::string_view job_header =
#include "embedded/job.h.inc"
    ;
constexpr std::string_view agent_source =
#include "embedded/agent.c.inc"
    ;

/// The script is ours, and gets anything else as its parameters.
std::string run_script(const std::string& script, const std::vector<std::string>& arguments,
                       const StopFlag& stop) {
  std::vector<std::string> words = {"/bin/sh", "-ec", "exec 2>&1; export LC_ALL=C; " + script, "sh"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  const std::optional<std::string> output = run_child(words, "", std::chrono::hours(1), stop);
  return output ? *output : throw UserError("it was interrupted");
}

std::string module_name(const fs::path& file) {
  std::string name = file.filename();
  name = name.substr(0, name.find(".ko"));
  std::ranges::replace(name, '-', '_');
  return name;
}

} // namespace

GuestParts::GuestParts(const std::string& cache_folder, const StopFlag& stop) : stop_(stop) {
  if (cache_folder.empty()) throw UserError("the guest's parts need a cache; set HOME or XDG_CACHE_HOME");
  make_folder(folder_ = fs::absolute(cache_folder) / "vm");
}

/// The script runs in an empty folder, and makes `result` there. Others may be doing the same.
std::string GuestParts::made(const std::string& name, std::string_view task, const std::string& script,
                             const std::vector<std::string>& arguments) const {
  std::string path = fs::path(folder_) / name;
  if (fs::exists(path)) return path;
  const ScratchFolder scratch(folder_ + "/draft");
  const std::string output =
      run_script(fmt::format("cd {}; {}; : > done", shell_word(scratch.path), script), arguments, stop_);
  if (std::error_code is_there; fs::exists(scratch.path + "/done"))
    fs::rename(scratch.path + "/result", path, is_there);
  return fs::exists(path) ? path : throw UserError("cannot {}: {}", task, escaped(trimmed(output)));
}

/// apt takes half a second to answer, and can have another answer only once its lists have changed.
std::string GuestParts::kernel_release() const {
  const std::string noted = folder_ + "/release";
  std::error_code ignored;
  const bool is_noted = fs::exists(noted, ignored);
  if (is_noted && fs::last_write_time(noted, ignored) >= fs::last_write_time("/var/lib/apt/lists", ignored))
    return read_file(noted);
  constexpr std::string_view mark = "Depends: linux-image-";
  const std::string output = run_script("apt-cache depends linux-image-amd64:amd64", {}, stop_);
  const size_t found = output.find(mark), start = found + mark.size();
  if (found == std::string::npos && !is_noted)
    throw UserError("apt does not know Debian's linux-image-amd64; run apt-get update, or give --kernel");
  std::string release = found == std::string::npos
                            ? read_file(noted)
                            : output.substr(start, output.find_first_of(":\n", start) - start);
  write_file(noted, release);
  return release;
}

std::string GuestParts::package(const std::string& name) const {
  return made(name + ".deb", "download " + name, R"(apt-get -qq download "$1:amd64"; mv ./*.deb result)",
              {name});
}

std::string GuestParts::kernel() const {
  const std::string name = "vmlinuz-" + kernel_release();
  return made(name, "unpack the kernel",
              R"(dpkg-deb --fsys-tarfile "$1" | tar -xO --occurrence "./boot/$2" > result)",
              {package("linux-image-" + kernel_release()), name});
}

std::string GuestParts::modules() const {
  return made("modules-" + kernel_release(), "unpack the kernel's modules",
              R"(dpkg-deb -x "$1" .; mv lib/modules/* result 2>/dev/null || mv usr/lib/modules/* result)",
              {package("linux-image-" + kernel_release())});
}

std::string GuestParts::busybox() const {
  return made("busybox", "unpack busybox",
              R"(dpkg-deb -x "$1" .; mv bin/busybox result 2>/dev/null || mv usr/bin/busybox result)",
              {package("busybox-static")});
}

std::string GuestParts::headers() const {
  const std::string all = fmt::format("{}{}{}", guest_header, job_header, agent_source);
  return made(fmt::format("include-{:x}", std::hash<std::string>()(all)), "write the guest's header",
              R"(mkdir -p result/clew; cd result; printf %s "$1" > clew/guest.h; printf %s "$2" > job.h;
                 printf %s "$3" > agent.c; cd ..)",
              {std::string(guest_header), std::string(job_header), std::string(agent_source)});
}

std::string GuestParts::agent() const {
  // As a static PIE it lies where the user's program does not.
  const fs::path sources = headers();
  return made(sources.filename() / "clew-guest", "build clew-guest, which needs gcc and libc6-dev",
              R"(x86_64-linux-gnu-gcc -O1 -s -static-pie "$1" -o result)", {sources / "agent.c"});
}

std::vector<std::string> dependencies_of(const std::string& module) {
  const auto file = Blob::of_file(module);
  if (!file->text().starts_with(ELFMAG) || file->bytes().size() < sizeof(Elf64_Ehdr) ||
      ElfFile(file->bytes()).header().e_type != ET_REL)
    throw UserError("{} is not a kernel module; if it is compressed, unpack it", escaped(module));
  constexpr std::string_view mark("\0depends=", 9);
  const size_t at = file->text().find(mark);
  std::istringstream list(at == std::string::npos ? ""
                                                  : std::string(string_at(file->text(), at + mark.size())));
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

std::vector<std::string> find_modules(const std::vector<std::string>& wanted,
                                      const std::function<std::string()>& folder) {
  std::map<std::string, std::string> files;
  for (const std::string& one : wanted)
    if (one.ends_with(".ko")) files[module_name(one)] = one;
  std::string searched;
  std::set<std::string> seen;
  std::vector<std::string> order;
  const std::function<void(const std::string&)> add = [&](const std::string& typed) {
    const std::string name = module_name(typed);
    if (!seen.insert(name).second) return;
    if (std::error_code ignored; !files.contains(name) && searched.empty())
      for (const fs::path& file : fs::recursive_directory_iterator(searched = folder(), ignored))
        if (file.filename().native().find(".ko") != std::string::npos) files.emplace(module_name(file), file);
    if (!files.contains(name))
      throw UserError("there is no module {} in {}", escaped(typed), escaped(searched));
    std::ranges::for_each(dependencies_of(files[name]), add);
    order.push_back(files[name]);
  };
  std::ranges::for_each(wanted, add);
  return order;
}

} // namespace clew::vm
