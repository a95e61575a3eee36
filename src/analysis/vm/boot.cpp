#include "analysis/vm/boot.h"

#include "analysis/vm/debian.h"
#include "analysis/vm/guest_files.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <filesystem>
#include <sys/stat.h>

namespace clew::vm {
namespace {

/// If a command fails, init ends; the kernel then panics, and QEMU stops.
constexpr std::string_view init_start = R"(#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
mkdir -p /proc /sys /dev /tmp /root
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
cd /root
)";

/// Only errors reach the console. The rest keeps work out of the boot and out of the background.
constexpr std::string_view kernel_options =
    "console=ttyS0 nokaslr norandmaps quiet panic=-1 printk.time=0 cryptomgr.notests nowatchdog tsc=reliable";

} // namespace

Qemu::Start prepare_boot(const SnapshotOptions& options, const std::string& archive, const StopFlag& stop) {
  constexpr uint32_t executable = S_IFREG | 0755;
  const GuestParts parts(options.cache_folder, stop);
  GuestFiles files;
  const auto add = [&](const GuestFiles& more) { files.insert(files.end(), more.begin(), more.end()); };
  if (!options.program.empty()) add(program_files(options.program, options.sysroot));
  for (const Mount& mount : options.mounts) add(mounted_files(mount));
  if (!options.kernel.empty()) Blob::of_file(options.kernel);

  const auto module_folder = [&] {
    if (!options.kernel.empty() && options.module_folder.empty())
      throw UserError("with a --kernel of your own, give each module as a .ko file, or give --module-folder");
    return options.module_folder.empty() ? parts.modules() : options.module_folder;
  };
  std::string init(init_start);
  for (const std::filesystem::path module : find_modules(options.modules, module_folder)) {
    files.push_back({"/lib/modules" / module.filename(), executable, Blob::of_file(module)});
    init += fmt::format("insmod {}\n", shell_word(files.back().path));
  }
  if (!options.setup.empty()) init += fmt::format("sh -ec {}\n", shell_word(options.setup));
  add({{"/init", executable, Blob::of_bytes(init + "exec clew-guest serve\n")},
       {"/bin/busybox", executable, Blob::of_file(parts.busybox())},
       {"/bin/clew-guest", executable, Blob::of_file(parts.agent())}});
  write_file(archive, as_archive(files));
  return {{"-kernel", options.kernel.empty() ? parts.kernel() : options.kernel, "-initrd", archive, "-append",
           // A symbolic device interrupts with its pin.
           fmt::format("{}{} {}", kernel_options, options.has_symbolic_hardware ? " pci=nomsi" : "",
                       options.kernel_options)}};
}

} // namespace clew::vm
