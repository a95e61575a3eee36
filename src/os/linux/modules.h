// The programs and libraries in a guest's memory.
#pragma once

#include "cpu/state.h"
#include "loader/image.h"

namespace clew {

class Linux;

/// An image where it was loaded.
struct Module {
  const Image* image = nullptr; ///< lives as long as the kernel; one file always has the same
  uint64_t bias = 0;            ///< an address in memory less the same address in the image
  std::string_view name;        ///< the last component of the image's name, such as "libc.so.6"
  bool is_program = false;
};

/// The module that `address` lies in, if it is mapped from an ELF file or is the program's own.
std::optional<Module> module_at(const Linux& kernel, const State& state, uint64_t address);

/// It is at the same place in every state.
Module program_module(const Linux& kernel);

/// The program, its interpreter if it has one, and then every library that is loaded before `main`.
std::span<const Image* const> startup_images(const Linux& kernel);

/// The last component of the image's name.
std::string_view module_name(const Image& image);

/// Such as "main+0x1c (crackme, 0x11a5, check.c:12)", with the address as objdump shows it. Safe to print.
std::string describe_address(const Linux& kernel, const State& state, uint64_t address);

} // namespace clew
