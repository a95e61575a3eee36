#include "os/input/input_list.h"

#include "base/text.h"

namespace clew {
namespace {

using Kind = InputId::Kind;

constexpr struct {
  std::string_view key;
  std::string_view name;
} titles[] = {{"stdin", "stdin"},          {"arg", "argument "},         {"env:", "variable "},
              {"file:", "file "},          {"connection", "connection"}, {"datagram", "datagram "},
              {"param", "parameter "},     {"memory:", "memory at "},    {"return:", "result of "},
              {"devices", "device reads"}, {"marked:", "marked "}};

std::string label_of(const Launch& launch, InputId id) {
  switch (id.kind) {
  case Kind::Environment: return launch.environment[id.index].name;
  case Kind::File: return launch.files[id.index].name;
  case Kind::Marked: return launch.guest->marked[id.index].name;
  case Kind::Memory: return launch.memory[id.index].place;
  case Kind::Result: return launch.skipped[id.index].place;
  case Kind::Argument:
  case Kind::Datagram:
  case Kind::Parameter: return std::to_string(id.index + 1);
  default: return "";
  }
}

} // namespace

Launch traced(Launch launch, std::span<const std::string> given) {
  for_each_input(launch, [&](InputId id, Input& input) {
    if (input.generated && std::ranges::count(given, input_key(launch, id)) == 0)
      input = {.bound = input.bytes.size(), .generated = true, .traced = input.bytes};
  });
  for_each_numbers(launch, [](InputId, NumberInput& input) {
    if (input.kind == NumberInput::Kind::Generated) input.kind = NumberInput::Kind::Traced;
  });
  return launch;
}

std::string input_key(const Launch& launch, InputId id) {
  return std::string(titles[static_cast<int>(id.kind)].key) + label_of(launch, id);
}

std::string input_name(const Launch& launch, InputId id) {
  return std::string(titles[static_cast<int>(id.kind)].name) + escaped(label_of(launch, id));
}

std::optional<size_t> measured_parameter(const Launch& launch, size_t index) {
  std::optional<size_t> found;
  for (size_t i = 0; i < launch.parameters.size() && (i < index || !found); ++i)
    if (const Parameter::Kind kind = launch.parameters[i].kind;
        kind == Parameter::Kind::String || kind == Parameter::Kind::Buffer || kind == Parameter::Kind::Output)
      found = i;
  return found;
}

Extent extent_of(const Launch& launch, InputId id) {
  if (id.kind == Kind::Argument || id.kind == Kind::Environment) return Extent::Terminated;
  if (id.kind == Kind::Memory || id.kind == Kind::Marked) return Extent::Whole;
  if (id.kind != Kind::Parameter) return Extent::Stream;
  if (launch.parameters[id.index].kind == Parameter::Kind::String) return Extent::Terminated;
  for (size_t i = 0; i < launch.parameters.size(); ++i)
    if (launch.parameters[i].kind == Parameter::Kind::Length && measured_parameter(launch, i) == id.index)
      return Extent::Counted;
  return Extent::Whole;
}

} // namespace clew
