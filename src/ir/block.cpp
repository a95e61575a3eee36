#include "ir/block.h"

#include <fmt/core.h>

namespace clew::ir {
namespace {

std::string_view name_of(Jump jump) {
  static constexpr std::string_view names[] = {
      "Plain",      "Call",    "Return",     "SystemCall", "ForeignSystemCall", "System",
      "Breakpoint", "Illegal", "Protection", "Divide",     "Unsupported"};
  return names[static_cast<size_t>(jump)];
}

std::string head_of(const Instruction& instruction) {
  const unsigned width = instruction.width, detail = instruction.detail;
  switch (instruction.code) {
  case Code::Constant: return fmt::format("{:#x}:{}", instruction.number(), width);
  case Code::Lanes:
    return fmt::format("Lanes {}:{}", info(static_cast<Op>(detail)).name, instruction.operand_width);
  case Code::Get: return fmt::format("Get:{} s{}", width, detail);
  case Code::Put: return fmt::format("Put:{} s{}", width, detail);
  case Code::Load: return fmt::format("Load:{}", width);
  case Code::Store: return fmt::format("Store:{}", width);
  case Code::Decide: return "Decide";
  case Code::Ticks: return "Ticks";
  case Code::Mark: return fmt::format("Mark +{}", detail);
  case Code::ExitIf: return fmt::format("ExitIf {}", name_of(instruction.jump()));
  case Code::Exit: return fmt::format("Exit {}", name_of(instruction.jump()));
  case Code::Extract: return fmt::format("Extract:{} @{}", width, detail);
  default: return fmt::format("{}:{}", info(instruction.operation().op).name, width);
  }
}

} // namespace

std::string to_string(const Block& block) {
  std::string text = fmt::format("block {:#x}\n", block.address);
  for (const auto& [slot, value] : block.assumptions)
    text += fmt::format("assume s{} = {:#x}\n", slot, value);
  for (size_t place = 0; place < block.code.size(); ++place) {
    const Instruction& instruction = block.code[place];
    text += fmt::format("{:4}  {}", place, head_of(instruction));
    const Ref operands[] = {instruction.a, instruction.b, instruction.c};
    for (unsigned operand = 0; operand < instruction.arity; ++operand)
      text += fmt::format(" %{}", operands[operand]);
    text += '\n';
  }
  return text;
}

} // namespace clew::ir
