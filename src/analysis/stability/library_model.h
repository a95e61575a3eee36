// The functions of the C library whose results have a cause of their own, or whose stand-ins move data.
#pragma once

#include "analysis/engine.h"

namespace clew::tracing {

struct KnownFunction {
  enum class Role : uint8_t { Allocate, Reallocate, Free, Draw, DrawFraction, Seed, Variable, Copy };
  std::string_view name;
  Role role;
  /// Which arguments are the size, what that is multiplied by, and the old block; -1 for none.
  int8_t size = -1, count = -1, block = -1;
  bool clears = false;
  int8_t alignment = -1; ///< the argument that asks for one
};

/// By their first instruction, in the modules that are loaded.
std::unordered_map<uint64_t, const KnownFunction*> known_functions(std::span<const Module> modules);

/// Of the numbers that a function with the role Draw gives.
unsigned drawn_bits(const KnownFunction& function, const Arch& arch);

} // namespace clew::tracing
