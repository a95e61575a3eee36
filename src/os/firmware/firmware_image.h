#pragma once

#include "loader/image.h"
#include "os/firmware/cortex_m.h"

namespace clew {

/// A raw image, an Intel HEX file or a bare-metal ELF file, with what the user need not say filled in.
struct FirmwareImage {
  std::unique_ptr<const Image> image; ///< its entry point is the first pc
  bool is_cortex_m = false;
  cortex_m::Profile profile = cortex_m::Profile::Unknown;
  uint64_t stack_top = 0;
  std::vector<AddressRange> ram;
};

/// Whether the file says so itself: it is Intel HEX, or an ARM program that starts with a vector table.
bool is_firmware(const std::string& path);

/// The launch has a board. Throws `UserError`.
FirmwareImage load_firmware(const Launch& launch);

} // namespace clew
