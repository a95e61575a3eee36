#include "analysis/input_packing.h"

#include "os/input/input_list.h"

namespace clew {
namespace {

/// The lists whose names and lengths depend on the path.
template <class AnyLaunch, class Visit>
void for_each_named_list(AnyLaunch& launch, Visit&& visit) {
  visit(launch.environment);
  visit(launch.files);
  if (launch.guest) visit(launch.guest->marked);
}

} // namespace

void pack_inputs(Packer& into, const Launch& concrete) {
  into.number(concrete.arguments.size())
      .number(concrete.datagrams.size())
      .number(concrete.connection.has_value());
  for_each_named_list(concrete, [&](const std::vector<NamedInput>& list) {
    into.number(list.size());
    for (const NamedInput& named : list) into.text(named.name);
  });
  for_each_input(concrete, [&](InputId, const Input& input) {
    if (into.number(input.is_symbolic()); !input.is_symbolic())
      into.text(input.bytes).number(input.generated);
  });
  for_each_numbers(concrete, [&](InputId, const NumberInput& input) {
    into.number(input.kind == NumberInput::Kind::Generated).number(input.values.size());
    for (const auto& [value, width, address] : input.values) into.number(value).number(width).number(address);
  });
  for (const MemoryInput& region : concrete.memory) into.number(region.address);
}

Launch unpack_inputs(Unpacker& from, Launch launch) {
  launch.arguments.resize(from.count());
  launch.datagrams.resize(from.count());
  if (!from.flag()) launch.connection.reset();
  for_each_named_list(launch, [&](std::vector<NamedInput>& list) {
    list.resize(from.count());
    for (NamedInput& named : list) named.name = from.text();
  });
  if (launch.guest) launch.guest->has_symbolic_marks = false;
  for_each_input(launch, [&](InputId, Input& input) {
    if (!from.flag()) input = {.bytes = std::string(from.text()), .generated = from.flag()};
  });
  for_each_numbers(launch, [&](InputId, NumberInput& input) {
    if (from.flag()) input.kind = NumberInput::Kind::Generated;
    input.values.resize(from.count());
    for (NumberInput::Entry& entry : input.values)
      entry = {from.number(), static_cast<uint8_t>(from.below(65)), from.number()};
  });
  for (MemoryInput& region : launch.memory) region.address = from.number();
  return launch;
}

} // namespace clew
