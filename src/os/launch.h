// What a guest is started with.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace clew {

/// Standard input, an argument, the value of a variable, or a file's contents.
struct Input {
  std::string bytes;
  /// If set, the input is symbolic and has up to this many bytes.
  std::optional<size_t> bound;
  /// Whether the engine chose the bound; then a path that could go past it is a gap.
  bool default_bound = false;
  /// Whether `bytes` came out of a search. Such an argument never grants access to a host file.
  bool generated = false;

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
  bool no_libs = false; ///< whether stand-ins serve the imports, in place of libraries
  uint64_t seed = 0;

  bool has_symbolic_string() const {
    return std::ranges::any_of(arguments, &Input::is_symbolic) ||
           std::ranges::any_of(environment, &Input::is_symbolic, &NamedInput::input);
  }
  bool has_symbolic_input() const {
    return standard_input.is_symbolic() || (connection && connection->is_symbolic()) ||
           std::ranges::any_of(datagrams, &Input::is_symbolic) || has_symbolic_string() ||
           std::ranges::any_of(files, &Input::is_symbolic, &NamedInput::input);
  }
};

} // namespace clew
