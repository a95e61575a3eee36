#include "analysis/solve/misplaced.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/disassembly.h"
#include "os/linux/system.h"

#include <fmt/core.h>

namespace clew {
namespace {

/// Decoding falls into step with the real instructions within a few, and one of any 15 bytes starts one.
std::optional<uint64_t> instruction_around(const Image& image, uint64_t address) {
  constexpr uint64_t run_up = 64, longest = 15;
  const std::optional<Symbol> symbol = image.symbol_at(address);
  const uint64_t lowest = symbol ? symbol->address : image.segment_at(address)->address;
  std::optional<uint64_t> around;
  const uint64_t first = address - std::min(address - lowest, run_up);
  for (uint64_t start = first; start < first + (first == lowest ? 1 : longest); ++start) {
    const std::span<const uint8_t> code = image.bytes_at(start);
    const std::vector<Disassembled> listing =
        disassemble(image.arch(), start, code.first(std::min(code.size(), address - start + 2 * longest)));
    const auto after = std::ranges::lower_bound(listing, address, {}, &Disassembled::address);
    if (after == listing.end()) continue;
    if (after->address == address) return std::nullopt;
    around = after[-1].address;
  }
  return around;
}

} // namespace

std::vector<std::string> describe_misplaced(const Engine& engine, const Goals& goals) {
  const System* system = engine.platform->system();
  if (!system || (system->arch.id != ArchId::Amd64 && system->arch.id != ArchId::X86)) return {};
  const Module& program = system->program_module;
  std::vector<std::string> places = goals.find_places, sentences;
  for (const ConditionGoal& goal : goals.conditions) places.push_back(goal.place);
  for (const std::string& place : places) try {
      for (const CodeAddress& code : engine.places.find_code(place, {&program, 1}))
        if (const std::optional<uint64_t> around =
                instruction_around(*program.image, code.address - program.bias))
          sentences.push_back(fmt::format("{} lies inside the instruction at {}; give that one or the next",
                                          escaped(place),
                                          engine.places.describe({*around + program.bias, program})));
    } catch (const UserError&) {
      // It is a library's, or in code that the program unpacks.
      continue;
    }
  return sentences;
}

} // namespace clew
