#include "analysis/drivers/c_writer.h"

#include "analysis/drivers/c_block.h"
#include "arch/x86_machine.h"

#include <fmt/core.h>
#include <sstream>

namespace clew::drivers {
namespace {

/// The way of setting the flags that the block was lifted for, if it reads them.
std::optional<uint64_t> flags_assumed(const ir::Block& block) {
  const auto found = std::ranges::find(block.assumptions, x86_slot::cc_op, &ir::Assumption::slot);
  return found == block.assumptions.end() ? std::nullopt : std::optional(found->value);
}

std::vector<uint64_t> jump_targets(const ir::Block& block) {
  std::vector<uint64_t> targets;
  for (const ir::Instruction& at : block.code) {
    if (at.code != ir::Code::Exit && at.code != ir::Code::ExitIf) continue;
    const ir::Instruction& target = block.code[at.code == ir::Code::Exit ? at.a : at.b];
    if (target.code == ir::Code::Constant && (at.jump() == ir::Jump::Plain || at.jump() == ir::Jump::System))
      targets.push_back(target.number());
  }
  return targets;
}

std::string indented(const std::string& statements, const char* margin) {
  std::string text;
  std::istringstream lines(statements);
  for (std::string line; std::getline(lines, line);) text += margin + line + '\n';
  return text;
}

class Writer {
public:
  Writer(const Unit& unit, const BlockSet& blocks) : unit_(unit) {
    // A fork or a device may have cut a block short.
    for (const ir::Block* block : blocks)
      if (const ir::Block*& kept = blocks_[block->address][flags_assumed(*block)];
          !kept || kept->bytes.size() < block->bytes.size())
        kept = block;
    for (const auto& [address, variants] : blocks_)
      if (const Unit::Extent* function = unit.extent_at(address);
          function && function->start == address && !function->name.ends_with(".cold"))
        functions_[address] = identifier(function->name);
    for (size_t before = ~size_t{0}; std::exchange(before, needing_flags_.size()) != needing_flags_.size();)
      for (const auto& [address, variants] : blocks_)
        for (const auto& [flags, block] : variants)
          if (block->reads.intersects(amd64().flags) ||
              (!block->kills.contains(x86_slot::cc_op) && passes_flags(*block)))
            needing_flags_.insert(address);
  }

  std::string write() {
    std::string text = "// Recovered by clew driver reverse. Labels are offsets in the module's "
                       "functions.\n#include \"host.h\"\n\n";
    SlotSet used;
    for (const auto& [address, variants] : blocks_)
      for (const auto& [flags, block] : variants) used = used | block->reads | block->writes;
    for (size_t slot = 0; slot < amd64_machine().slots.size(); ++slot)
      if (used.contains(slot) || slot <= x86_slot::direction ||
          (slot >= x86_slot::general && slot < x86_slot::general + 16))
        text += fmt::format("#define {} cpu[{}]\n", amd64_machine().slots[slot].name, slot);
    text += '\n';
    for (const auto& [address, name] : functions_) text += fmt::format("static void {}(void);\n", name);
    for (const auto& [address, name] : functions_) text += function(address);
    text += "\nvoid call(uint64_t address) {\n  switch (address) {\n";
    for (const auto& [address, name] : functions_)
      text += fmt::format("  case {:#x}: {}(); break;\n", address, name);
    return text + "  default: kernel(address), rsp += 8;\n  }\n}\n";
  }

private:
  std::string identifier(std::string name) {
    std::ranges::replace_if(
        name, [](unsigned char one) { return !std::isalnum(one); }, '_');
    for (name.insert(0, "driver_"); !names_.insert(name).second;) name += '_';
    return name;
  }

  std::string label(uint64_t address) const {
    const Unit::Extent* part = unit_.extent_at(address);
    return part && part->start == entry_ ? fmt::format("at_{:x}", address - entry_)
                                         : fmt::format("far_{:x}", address & 0xffffff);
  }

  bool passes_flags(const ir::Block& block) const {
    return std::ranges::any_of(jump_targets(block),
                               [&](uint64_t next) { return needing_flags_.contains(next); });
  }

  std::string go_to(uint64_t address) {
    if (!blocks_.contains(address)) return fmt::format("unexplored({:#x});", address);
    labelled_.insert(address);
    return fmt::format("goto {};", label(address));
  }

