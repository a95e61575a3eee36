// Loading, symbols, hooks and first states.
#include "analysis/script/blocks.h"
#include "api/clew.h"
#include "base/error.h"
#include "base/text.h"
#include "bindings/script/handles.h"
#include "loader/disassembly.h"
#include "os/libc/call.h"

namespace clew::python {
namespace {

using namespace script;

const Arch& arch_called(const std::string& name) {
  const Arch* arch = arch_named(name);
  if (!arch) throw UserError("Clew does not provide the architecture {}", escaped(name));
  return *arch;
}

ProjectHandle open_project(const nb::bytes& path, std::optional<uint64_t> base, bool wants_libraries,
                           const std::vector<nb::bytes>& folders) {
  Loading loading{.path = to_string(path), .base = base, .wants_libraries = wants_libraries};
  for (const nb::bytes& folder : folders) loading.library_folders.push_back(to_string(folder));
  loading.cache_folder = default_cache_folder();
  return {std::make_shared<Project>(loading, python_terms())};
}

ProjectHandle open_flat(const nb::bytes& code, const std::string& arch, uint64_t base) {
  const Loading loading{.path = "/dev/null",
                        .contents = flat_image(arch_called(arch), to_string(code), base)};
  return {std::make_shared<Project>(loading, python_terms())};
}

const Module& module_at_index(const ProjectHandle& self, size_t index) {
  if (index >= self.project->modules().size()) throw nb::index_error();
  return self.project->modules()[index];
}

nb::object describe_symbol(const Symbol& symbol) {
  return nb::make_tuple(to_name(symbol.name), symbol.pointer, symbol.size, static_cast<int>(symbol.kind));
}

nb::list describe_modules(const ProjectHandle& self) {
  nb::list all;
  for (const Module& module : self.project->modules()) {
    const ImageLayout& layout = module.image->layout();
    nb::list segments, needed;
    for (const Segment& part : layout.segments)
      segments.append(
          nb::make_tuple(part.address, part.memory_size, part.file_offset, part.file_size, part.protection));
    for (const std::string& name : module.image->linkage().needed) needed.append(to_name(name));
    all.append(nb::make_tuple(to_name(module.name), to_name(module.image->file()->path()), module.bias,
                              layout.entry, layout.position_independent,
                              layout.executable_stack.value_or(false), segments, needed));
  }
  return all;
}

void bind_symbols(nb::class_<ProjectHandle>& project) {
  project.def("modules", describe_modules)
      .def("symbols",
           [](const ProjectHandle& self, size_t index) {
             nb::list all;
             for (const Symbol& symbol : module_at_index(self, index).image->symbols())
               all.append(describe_symbol(symbol));
             return all;
           })
      .def("symbol_named",
           [](const ProjectHandle& self, size_t index, const std::string& name) {
             const std::vector<Symbol> found = module_at_index(self, index).image->symbols_named(name);
             return found.empty() ? nb::none() : describe_symbol(found[0]);
           })
      .def("symbol_at",
           [](const ProjectHandle& self, size_t index, uint64_t address) {
             const std::optional<Symbol> found = module_at_index(self, index).image->symbol_at(address);
             return found ? describe_symbol(*found) : nb::none();
           })
      .def("sections",
           [](const ProjectHandle& self, size_t index) {
             nb::list all;
             for (const Section& section : sections_of(*module_at_index(self, index).image))
               all.append(nb::make_tuple(to_name(section.name), section.address, section.size, section.offset,
                                         section.flags));
             return all;
           })
      .def("slots",
           [](const ProjectHandle& self, size_t index) {
             nb::dict by_name;
             for (const auto& [name, place] : import_slots(*module_at_index(self, index).image))
               by_name[to_name(name)] = place;
             return by_name;
           })
      .def("stubs",
           [](const ProjectHandle& self) {
             nb::dict by_name;
             for (const auto& [name, address] : find_stubs(*self.project)) by_name[to_name(name)] = address;
             return by_name;
           })
      .def("resolve",
           [](const ProjectHandle& self, uint64_t resolver) { return self.project->resolve(resolver); });
}

/// As far as it is there.
nb::bytes read_loaded(const ProjectHandle& self, uint64_t address, uint32_t size) {
  const AddressSpace& memory = self.project->loaded_state().memory();
  std::string bytes(memory.accessible(address, size, 0), 0);
  bytes.resize(memory.read_bytes(address, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()}));
  return to_bytes(bytes);
}

Path entry_state(const ProjectHandle& self, const nb::list& words, const nb::list& environment,
                 bool is_midway) {
  Arguments arguments;
  for (const nb::handle word : words) arguments.words.push_back(to_byte_bits(word));
  for (const nb::handle variable : environment) arguments.environment.push_back(to_byte_bits(variable));
  return {self.project, self.project->entry_state(arguments, is_midway)};
}

nb::object outline(const ProjectHandle& self, const Path* path, uint64_t address, uint16_t bytes,
                   uint16_t instructions) {
  if (path && path->project != self.project) fail(PyExc_ValueError, "the state belongs to another project");
  const std::optional<BlockOutline> found = outline_block(
      *self.project, path ? *path->state : self.project->loaded_state(), address, {bytes, instructions});
  if (!found) return nb::none();
  return nb::make_tuple(to_bytes(found->bytes), found->instructions, name_of(found->kind), found->targets);
}

nb::list flow(const ProjectHandle& self, uint64_t entry, std::vector<uint64_t> functions) {
  nb::list all;
  for (const FlowNode& node : recover_flow(*self.project, entry, std::move(functions)))
    all.append(nb::make_tuple(node.address, node.size, node.function, node.successors, node.callee,
                              node.calls, node.returns));
  return all;
}

nb::list listing(const std::string& arch, uint64_t address, const nb::bytes& code) {
  nb::list all;
  for (const Disassembled& line :
       disassemble(arch_called(arch), address, {reinterpret_cast<const uint8_t*>(code.c_str()), code.size()}))
    all.append(nb::make_tuple(line.address, line.text));
  return all;
}

} // namespace

