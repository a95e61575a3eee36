#include "analysis/stability/library_model.h"

#include "analysis/runtime_code.h"
#include "arch/windows.h"

namespace clew::tracing {
namespace {

using Role = KnownFunction::Role;

constexpr KnownFunction functions[] = {
    {"malloc", Role::Allocate, 0},
    {"calloc", Role::Allocate, 0, 1, -1, true},
    {"aligned_alloc", Role::Allocate, 1, -1, -1, false, 0},
    {"memalign", Role::Allocate, 1, -1, -1, false, 0},
    {"realloc", Role::Reallocate, 1, -1, 0},
    {"free", Role::Free, -1, -1, 0},
    // Its flags may ask for zeros, so what it gives never counts as unwritten.
    {"HeapAlloc", Role::Allocate, 2, -1, -1, true},
    {"HeapReAlloc", Role::Reallocate, 3, -1, 2, true},
    {"HeapFree", Role::Free, -1, -1, 2},
    {"rand", Role::Draw},
    {"random", Role::Draw},
    {"lrand48", Role::Draw},
    {"mrand48", Role::Draw},
    {"drand48", Role::DrawFraction},
    {"srand", Role::Seed},
    {"srandom", Role::Seed},
    {"srand48", Role::Seed},
    {"getenv", Role::Variable},
    {"secure_getenv", Role::Variable},
    {"memcpy", Role::Copy, 2},
    {"memmove", Role::Copy, 2},
};

bool returns_floats_in_argument(const Arch& arch) {
  return arch.id == ArchId::Amd64 || arch.id == ArchId::AArch64;
}

} // namespace

std::unordered_map<uint64_t, const KnownFunction*> known_functions(std::span<const Module> modules) {
  std::unordered_map<uint64_t, const KnownFunction*> found;
  for (const Module& module : modules)
    if (module.is_program || is_runtime(module))
      for (const KnownFunction& function : functions)
        for (const Symbol& symbol : module.image->symbols_named(function.name))
          if (symbol.kind == Symbol::Kind::Function &&
              (function.role != Role::DrawFraction || returns_floats_in_argument(module.image->arch())))
            found.emplace(module.bias + symbol.entry, &function);
  return found;
}

unsigned drawn_bits(const KnownFunction& function, const Arch& arch) {
  if (function.name == "mrand48") return 32;
  return is_windows(arch) ? 15 : 31;
}

} // namespace clew::tracing
