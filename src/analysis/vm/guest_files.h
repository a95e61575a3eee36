// The files that a guest gets from the host. Everything here throws `UserError`.
#pragma once

#include "os/launch.h"

namespace clew::vm {

struct GuestFile {
  std::string path;
  uint32_t mode = 0;                    ///< with its type
  std::shared_ptr<const Blob> contents; ///< of a link, its target
};
using GuestFiles = std::vector<GuestFile>;

/// Where commands run, and where the user's program lies.
inline constexpr std::string_view home = "/root";
std::string path_in_guest(const std::string& program);

/// The program, and if it is dynamic its loader and the libraries that it is linked to.
GuestFiles program_files(const std::string& program, const std::string& sysroot);
/// A file, or a folder with all that is in it.
GuestFiles mounted_files(const Mount& mount);

/// An initramfs. A later file replaces an earlier one.
std::string as_archive(const GuestFiles& files);

} // namespace clew::vm
