#include "analysis/solve/bounds.h"

#include "analysis/platform.h"
#include "analysis/vm/vm.h"
#include "base/error.h"
#include "base/plural.h"
#include "base/text.h"

#include <fmt/format.h>

namespace clew {
namespace {

using Kind = InputId::Kind;

constexpr size_t default_input_bound = 4096;

void add_default_input(Launch& launch) {
  if (launch.guest) return vm::add_default_input(launch);
  if (launch.board) {
    launch.board->reads.kind = NumberInput::Kind::Symbolic;
    return;
  }
  // What a skipped function returns goes with the input, and does not replace it.
  std::vector<SkippedFunction> skipped = std::exchange(launch.skipped, {});
  if (launch.standard_input.bound && !launch.standard_input.bytes.empty())
    throw UserError("standard input cannot be both a sample and symbolic");
  if (!launch.has_symbolic_input() && launch.standard_input.bytes.empty()) {
    const Input by_default{.bound = default_input_bound, .default_bound = true};
    launch.standard_input = by_default;
    if (!launch.connection) launch.connection = by_default;
    if (launch.datagrams.empty()) launch.datagrams = {by_default};
  }
  launch.skipped = std::move(skipped);
}

void apply_shape(Launch& launch, const NamedShape& named) {
  std::vector<std::string> keys;
  bool is_applied = false;
  for_each_input(launch, [&](InputId id, Input& input) {
    if (!input.bound) return;
    keys.push_back(input_key(launch, id));
    if (!named.input.empty() && named.input != keys.back()) return;
    is_applied = true;
    if (!named.input.empty() || input.shape.is_free()) input.shape = named.shape;
  });
  if (keys.empty()) throw UserError("there is no symbolic text to shape");
  if (!is_applied)
    throw UserError("there is no symbolic input {}; --shape takes {}", escaped(named.input),
                    escaped(fmt::to_string(fmt::join(keys, " or "))));
}

void check_shape(const Launch& launch, InputId id, const Input& input) {
  const std::string fixed = input.shape.prefix + input.shape.suffix;
  if (input.bound && fixed.size() > *input.bound)
    throw UserError("{} has at most {} bytes, but its prefix and suffix have {}", input_name(launch, id),
                    *input.bound, fixed.size());
  if (extent_of(launch, id) == Extent::Terminated && fixed.find('\0') != std::string::npos)
    throw UserError("{} cannot hold a NUL", input_name(launch, id));
}

std::string describe_alphabet(const std::bitset<256>& alphabet) {
  std::string text;
  for (unsigned first = 0, last = 0; first < 256; first = ++last) {
    if (!alphabet[first]) continue;
    while (last < 255 && alphabet[last + 1]) ++last;
    text += static_cast<char>(first);
    if (last > first + 1) text += '-';
    if (last > first) text += static_cast<char>(last);
  }
  return escaped(text);
}

std::string describe_shape(InputId id, Extent extent, const InputShape& shape) {
  std::vector<std::string> parts;
  if (!shape.prefix.empty()) parts.push_back(fmt::format("\"{}\"", escaped(shape.prefix)));
  parts.push_back(shape.alphabet ? fmt::format("bytes of [{}]", describe_alphabet(*shape.alphabet))
                  : shape.is_framed() && (id.is_typed() || extent == Extent::Terminated)
                      ? "bytes other than \\n, \\r and NUL"
                      : "any bytes");
  if (!shape.suffix.empty()) parts.push_back(fmt::format("\"{}\"", escaped(shape.suffix)));
  if (shape.is_framed() && id.is_typed()) parts.emplace_back("perhaps a newline");
  return fmt::to_string(fmt::join(parts, ", then "));
}

std::string subject_of(const Launch& launch, InputId id) {
  if (id.kind == Kind::StandardInput) return "standard input";
  const bool is_numbered =
      id.kind == Kind::Argument || id.kind == Kind::Datagram || id.kind == Kind::Parameter;
  return (is_numbered ? "" : "the ") + input_name(launch, id);
}

} // namespace

Launch for_search(Launch launch, const Goals& goals) {
  launch = with_board(std::move(launch));
  add_default_input(launch);
  for (const NamedShape& shape : goals.shapes) apply_shape(launch, shape);
  for_each_input(launch, [&](InputId id, const Input& input) { check_shape(launch, id, input); });
  return launch;
}

Launch blank(Launch launch, const std::vector<InputId>& used) {
  const auto is_used = [&](Kind kind) { return std::ranges::count(used, kind, &InputId::kind) != 0; };
  if (launch.connection && launch.connection->default_bound && !is_used(Kind::Connection))
    launch.connection.reset();
  std::erase_if(launch.datagrams,
                [&](const Input& datagram) { return datagram.default_bound && !is_used(Kind::Datagram); });
  for_each_input(launch, [&](InputId id, Input& input) {
    if (input.is_symbolic())
      input = {.bytes = std::string(extent_of(launch, id) == Extent::Whole ? *input.bound : 0, 0),
               .generated = true};
  });
  for_each_numbers(launch, [](InputId, NumberInput& input) {
    if (input.is_symbolic()) input.kind = NumberInput::Kind::Generated;
  });
  return launch;
}

bool is_on_offer(InputId id, const Input& input) {
  return input.default_bound && id.kind != Kind::StandardInput;
}

std::vector<std::string> describe_bounds(const Launch& launch, const std::vector<InputId>& used) {
  std::vector<std::string> sentences;
  if (!launch.board && !launch.standard_input.bound && launch.standard_input.bytes.empty())
    sentences.emplace_back("standard input is empty");
  if (!launch.standard_input.bytes.empty()) sentences.emplace_back("standard input is the sample");
  for_each_input(launch, [&](InputId id, const Input& input) {
    if (!input.bound || (is_on_offer(id, input) && std::ranges::count(used, id) == 0)) return;
    sentences.push_back(fmt::format("{} has {}{}", subject_of(launch, id),
                                    extent_of(launch, id) == Extent::Whole ? "" : "at most ",
                                    counted(*input.bound, "byte")));
    if (!input.shape.is_free())
      sentences.push_back(fmt::format("{} is {}", subject_of(launch, id),
                                      describe_shape(id, extent_of(launch, id), input.shape)));
  });
  if (launch.guest) return sentences;
  if (launch.has_symbolic_string())
    sentences.emplace_back(
        "the program does not depend on what lies after the NUL of a symbolic argument or variable");
  if (launch.board) return sentences;
  sentences.push_back(fmt::format("addresses are not randomised, and the seed is {}", launch.seed));
  sentences.emplace_back("the environment is only --env's, output is a terminal, new files have no date, and "
                         "the processor is a plain one");
  return sentences;
}

} // namespace clew
