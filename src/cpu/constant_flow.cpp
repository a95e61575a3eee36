#include "cpu/constant_flow.h"

#include "arch/byte_order.h"
#include "op/evaluate.h"

namespace clew {
namespace {

using Number = std::optional<uint64_t>;

bool is_on_stack(uint64_t address) {
  constexpr uint64_t reach = 1 << 22;
  return address - (made_up_stack - reach) < 2 * reach;
}

Number held(const Constants& constants, uint64_t place) {
  const auto found = constants.find(place);
  return found == constants.end() ? Number() : found->second;
}

void hold(Constants& constants, uint64_t place, Number number) {
  if (number)
    constants[place] = *number;
  else
    constants.erase(place);
}

uint64_t as_stored(uint64_t word, unsigned width, const Arch& arch) {
  return in_byte_order(arch, Value(word, width)).number();
}

Number load(uint64_t address, unsigned width, const Constants& constants, const AddressSpace& memory,
            const Arch& arch) {
  const unsigned size = width / 8;
  const bool is_word = width == arch.word_bits;
  if (is_on_stack(address)) return is_word ? held(constants, address) : Number();
  if (memory.accessible(address, size, Read) < size || memory.concrete_prefix(address, size) < size)
    return {};
  const uint64_t bytes = memory.read(address, size).number();
  if (memory.accessible(address, 1, Write) == 0) return bytes;
  // MIPS keeps pointers that are only near what they are for.
  constexpr uint64_t slack = 1 << 15;
  const uint64_t pointer = as_stored(bytes, width, arch);
  return is_word && !memory.mappings().overlapping(pointer - slack, pointer + slack).empty() &&
                 pointer > slack
             ? bytes
             : Number();
}

} // namespace

bool keep_common(Constants& constants, const Constants& other) {
  const size_t before = constants.size();
  for (auto next = constants.begin(); next != constants.end();)
    next = held(other, next->first) == next->second ? std::next(next) : constants.erase(next);
  return constants.size() < before;
}

BlockEffects effects_of(const ir::Block& block, Constants constants, const AddressSpace& memory,
                        const Arch& arch, Number guess) {
  using ir::Code;
  BlockEffects effects;
  std::vector<Number> results(block.code.size());
  std::vector<uint64_t> addends(block.code.size()); // the known part of a sum
  for (size_t place = 0; place < block.code.size(); ++place) {
    const ir::Instruction& at = block.code[place];
    Number& result = results[place];
    if (at.code == Code::Constant) {
      result = at.number();
      continue;
    }
    const auto operand = [&](unsigned index, ir::Ref ref) { return index < at.arity ? results[ref] : 0; };
    const Number a = operand(0, at.a), b = operand(1, at.b), c = operand(2, at.c);
    bool is_swapped = false;
    if (at.is_operation() && a && b && c) result = evaluate(at.operation(), *a, *b, *c);
    switch (at.code) {
    case Code::Add:
      if (!result)
        effects.read.push_back(addends[place] = (a.value_or(addends[at.a]) + b.value_or(addends[at.b])) &
                                                low_mask(at.width));
      break;
    case Code::Ite:
      if (!a)
        for (const Number& arm : {b, c})
          if (arm) effects.produced.push_back(*arm);
      break;
    case Code::Get: result = held(constants, at.detail); break;
    case Code::Put:
      hold(constants, at.detail, a);
      if (a && !arch.flags.contains(at.detail)) effects.produced.push_back(*a);
      break;
    case Code::Load:
      is_swapped = true;
      if (!a) break;
      effects.read.push_back(*a);
      result = load(*a, at.width, constants, memory, arch);
      break;
    case Code::Store:
      if (b) effects.produced.push_back(as_stored(*b, at.width, arch));
      if (a && is_on_stack(*a)) hold(constants, *a, at.width == arch.word_bits ? b : Number());
      break;
    case Code::Decide: result = a; break;
    case Code::ExitIf:
      if (guess && a == 0) break;
      effects.exits.push_back({at.jump(), b, constants});
      if (guess) return effects;
      break;
    case Code::Exit: effects.exits.push_back({at.jump(), a, std::move(constants)}); return effects;
    default: break;
    }
    if (guess && !result && at.width != 0)
      result =
          is_swapped ? as_stored(*guess & low_mask(at.width), at.width, arch) : *guess & low_mask(at.width);
  }
  return effects;
}

} // namespace clew
