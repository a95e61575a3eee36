#pragma once

#include "base/blob.h"
#include "os/launch.h"

#include <functional>
#include <map>
#include <mutex>
#include <set>

namespace clew {

/// Which host files a guest can see, and where. It opens them only for reading. Guest paths here are
/// absolute and have no symbolic link before their last component.
class Sandbox {
public:
  /// Throws `UserError` if the sysroot or a mount is missing.
  explicit Sandbox(const Launch& launch);

  using Passages = std::map<std::string, std::set<std::string>>;
  /// The sandbox of another machine. `ask` answers as the function of that name, with the path of a copy.
  struct Remote {
    enum class Query : uint8_t { Given, OfSystem, SystemLink };
    std::string working_folder, program_path;
    Passages passages;
    std::function<std::string(Query, const std::string&)> ask;
  };
  /// For every later sandbox of this process, which then has only one thread that uses them.
  static void use(Remote remote);
  const Passages& passages() const { return passages_; }

  const std::string& working_folder() const { return working_folder_; }
  /// Where the guest sees its own program.
  const std::string& program_path() const { return program_path_; }
  /// `path` from the working folder, without "." and "..".
  std::string absolute(const std::string& path) const;

  /// The host's path for something that the user gave, or empty.
  std::string given(const std::string& path) const;
  /// The same for the system's libraries, locales and run times.
  std::string of_system(const std::string& path) const;
  /// If `path` is a folder only so that the guest can pass through it, the names that it leads to.
  const std::set<std::string>* passage(const std::string& path) const;
  /// Where the system's `path` points, if it is a symbolic link on the way to its libraries.
  std::string system_link(const std::string& path) const;

  /// Null if the file cannot be read. One file has one blob. Thread-safe.
  std::shared_ptr<const Blob> contents(const std::string& host_path) const;
  /// The paths that `contents` has been asked for. Thread-safe.
  std::vector<std::string> opened() const;

private:
  void grant(const std::string& host, const std::string& guest);
  void add_passages(const std::string& path);

  std::string sysroot_;
  std::string working_folder_;
  std::string program_path_;
  std::map<std::string, std::string> mounts_; ///< from the guest's path to the host's
  Passages passages_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::weak_ptr<const Blob>> blobs_;
};

/// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);
std::string parent_of(const std::string& path);
std::string child_of(const std::string& folder, std::string_view name);

} // namespace clew
