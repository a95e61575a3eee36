// What a guest is started with.
#pragma once

#include "base/blob.h"

#include <algorithm>
#include <bitset>
#include <optional>
#include <string>
#include <vector>

namespace clew {

/// What a symbolic input must look like: the prefix, bytes of the alphabet, and the suffix.
struct InputShape {
  std::string prefix;
  std::string suffix;
  std::optional<std::bitset<256>> alphabet;

  /// Whether it says more than how the input starts.
  bool is_framed() const { return alphabet || !suffix.empty(); }
  bool is_free() const { return prefix.empty() && !is_framed(); }
};

/// Standard input, an argument, the value of a variable, or a file's contents.
struct Input {
  std::string bytes;
  /// If set, the input is symbolic and has up to this many bytes.
  std::optional<size_t> bound;
  /// Whether the engine chose the bound; then a path that could go past it is a gap.
  bool default_bound = false;
  /// Whether `bytes` came out of a search. Such an argument never grants access to a host file.
  bool generated = false;
  InputShape shape;
  /// For a `Follower`: the input has exactly `bound` variables, and the model gives them these values.
  std::optional<std::string> traced;

  bool is_symbolic() const { return bound.has_value(); }
};

struct NamedInput {
  std::string name;
  Input input;
};

struct Mount {
  std::string host;
  std::string guest;
};

/// Numbers that the guest gets one after the other.
struct NumberInput {
  enum class Kind : uint8_t {
    Fixed,     ///< always `fixed`
    Symbolic,  ///< a new variable each time
    Generated, ///< `values`, which came out of a search, and then zeros
    Traced,    ///< for a `Follower`: variables to which the model gives `values`
  };
  struct Entry {
    uint64_t value = 0;
    uint8_t width = 0;
    uint64_t address = 0; ///< of the device that gave it
    bool operator==(const Entry&) const = default;
  };
  Kind kind = Kind::Fixed;
  uint64_t fixed = 0;
  uint8_t width = 0; ///< 0 for that of a pointer
  bool is_signed = false;
  std::vector<Entry> values;

  bool is_symbolic() const { return kind == Kind::Symbolic || kind == Kind::Traced; }
};

/// What the function that is called directly gets.
struct Parameter {
  enum class Kind : uint8_t {
    Number,
    String,  ///< a pointer to `input` and a NUL
    Buffer,  ///< a pointer to `input`, which has all of its bound unless a Length tells of it
    Length,  ///< of the last string, buffer or output before it, or else of the first after it
    Output,  ///< a pointer to `room` zeros
    Address, ///< of `place`
  };
  Kind kind = Kind::Number;
  NumberInput number;
  Input input;
  size_t room = 0; ///< the least that a pointer has behind it
  std::string place;
};

/// Memory that is overwritten with all of an input's bound.
struct MemoryInput {
  std::string place;
  Input input;
  uint64_t address = 0; ///< in an answer, where that was, as the user reads addresses
};

/// A function that does not run, and only returns.
struct SkippedFunction {
  std::string place;
  NumberInput result;
};

struct AddressRange {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t end() const { return start + size; }
  bool holds(uint64_t address) const { return address - start < size; }
};

/// The hardware under a program that has no operating system.
struct Board {
  std::string arch; ///< one of `arch_names()`, or "cortex-m"; empty if the file says
  std::optional<uint64_t> base;
  std::optional<uint64_t> entry;
  std::vector<AddressRange> ram; ///< besides the default
  std::vector<AddressRange> devices;
  std::optional<uint64_t> console; ///< a byte that is written there is output
  NumberInput reads;               ///< of devices
};

/// The whole machine under a program, or under a kernel alone.
struct Guest {
  std::string snapshot; ///< its folder
  /// Whether the launch's program is a file of the host, as opposed to an image of the snapshot.
  bool brings_program = false;
  std::string command; ///< for the guest's shell, in place of the program
  /// Whether what the guest marks becomes symbolic. Otherwise each mark gets the next of `marked` by its
  /// name.
  bool has_symbolic_marks = false;
  std::vector<NamedInput> marked;
};

/// A name from the user's disassembler, with its address in the program's file.
struct UserSymbol {
  std::string name;
  uint64_t address = 0;
};

struct Launch {
  std::string program;          ///< on the host
  std::string name;             ///< the guest's argv[0], if that is not `program`
  std::vector<Input> arguments; ///< after the program's name
  std::vector<NamedInput> environment;
  std::vector<NamedInput> files;
  Input standard_input;
  /// What the first peer of a stream socket sends, if there is such a peer.
  std::optional<Input> connection;
  /// What arrives at the program's datagram sockets, in order.
  std::vector<Input> datagrams;
  /// Whether the three standard streams are the host's own. Otherwise standard input is a regular
  /// file, and the outputs are a terminal that reports to `Observer::on_output`.
  bool pass_through = false;
  std::string sysroot; ///< empty for the host's root
  std::vector<Mount> mounts;
  bool no_libs = false;                 ///< whether stand-ins serve the imports, in place of libraries
  std::optional<uint64_t> load_address; ///< of a position-independent program, in place of the kernel's
  uint64_t seed = 0;
  /// What is run in place of the file `program`, if anything.
  std::shared_ptr<const Blob> contents;
  std::optional<Board> board; ///< if the program is firmware
  std::optional<Guest> guest; ///< if it runs in a whole machine
  /// Where the user's disassembler has the program's first byte.
  std::optional<uint64_t> image_base;
  std::vector<UserSymbol> symbols;
  /// The place at which `memory` is written, `call` is made and goals begin to count; empty for the default.
  std::string start;
  std::string call;
  std::vector<Parameter> parameters;
  std::vector<MemoryInput> memory;
  std::vector<SkippedFunction> skipped;

  bool has_symbolic_string() const {
    return std::ranges::any_of(arguments, &Input::is_symbolic) ||
           std::ranges::any_of(environment, &Input::is_symbolic, &NamedInput::input);
  }
  bool has_symbolic_input() const {
    return standard_input.is_symbolic() || (connection && connection->is_symbolic()) ||
           std::ranges::any_of(datagrams, &Input::is_symbolic) || has_symbolic_string() ||
           std::ranges::any_of(files, &Input::is_symbolic, &NamedInput::input) ||
           std::ranges::any_of(parameters, &Input::is_symbolic, &Parameter::input) ||
           std::ranges::any_of(parameters, &NumberInput::is_symbolic, &Parameter::number) ||
           std::ranges::any_of(memory, &Input::is_symbolic, &MemoryInput::input) ||
           std::ranges::any_of(skipped, &NumberInput::is_symbolic, &SkippedFunction::result) ||
           (board && board->reads.is_symbolic()) || (guest && guest->has_symbolic_marks);
  }
};

} // namespace clew
