#include "analysis/runtime_code.h"

#include "os/stand_ins/stand_ins.h"

namespace clew {

namespace {

/// MinGW's libraries come after the program's plain functions, and before its inline, cold and start-up ones.
std::optional<AddressRange> linked_by_mingw(const Module& program) {
  const std::vector<Symbol> first = program.image->symbols_named("__do_global_dtors");
  const Segment* code = first.empty() ? nullptr : program.image->segment_at(first[0].address);
  if (!code) return std::nullopt;
  uint64_t end = code->address + code->memory_size;
  for (const auto& symbol : program.image->symbols())
    if (symbol.address > first[0].address &&
        (symbol.name == "main" || symbol.name == "wmain" || symbol.name.starts_with("_Z") ||
         symbol.name.starts_with("_GLOBAL_") || symbol.name.ends_with(".cold")))
      end = std::min(end, symbol.address);
  return AddressRange{program.bias + first[0].address, end - first[0].address};
}

} // namespace

bool is_runtime(const Module& module) {
  constexpr std::string_view prefixes[] = {
      "libc.",          "libm.", "libstdc++.", "libc++",      "libstdc++-", "libgcc_s_",
      "libwinpthread-", "msvcp", "libgcc_s.",  "libpthread.", "libubsan.",  "libasan.",
      "libclang_rt.",   "ld-",   "ld.",        "ld64."};
  return !module.is_program &&
         (module.name == stand_ins_name || std::ranges::any_of(prefixes, [&](std::string_view prefix) {
            return module.name.starts_with(prefix);
          }));
}

std::optional<AddressRange> linked_library(const Module& program) {
  if (program.image->pe()) return linked_by_mingw(program);
  const std::vector<Symbol> found = program.image->symbols_named("__libc_start_main");
  if (found.empty()) return std::nullopt;
  return AddressRange{program.bias + found[0].address, program.image->layout().end - found[0].address};
}

uint64_t end_of_start_up(const Module& program) {
  const std::vector<Symbol> last = program.image->symbols_named("__gcc_deregister_frame");
  return last.empty() ? 0 : program.bias + last[0].address + 1;
}

void for_function(ResolverWatch& resolvers, const Module& module, std::string_view name,
                  const std::function<void(uint64_t)>& act) {
  for (const Symbol& symbol : module.image->symbols_named(name)) {
    if (symbol.kind == Symbol::Kind::Function) act(module.bias + symbol.entry);
    if (symbol.kind == Symbol::Kind::Indirect)
      resolvers.watch(module.bias + symbol.entry, [act](Machine&, uint64_t chosen) { act(chosen); });
  }
}

} // namespace clew
