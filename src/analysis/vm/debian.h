// The parts of the default guest. They are made or downloaded once, and kept in the cache folder; nothing is
// installed. Everything here throws `UserError`.
#pragma once

#include "base/stop.h"

#include <functional>
#include <string>
#include <vector>

namespace clew::vm {

class GuestParts {
public:
  GuestParts(const std::string& cache_folder, const StopFlag& stop);

  /// Of the kernel that Debian's linux-image-amd64 stands for, such as "6.1.0-40-amd64".
  std::string kernel_release() const;
  std::string kernel() const;
  /// Its /lib/modules/RELEASE.
  std::string modules() const;
  std::string busybox() const;
  /// `clew-guest`, built with the host's compiler.
  std::string agent() const;
  /// The folder that holds clew/guest.h.
  std::string headers() const;
  /// Where they are all kept.
  const std::string& folder() const { return folder_; }

private:
  std::string package(const std::string& name) const;
  std::string made(const std::string& name, std::string_view task, const std::string& script,
                   const std::vector<std::string>& arguments) const;

  std::string folder_;
  const StopFlag& stop_;
};

/// The names of the modules that a module's file needs.
std::vector<std::string> dependencies_of(const std::string& module);

/// The files of `wanted` and of all that they need, in the order of loading. Each is a file that ends in .ko,
/// or the name of one under the folder, which is asked for only then.
std::vector<std::string> find_modules(const std::vector<std::string>& wanted,
                                      const std::function<std::string()>& folder);

} // namespace clew::vm
