// What a dynamic loader needs to know to link an image.
#pragma once

#include "loader/image.h"

namespace clew {

struct DynamicSymbol {
  std::string_view name;
  std::string_view version; ///< that an import asks for, such as "GLIBC_2.34"
  uint64_t value = 0;
  bool is_defined = false, is_weak = false, is_data = false, is_indirect = false;
  bool is_absolute = false; ///< whether `value` stays as it is when the image moves
  bool has_type = true;
  /// Of an import: whether `value` is the stub that stands for it wherever its address is taken.
  bool has_stub = false;
};

struct Relocation {
  enum class Kind : uint8_t {
    Absolute,   ///< the symbol, or else the image's bias, plus the addend
    Call,       ///< the function itself, never its stub
    Branch,     ///< the same, but the place is an instruction that must lead there
    PcRelative, ///< four bytes
    Copy,
    Indirect, ///< what the resolver at the addend returns
    ThreadOffset,
    NegatedThreadOffset, ///< plus the addend
    ThreadModule,
    ModuleOffset,
    Descriptor, ///< a function that gives the offset from the thread pointer, and a word for its use
    Unknown,    ///< the addend is its type
  };
  Kind kind;
  uint64_t place;
  uint32_t symbol = 0;
  int64_t addend = 0; ///< also where the file keeps it at the place
};

struct DynamicLinking {
  struct Array {
    uint64_t address = 0, size = 0;
  };
  std::vector<DynamicSymbol> symbols;
  /// With those that RELR and MIPS's GOT imply.
  std::vector<Relocation> relocations;
  uint64_t init = 0, fini = 0;
  Array preinit_array, init_array, fini_array;
  Array thread_data; ///< the part of the thread-local storage that the file holds
  uint64_t thread_size = 0, thread_alignment = 1; ///< of all of it
  Array read_only;                                ///< once it is relocated
  bool has_soft_floats = false; ///< whether they are passed as integers, where they need not be
  bool has_descriptors = false; ///< whether a function pointer is the address of one
};

/// The type of an IRELATIVE relocation.
std::optional<uint32_t> indirect_relocation(uint16_t machine);

/// Its texts live as long as the image.
DynamicLinking read_linking(const Image& image);

} // namespace clew
