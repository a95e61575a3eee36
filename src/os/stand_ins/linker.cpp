#include "os/stand_ins/linker.h"

#include "base/error.h"
#include "base/text.h"
#include "os/stand_ins/library_start.h"
#include "os/stand_ins/stand_ins.h"
#include "os/stand_ins/variables.h"

namespace clew::stand_in {
namespace {

using Kind = Relocation::Kind;
using Service = Linker::Import::Service;

bool starts_with_any(std::string_view text, std::string_view prefixes) {
  return std::ranges::any_of(words_of(prefixes),
                             [&](std::string_view prefix) { return text.starts_with(prefix); });
}

bool is_of_runtime(const DynamicSymbol& symbol, const Image& program) {
  // Firmware hands much of its work to the shell, and rarely looks at the outcome.
  if (symbol.name == "system") return false;
  const auto is_runtime = [](const std::string& library) {
    return starts_with_any(library,
                           "libc. libm. libpthread. libdl. librt. libgcc_s. libstdc++. libuClibc ld-");
  };
  return starts_with_any(symbol.version, "GLIBC CXXABI GCC_") ||
         starts_with_any(symbol.name, "_ZS _ZNS _ZNKS __cxa_ _Unwind_") ||
         std::ranges::all_of(program.linkage().needed, is_runtime);
}

/// Start-up code looks for these in every program, and only the runtime itself reads type information.
bool goes_without_saying(std::string_view name) {
  return starts_with_any(name, "__gmon_start__ _ITM_ _Jv_ __register_frame_info __deregister_frame_info _ZTI "
                               "_ZTVN10__cxxabiv1 __gxx_personality");
}

/// The program frees such a block itself, which its own allocator could not do with a stand-in's.
bool gives_heap_block(std::string_view name) {
  static const std::vector<std::string_view> names = words_of(
      "strdup strndup __strdup __strndup getline getdelim __getdelim asprintf vasprintf __asprintf_chk");
  return std::ranges::count(names, name) != 0;
}

bool has_own_allocator(const DynamicLinking& linking) {
  return std::ranges::any_of(linking.symbols, [](const DynamicSymbol& symbol) {
    return symbol.is_defined && symbol.name == "free";
  });
}

} // namespace

Linker::Linker(Runtime& runtime) : runtime_(runtime), module_(runtime.system.arch) {
  const DynamicLinking& linking = runtime.linking;
  const std::string name = escaped(runtime.system.program->name());
  if (linking.has_descriptors) throw UserError("--no-libs does not cover {}, which has the ELFv1 ABI", name);
  is_copied_.resize(linking.symbols.size());
  for (const Relocation& relocation : linking.relocations) {
    if (relocation.kind == Kind::Unknown)
      throw UserError("--no-libs does not cover {}, which has a relocation of type {}", name,
                      relocation.addend);
    if (relocation.symbol >= linking.symbols.size() || !runtime.system.program->segment_at(relocation.place))
      throw UserError("{} is damaged: a relocation lies outside it, or has no symbol", name);
    if (relocation.kind == Kind::Copy) is_copied_[relocation.symbol] = true;
  }
  lay_out();
  for (const Relocation& relocation : linking.relocations) relocate(relocation);
}

Service Linker::service_for(const DynamicSymbol& symbol) const {
  if (gives_heap_block(symbol.name) && has_own_allocator(runtime_.linking)) return Service::EndsPath;
  if (find_variable(symbol.name) || runtime_.functions.contains(libc::plain_name(symbol.name)))
    return Service::StandIn;
  if (symbol.is_weak && !symbol.is_defined && symbol.version.empty()) return Service::Missing;
  return symbol.is_data                                    ? Service::Zeros
         : is_of_runtime(symbol, *runtime_.system.program) ? Service::EndsPath
                                                           : Service::ReturnsZero;
}

void Linker::lay_out() {
  constexpr uint64_t unknown_size = 1024;
  const std::vector<DynamicSymbol>& symbols = runtime_.linking.symbols;
  const auto is_function = [&](const DynamicSymbol& symbol) {
    return !find_variable(symbol.name) &&
           (!symbol.is_data || (!symbol.has_type && service_for(symbol) != Service::Zeros));
  };
  // Offsets first: the module's size decides where it lies.
  auto& code = runtime_.code;
  code = {module_.add_function("system call", ModuleFile::Instruction::SystemCall),
          module_.add_function("clone call", ModuleFile::Instruction::SystemCall),
          module_.add_function("return"), module_.add_function("signal return"),
          module_.add_function("thread variable")};
  for (const Variable& variable : variables())
    runtime_.variables[variable.name()] =
        module_.add_variable(variable.name(), variable.size(runtime_.system.arch));
  const uint64_t own_words =
      runtime_.is_detached ? module_.add_variable("own words", runtime_.storage.size()) : 0;
  addresses_.resize(symbols.size());
  for (size_t i = 1; i < symbols.size(); ++i)
    if (!symbols[i].is_defined && !find_variable(symbols[i].name) &&
        service_for(symbols[i]) != Service::Missing)
      addresses_[i] = is_function(symbols[i]) ? module_.add_function(symbols[i].name)
                                              : module_.add_variable(symbols[i].name, unknown_size);
  const uint64_t library_start = module_.add_function(library_start_name);
  file_ = module_.finish();
  base_ = runtime_.module_end - module_.end();

  const uint64_t data = base_ + module_.data_start();
  for (uint64_t* address : {&code.system_call, &code.clone, &code.returned, &code.restorer, &code.descriptor})
    *address += base_;
  for (auto& [name, address] : runtime_.variables) address += data;
  if (runtime_.is_detached) runtime_.library.errno_place = data + own_words;
  for (const DynamicSymbol& symbol : symbols)
    if (const Variable* variable = symbol.is_defined ? find_variable(symbol.name) : nullptr)
      runtime_.variables[variable->name()] = runtime_.bias + symbol.value;
  for (size_t i = 0; i < symbols.size(); ++i) {
    const DynamicSymbol& symbol = symbols[i];
    if (symbol.is_defined || symbol.name.empty())
      addresses_[i] = (symbol.is_absolute ? 0 : runtime_.bias) + symbol.value;
    else if (const Variable* variable = find_variable(symbol.name))
      addresses_[i] = runtime_.variable(variable->name());
    else if (service_for(symbol) != Service::Missing)
      addresses_[i] += is_function(symbol) ? base_ : data;
    if (symbol.name.empty() || (symbol.is_defined && !is_copied_[i])) continue;
    const Service service = service_for(symbol);
    if (service == Service::EndsPath || !goes_without_saying(symbol.name))
      imports_.push_back(
          {symbol.name, service, is_function(symbol) && service != Service::Missing, addresses_[i]});
  }
  imports_.push_back({library_start_name, Service::StandIn, true, base_ + library_start});
}

void Linker::relocate(const Relocation& relocation) {
  const DynamicSymbol& symbol = runtime_.linking.symbols[relocation.symbol];
  const uint64_t place = runtime_.bias + relocation.place,
                 own = addresses_[relocation.symbol] + relocation.addend,
                 shared = symbol.has_stub ? runtime_.bias + symbol.value + relocation.addend : own;
  const auto patch = [&](uint64_t number, unsigned word = 0) {
    const Arch& arch = runtime_.system.arch;
    patches_.push_back({place + word * arch.word_bytes(), Value(number, arch.word_bits)});
  };
  const uint64_t thread_offset = symbol.value + relocation.addend + runtime_.storage.variables_offset();
  if (relocation.kind == Kind::Indirect || (symbol.is_indirect && symbol.is_defined))
    return runtime_.indirect_slots.push_back({place, own});
  switch (relocation.kind) {
  case Kind::Absolute: return patch(shared);
  case Kind::Call: return patch(own);
  case Kind::Branch: return branches_.push_back({place, own});
  case Kind::PcRelative: return patches_.push_back({place, Value(shared - place, 32)});
  case Kind::ThreadOffset: return patch(thread_offset);
  case Kind::NegatedThreadOffset: return patch(2 * relocation.addend - thread_offset);
  case Kind::Descriptor: return patch(runtime_.code.descriptor), patch(thread_offset, 1);
  case Kind::ThreadModule: return patch(1);
  case Kind::ModuleOffset: return patch(symbol.value + relocation.addend - runtime_.storage.module_bias());
  default: break;
  }
}

bool Linker::is_defined_by_program(std::string_view variable) const {
  const std::vector<DynamicSymbol>& symbols = runtime_.linking.symbols;
  bool is_defined = false;
  for (size_t i = 0; i < symbols.size(); ++i) {
    if (!symbols[i].is_defined || runtime_.bias + symbols[i].value != runtime_.variable(variable)) continue;
    if (is_copied_[i]) return false;
    is_defined = true;
  }
  return is_defined;
}

void Linker::apply(Machine& machine) const {
  AddressSpace& memory = machine.memory();
  const uint64_t data = base_ + module_.data_start();
  memory.map({base_, data, Read | Execute, file_, 0, std::string(stand_ins_name)});
  memory.map({data, base_ + module_.end(), Read | Write});
  for (const auto& [place, value] : patches_)
    if (memory.mappings().find(place + value.width() / 8 - 1))
      memory.write(place, machine.in_byte_order(value));
}

} // namespace clew::stand_in
