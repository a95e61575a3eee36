#include "base/files.h"
#include "trials.h"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <doctest/doctest.h>
#include <filesystem>
#include <sstream>
#include <unistd.h>

namespace clew::test {
namespace {

/// Empty if qemu fails.
std::string output_of(const Target& target, const std::string& words) {
  const std::string command = "ulimit -c 0; timeout 20 " + target.emulator + " '" CLEW_GUESTS "/oracle-" +
                              std::string(target.arch.triplet) + "' 2>/dev/null " + words;
  std::FILE* pipe = popen(command.c_str(), "r");
  REQUIRE(pipe);
  std::string output;
  std::array<char, 65536> part;
  while (const size_t count = std::fread(part.data(), 1, part.size(), pipe))
    output.append(part.data(), count);
  return pclose(pipe) == 0 ? output : "";
}

} // namespace

Slot slot_named(const Arch& arch, std::string_view name) {
  // While `cc_op` is 0, the next slot holds the flags.
  const auto found = std::ranges::find(arch.slots, name == "flags" ? "cc_dep1" : name, &SlotInfo::name);
  REQUIRE_MESSAGE(found != arch.slots.end(), name);
  return found - arch.slots.begin();
}

Oracle::Oracle(const Target& target) : target_(target) {
  std::istringstream names(output_of(target, "list"));
  for (std::string name; names >> name;) {
    const auto composite = std::ranges::find(target.composites, name, &Composite::name);
    Field field{composite != target.composites.end()
                    ? *composite
                    : Composite{name, {{name, 0, target.arch.slots[slot_named(target.arch, name)].width}}}};
    for (const Piece& piece : field.layout.pieces) field.slots.push_back(slot_named(target.arch, piece.slot));
    field.holds_floats =
        std::string_view("dfv").find(name[0]) != std::string_view::npos && std::isdigit(name.back());
    fields_.push_back(std::move(field));
  }
  REQUIRE_MESSAGE(!fields_.empty(), target.emulator, " does not run");
}

std::vector<Outcome> Oracle::run(std::span<const Trial> trials) const {
  std::string input;
  const auto add = [&](uint64_t number) {
    input.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  for (const Trial& trial : trials) {
    input.append(trial.code.begin(), trial.code.end());
    add(CODE_START);
    for (const uint64_t number : trial.registers) add(number);
  }
  const std::string path =
      std::filesystem::temp_directory_path() / ("clew-trials-" + std::to_string(getpid()));
  write_file(path, input);
  const std::string output = output_of(target_, "< '" + path + "'");
  std::filesystem::remove(path);

  // Some encodings crash qemu itself. They count as illegal.
  if (output.empty() && trials.size() == 1)
    return {{SIGILL, CODE_START + 2U * (target_.arch.id == ArchId::S390x)}};
  if (output.empty()) {
    std::vector<Outcome> outcomes = run(trials.first(trials.size() / 2));
    std::ranges::move(run(trials.subspan(trials.size() / 2)), std::back_inserter(outcomes));
    return outcomes;
  }

  std::vector<uint64_t> numbers(trials.size() * (3 + fields_.size()));
  REQUIRE(output.size() == 8 * numbers.size());
  std::memcpy(numbers.data(), output.data(), output.size());
  std::vector<Outcome> outcomes;
  for (auto next = numbers.begin(); next != numbers.end(); next += 3 + fields_.size())
    outcomes.push_back({next[0], next[1], next[2], {next + 3, next + 3 + fields_.size()}});
  return outcomes;
}

} // namespace clew::test