void bind_project(nb::module_& module, nb::class_<ProjectHandle>& project) {
  module.def("disassemble", listing);
  module.def("plain_name", [](const std::string& symbol) { return to_name(libc::plain_name(symbol)); });
  module.def("stand_in_names", [] {
    nb::list names;
    for (const std::string_view name : StandIns::names()) names.append(to_name(name));
    return names;
  });
  project.def_static("open", open_project, "path"_a, "base"_a.none(), "wants_libraries"_a, "folders"_a)
      .def_static("open_flat", open_flat)
      .def_prop_ro("arch", [](const ProjectHandle& self) { return std::string(self.project->arch().name); })
      .def_prop_ro("extern_range",
                   [](const ProjectHandle& self) {
                     const AddressRange range = self.project->program().extern_range();
                     return nb::make_tuple(range.start, range.end());
                   })
      .def("read", read_loaded)
      .def("patch", [](const ProjectHandle& self, uint64_t address,
                       const nb::bytes& bytes) { return self.project->patch(address, to_string(bytes)); })
      .def("entry_state", entry_state)
      .def("blank_state",
           [](const ProjectHandle& self) { return Path(self.project, self.project->blank_state()); })
      .def("outline", outline, "path"_a.none(), "address"_a, "bytes"_a, "instructions"_a)
      .def("hook",
           [](const ProjectHandle& self, uint64_t address, const std::string& stand_in) {
             self.project->hook(
                 address,
                 {stand_in.empty() ? Procedure::Kind::Script : Procedure::Kind::StandIn, stand_in, address});
           })
      .def("flow", flow)
      .def("unhook", [](const ProjectHandle& self, uint64_t address) { self.project->unhook(address); });
  bind_symbols(project);
}

} // namespace clew::python
