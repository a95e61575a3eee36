#pragma once

#include "base/blob.h"

#include <dlfcn.h>
#include <elfutils/libdw.h>
#include <vector>

namespace clew {

/// The library's functions, without their prefix. All are null if it is not installed.
struct Libdw {
  void* library = dlopen("libdw.so.1", RTLD_LAZY);
#define CLEW_LIBDW_FUNCTION(name)                                                                            \
  decltype(&dwarf_##name) name /* NOLINT(bugprone-macro-parentheses): it is a declarator */ =                \
      library ? reinterpret_cast<decltype(&dwarf_##name)>(dlsym(library, "dwarf_" #name)) : nullptr;
  CLEW_LIBDW_FUNCTION(begin_elf)
  CLEW_LIBDW_FUNCTION(end)
  CLEW_LIBDW_FUNCTION(get_units)
  CLEW_LIBDW_FUNCTION(getsrclines)
  CLEW_LIBDW_FUNCTION(onesrcline)
  CLEW_LIBDW_FUNCTION(lineaddr)
  CLEW_LIBDW_FUNCTION(lineno)
  CLEW_LIBDW_FUNCTION(linesrc)
  CLEW_LIBDW_FUNCTION(linebeginstatement)
  CLEW_LIBDW_FUNCTION(lineendsequence)
  CLEW_LIBDW_FUNCTION(child)
  CLEW_LIBDW_FUNCTION(siblingof)
  CLEW_LIBDW_FUNCTION(tag)
  CLEW_LIBDW_FUNCTION(attr)
  CLEW_LIBDW_FUNCTION(attr_integrate)
  CLEW_LIBDW_FUNCTION(formstring)
  CLEW_LIBDW_FUNCTION(formudata)
  CLEW_LIBDW_FUNCTION(formref_die)
  CLEW_LIBDW_FUNCTION(getlocation)
  CLEW_LIBDW_FUNCTION(getlocations)
  CLEW_LIBDW_FUNCTION(ranges)
  CLEW_LIBDW_FUNCTION(aggregate_size)
  CLEW_LIBDW_FUNCTION(srclang)
  CLEW_LIBDW_FUNCTION(getcfi)
  CLEW_LIBDW_FUNCTION(getcfi_elf)
  CLEW_LIBDW_FUNCTION(cfi_end)
  CLEW_LIBDW_FUNCTION(cfi_addrframe)
  CLEW_LIBDW_FUNCTION(frame_info)
  CLEW_LIBDW_FUNCTION(frame_cfa)
#undef CLEW_LIBDW_FUNCTION
};

const Libdw& libdw();

/// A file as libdw sees it.
class DwarfFile {
public:
  explicit DwarfFile(const Blob& file);
  DwarfFile(const DwarfFile&) = delete;
  DwarfFile& operator=(const DwarfFile&) = delete;
  ~DwarfFile();

  /// The entry of each compilation unit; none if there is no DWARF, or no libdw.
  std::vector<Dwarf_Die> units() const;

  Elf* elf = nullptr;
  Dwarf* dwarf = nullptr;

private:
  /// libelf writes to the section headers when it unpacks a compressed section.
  std::string copy_;
};

} // namespace clew
