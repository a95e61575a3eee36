// The inputs of a launch, one by one.
#pragma once

#include "os/launch.h"

#include <span>

namespace clew {

/// Which input of a `Launch`.
struct InputId {
  enum class Kind : uint8_t {
    StandardInput,
    Argument,
    Environment,
    File,
    Connection,
    Datagram,
    Parameter,
    Memory,
    Result,
    Device,
    Marked
  };
  Kind kind = Kind::StandardInput;
  uint32_t index = 0; ///< in the launch's list of that kind

  bool operator==(const InputId&) const = default;
  /// Whether it is read as people type: in lines, for as long as the program likes.
  bool is_typed() const { return kind == Kind::StandardInput || kind == Kind::Connection; }
};

/// Calls `visit(id, input)` for each `Input`.
template <class AnyLaunch, class Visit>
void for_each_input(AnyLaunch& launch, Visit&& visit) {
  using Kind = InputId::Kind;
  visit(InputId{}, launch.standard_input);
  for (uint32_t i = 0; auto& input : launch.arguments) visit(InputId{Kind::Argument, i++}, input);
  for (uint32_t i = 0; auto& named : launch.environment) visit(InputId{Kind::Environment, i++}, named.input);
  for (uint32_t i = 0; auto& named : launch.files) visit(InputId{Kind::File, i++}, named.input);
  if (launch.connection) visit(InputId{Kind::Connection}, *launch.connection);
  for (uint32_t i = 0; auto& input : launch.datagrams) visit(InputId{Kind::Datagram, i++}, input);
  for (uint32_t i = 0; auto& parameter : launch.parameters)
    visit(InputId{Kind::Parameter, i++}, parameter.input);
  for (uint32_t i = 0; auto& region : launch.memory) visit(InputId{Kind::Memory, i++}, region.input);
  if (launch.guest)
    for (uint32_t i = 0; auto& named : launch.guest->marked) visit(InputId{Kind::Marked, i++}, named.input);
}

/// The same for each `NumberInput`.
template <class AnyLaunch, class Visit>
void for_each_numbers(AnyLaunch& launch, Visit&& visit) {
  using Kind = InputId::Kind;
  for (uint32_t i = 0; auto& parameter : launch.parameters)
    visit(InputId{Kind::Parameter, i++}, parameter.number);
  for (uint32_t i = 0; auto& function : launch.skipped) visit(InputId{Kind::Result, i++}, function.result);
  if (launch.board) visit(InputId{Kind::Device}, launch.board->reads);
}

/// Null if the launch has no such input.
template <class AnyLaunch>
auto* find_input(AnyLaunch& launch, InputId id) {
  decltype(&launch.standard_input) found = nullptr;
  for_each_input(launch, [&](InputId listed, auto& input) { found = listed == id ? &input : found; });
  return found;
}

/// For a `Follower`: with variables for what came out of a search, but for the inputs whose keys are `given`.
Launch traced(Launch launch, std::span<const std::string> given = {});

/// As options and JSON call it: "stdin", "arg1", "file:key".
std::string input_key(const Launch& launch, InputId id);
/// For people: "stdin", "argument 1", "file key". Safe to print.
std::string input_name(const Launch& launch, InputId id);

/// What the Length at `index` tells of; nothing if there is no such parameter.
std::optional<size_t> measured_parameter(const Launch& launch, size_t index);

enum class Extent : uint8_t {
  Stream,     ///< it is made as it is read
  Terminated, ///< by its first NUL
  Counted,    ///< by a length of its own
  Whole,      ///< it has all of its bound
};
Extent extent_of(const Launch& launch, InputId id);

} // namespace clew
