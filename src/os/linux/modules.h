// The programs and libraries in a guest's memory.
#pragma once

#include "cpu/state.h"
#include "loader/image.h"

namespace clew {

struct System;

/// An image where it was loaded.
struct Module {
  const Image* image = nullptr; ///< lives as long as the system; one file always has the same
  uint64_t bias = 0;            ///< an address in memory less the same address in the image
  std::string_view name;        ///< the last component of the image's name, such as "libc.so.6"
  bool is_program = false;

  bool holds(uint64_t address) const {
    return address - bias >= image->layout().start && address - bias < image->layout().end;
  }
};

Module module_of(const Image& image, uint64_t bias);

/// The program, and then the libraries that are mapped.
std::vector<Module> loaded_modules(const System& system, const State& state);
std::optional<Module> module_at(const System& system, const State& state, uint64_t address);

/// A place in a guest's code.
struct Location {
  uint64_t address = 0;
  std::optional<Module> module;
};

/// The pc, or if that is in a library, the program's own call that seems to have led there.
Location program_location(const System& system, const State& state);

} // namespace clew
