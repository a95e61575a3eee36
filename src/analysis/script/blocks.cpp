#include "analysis/script/blocks.h"

#include "analysis/script/access.h"
#include "arch/x86.h"
#include "cpu/flow_graph.h"
#include "loader/elf_file.h"
#include "loader/elf_writer.h"
#include "loader/linking.h"

namespace clew::script {
namespace {

/// Adds the block's instructions, as far as the limit allows. Returns whether more may follow.
bool add_piece(BlockOutline& outline, const ir::Block& block, BlockLimit limit) {
  std::vector<size_t> starts;
  for (const ir::Instruction& at : block.code)
    if (at.code == ir::Code::Mark) starts.push_back(at.detail);
  starts.push_back(block.bytes.size());
  for (size_t index = 0; index + 1 < starts.size(); ++index) {
    const size_t size = starts[index + 1] - starts[index];
    if (!outline.bytes.empty() &&
        (outline.bytes.size() + size > limit.bytes || outline.instructions.size() >= limit.instructions)) {
      outline.targets = {block.address + starts[index]};
      return false;
    }
    outline.instructions.push_back(block.address + starts[index]);
    outline.bytes += block.bytes.substr(starts[index], size);
  }
  outline.targets.clear();
  for (const ir::Instruction& at : block.code) {
    if (at.code != ir::Code::Exit && at.code != ir::Code::ExitIf) continue;
    const ir::Instruction& target = block.code[at.code == ir::Code::Exit ? at.a : at.b];
    if (target.code == ir::Code::Constant && at.jump() <= ir::Jump::SystemCall)
      outline.targets.push_back(target.number());
  }
  outline.kind = kind_of(block.code.back().jump());
  return outline.kind == JumpKind::Boring &&
         outline.targets == std::vector{block.address + block.bytes.size()};
}

} // namespace

std::optional<BlockOutline> outline_block(Project& project, const State& state, uint64_t address,
                                          BlockLimit limit) {
  State copy = state;
  Machine& machine = project.enter(copy);
  const uint64_t start = project.arch().code_address(address);
  if (copy.memory().accessible(start, 1, Read) == 0) return std::nullopt;
  edit_trail(copy).is_strict = false;
  machine.reachable(start, limit.bytes, Execute);
  BlockOutline outline;
  for (const ir::Block* block = nullptr; !block || add_piece(outline, *block, limit);) {
    machine.jump(address + outline.bytes.size());
    if (!(block = machine.block_at_pc())) break;
  }
  return outline.bytes.empty() ? std::nullopt : std::optional(std::move(outline));
}

std::vector<MemoryAccess> foresee_accesses(Project& project, const State& state) {
  State copy = state;
  Machine& machine = project.enter(copy);
  const ir::Block* block = machine.block_at_pc();
  if (!block) return {};
  std::vector<MemoryAccess> accesses;
  std::vector<Value> values(block->code.size());
  Value goes_on = Value::truth(true);
  for (size_t place = 0; place < values.size() && !goes_on.is(0); ++place) {
    const ir::Instruction& at = block->code[place];
    const auto operand = [&](unsigned index) {
      return index < at.arity ? values[std::array{at.a, at.b, at.c}[index]] : Value();
    };
    Value& value = values[place] = Value(0, std::max<unsigned>(at.width, 1));
    if (at.code == ir::Code::Mark && at.detail != 0) break;
    if (at.code == ir::Code::Constant) value = {at.number(), at.width};
    if (at.code == ir::Code::Get) value = machine.registers().get(at.detail);
    if (at.code == ir::Code::Decide) value = operand(0);
    if (at.code == ir::Code::ExitIf) goes_on = goes_on & ~operand(0);
    if (at.is_operation()) value = apply(at.operation(), operand(0), operand(1), operand(2));
    if (at.code == ir::Code::Lanes)
      value = apply_lanes(static_cast<Op>(at.detail), at.operand_width, operand(0), operand(1), operand(2));
    if (at.code == ir::Code::Load) value = load(machine, operand(0), at.width / 8).value();
    if (const bool is_write = at.code == ir::Code::Store; is_write || at.code == ir::Code::Load)
      accesses.push_back(
          {is_write, operand(0), machine.in_byte_order(is_write ? operand(1) : value), goes_on});
  }
  return accesses;
}

std::vector<FlowNode> recover_flow(Project& project, uint64_t entry, std::vector<uint64_t> functions) {
  const Module& program = project.modules()[0];
  const ImageLayout& layout = program.image->layout();
  FlowGraph graph(project.program().translator, project.loaded_state().memory(), program.bias + layout.start,
                  program.bias + layout.end);
  for (const Symbol& symbol : program.image->symbols())
    if (symbol.kind == Symbol::Kind::Function) functions.push_back(program.bias + symbol.pointer);
  graph.name_functions(functions);
  graph.add_root(entry);
  graph.grow();

  std::vector<FlowNode> nodes;
  for (const auto& [address, block] : graph.blocks()) {
    if (!nodes.empty() && address - nodes.back().address < nodes.back().size)
      nodes.back() = {nodes.back().address, address - nodes.back().address, nodes.back().function, {address}};
    nodes.push_back({address, block.end() - address,
                     graph.functions().contains(address) ? address : block.function, block.successors,
                     block.callee, block.calls, block.returns});
  }
  return nodes;
}

std::map<std::string_view, uint64_t> import_slots(const Image& image) {
  const DynamicLinking linking = read_linking(image);
  std::map<std::string_view, uint64_t> slots;
  for (const Relocation::Kind kind : {Relocation::Kind::Call, Relocation::Kind::Absolute})
    for (const Relocation& relocation : linking.relocations)
      if (relocation.kind == kind && relocation.symbol != 0 && relocation.symbol < linking.symbols.size())
        slots.emplace(linking.symbols[relocation.symbol].name, relocation.place);
  return slots;
}

// Each stub is run, since it has another form on every architecture and with every linker.
std::map<std::string, uint64_t> find_stubs(Project& project) {
  const Module& program = project.modules()[0];
  const Arch& arch = project.arch();
  const std::vector<Section> sections = sections_of(*program.image);
  State marked = project.loaded_state();
  // A slot then leads to its own number, in a part of memory that has no code.
  const uint64_t marks = project.program().extern_range().end();
  std::vector<std::string_view> names;
  for (const auto& [name, place] : import_slots(*program.image)) {
    if (marked.memory().accessible(program.bias + place, arch.word_bytes(), 0) < arch.word_bytes()) continue;
    marked.memory().write(program.bias + place,
                          project.enter(marked).in_byte_order({marks + 4 * names.size(), arch.word_bits}));
    names.push_back(name);
  }
  for (const char* name : {".got", ".got.plt"})
    if (const auto table = std::ranges::find(sections, name, &Section::name);
        table != sections.end() && arch.id == ArchId::X86)
      marked.thread().registers.set(x86_slot::bx, program.bias + table->address);

  std::map<std::string, uint64_t> stubs;
  Stepper& stepper = project.stepper();
  stepper.stops.procedures = std::make_shared<const Procedures>();
  const uint64_t stride = arch.id == ArchId::Amd64 || arch.id == ArchId::X86 ? 8
                          : arch.id == ArchId::S390x                         ? 32
                                                                             : 4;
  for (const Section& section : sections) {
    if (!section.name.starts_with(".plt") || !(section.flags & SHF_EXECINSTR)) continue;
    const uint64_t start = program.bias + section.address;
    for (uint64_t address = start; address - start < section.size && program.holds(address);
         address += stride) {
      auto state = std::make_unique<State>(marked);
      state->thread().pc = address;
      Successors next;
      stepper.step(std::move(state), {}, next);
      const uint64_t slot = next.states.empty() ? names.size() : (next.states[0]->thread().pc - marks) / 4;
      if (slot < names.size()) stubs.emplace(names[slot], address);
    }
  }
  return stubs;
}

std::vector<Section> sections_of(const Image& image) {
  const ElfFile elf(image.file()->bytes());
  const std::vector<GElf_Shdr> headers = elf.sections();
  if (elf.header().e_shstrndx >= headers.size()) return {};
  const GElf_Shdr& names = headers[elf.header().e_shstrndx];
  std::vector<Section> sections;
  sections.reserve(headers.size());
  for (const GElf_Shdr& header : headers)
    sections.push_back({std::string(string_at(elf.text(names.sh_offset, names.sh_size), header.sh_name)),
                        header.sh_addr, header.sh_size, header.sh_offset, header.sh_flags});
  return sections;
}

std::shared_ptr<const Blob> flat_image(const Arch& arch, std::string_view bytes, uint64_t base) {
  ElfWriter writer(arch);
  // What shares the first page would otherwise show the file's header.
  const std::string padded = std::string(offset_in_page(base), 0).append(bytes);
  writer.load(page_of(base), padded, std::max<size_t>(padded.size(), 1), PF_R | PF_W | PF_X);
  // An entry point of 0 would mean none. The script chooses the real one.
  return writer.finish({.e_entry = std::max<uint64_t>(base, 4)});
}

} // namespace clew::script