  /// No call keeps the flags.
  std::string without_flags(uint64_t address) const {
    return needing_flags_.contains(address) ? "cc_op = NO_FLAGS;\n" : "";
  }

  /// With the return address on the stack, which it takes off.
  std::string call(const std::string& target, std::optional<uint64_t> known) const {
    if (!known) return fmt::format("call({});", target);
    if (functions_.contains(*known)) return functions_.at(*known) + "();";
    if (unit_.holds(*known)) return fmt::format("unexplored({:#x});", *known);
    const std::string_view name = unit_.import_at(*known);
    if (name == return_thunk) return "rsp += 8;";
    if (const std::optional<Slot> slot = thunk_register(name))
      return fmt::format("call({});", amd64().slots[*slot].name);
    const std::optional<Accessor> accessor = accessor_at(unit_, *known);
    if (!accessor)
      return fmt::format("kernel({:#x}), rsp += 8; // {}", *known, identifier_text(unit_.describe(*known)));
    return fmt::format(fmt::runtime(accessor->is_config
                                        ? accessor->writes
                                              ? "io_write(CONFIG, u32(rsi), {0}, rdx), rax = 0"
                                              : "store(rdx, {0}, io_read(CONFIG, u32(rsi), {0})), rax = 0"
                                    : accessor->writes ? "mapped_write(rsi, {0}, rdi)"
                                                       : "rax = mapped_read(rdi, {0})"),
                       accessor->size) +
           ", rsp += 8;";
  }

  static std::string identifier_text(std::string name) { return std::erase(name, '\\'), name; }

  std::string leave(const ir::Block& block, ir::Jump jump, const std::string& target,
                    std::optional<uint64_t> known) {
    const uint64_t next = block.address + block.bytes.size();
    if (jump == ir::Jump::Return) return "return;";
    if (jump == ir::Jump::Call) return call(target, known) + '\n' + without_flags(next) + go_to(next);
    if (jump != ir::Jump::Plain) return fmt::format("unexplored({:#x});", next);
    if (known && unit_.holds(*known) && (*known == entry_ || !functions_.contains(*known)))
      return go_to(*known);
    return "{ " + call(target, known) + "\nreturn; }";
  }

  std::string statements(uint64_t address) {
    std::string text;
    for (const auto& [flags, block] : blocks_.at(address)) {
      const std::string body = block_as_c(
          unit_, *block, passes_flags(*block),
          [&, block = block](ir::Jump jump, const std::string& target, std::optional<uint64_t> known) {
            return leave(*block, jump, target, known);
          });
      if (!flags) return text + body;
      text += fmt::format("if (cc_op == {} || cc_op == NO_FLAGS) {{\n{}}}\n", *flags, indented(body, "  "));
    }
    return text + fmt::format("unexplored({:#x});\n", address);
  }

  std::string function(uint64_t entry) {
    entry_ = entry;
    labelled_.clear();
    std::map<uint64_t, std::string> bodies{{entry, statements(entry)}};
    for (size_t before = 0; std::exchange(before, bodies.size()) != bodies.size();)
      for (const uint64_t address : std::set(labelled_))
        if (!bodies.contains(address)) bodies[address] = statements(address);
    std::string text = fmt::format("\nstatic void {}(void) {{\n{}", functions_.at(entry),
                                   indented(without_flags(entry), "  "));
    const auto add = [&](uint64_t address) {
      text += fmt::format("{}{{\n{}  }}\n", labelled_.contains(address) ? label(address) + ": " : "  ",
                          indented(bodies[address], "    "));
    };
    add(entry);
    for (const auto& [address, body] : bodies)
      if (address != entry) add(address);
    return text + "}\n";
  }

  const Unit& unit_;
  std::map<uint64_t, std::map<std::optional<uint64_t>, const ir::Block*>> blocks_;
  std::map<uint64_t, std::string> functions_;
  std::set<std::string> names_;
  std::set<uint64_t> needing_flags_;
  // Of the function in hand:
  uint64_t entry_ = 0;
  std::set<uint64_t> labelled_;
};

} // namespace

std::string as_c(const Unit& unit, const BlockSet& blocks) { return Writer(unit, blocks).write(); }

} // namespace clew::drivers
