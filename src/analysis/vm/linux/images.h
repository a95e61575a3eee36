// ELF files for code that lies in a guest's memory, linked where it lies.
#pragma once

#include "base/blob.h"
#include "memory/address_space.h"
#include "os/launch.h"

namespace clew::vm {

struct KernelSymbol {
  std::string name;
  uint64_t address = 0;
  uint64_t size = 0; ///< 0 if it reaches to the next
};

/// From the tables that Linux 6.0 and later point to in their VMCOREINFO note; empty if there is none.
std::vector<KernelSymbol> find_kallsyms(const Blob& physical, const AddressSpace& memory);
/// From a copy of /proc/kallsyms or a System.map. Throws `UserError`.
std::vector<KernelSymbol> read_kallsyms(const std::string& path);

struct ImagePart {
  AddressRange range;
  uint64_t saved = 0; ///< how many of its bytes the file holds
  bool is_code = false;
};
std::shared_ptr<const Blob> image_of(const AddressSpace& memory, std::span<const ImagePart> parts,
                                     std::vector<KernelSymbol> symbols);
/// Without symbols that show its bounds, it is only the page at `pc`.
std::shared_ptr<const Blob> kernel_image_of(const AddressSpace& memory, std::vector<KernelSymbol> symbols,
                                            uint64_t pc);

} // namespace clew::vm
