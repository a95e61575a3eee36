// What a plugin is written against. It needs no other header and no library. See docs/plugins.md.
#pragma once

#include <any>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace clew {

/// Changes whenever anything in this file does.
inline constexpr int plugin_version = 2;

class Machine;
class Monitor;

/// What a value is for one input that takes the path.
struct Sample {
  uint64_t value = 0;
  bool is_symbolic = false; ///< whether it is computed from symbols, so that other inputs may give another
};

/// The path that an event is about. It lasts as long as the callback.
class Path {
public:
  virtual ~Path() = default;

  virtual uint64_t pc() const = 0;
  /// That it has run. A summary counts as one.
  virtual uint64_t instructions() const = 0;
  /// Such as "main+0x1c (crackme, 0x11a5, check.c:12)".
  virtual std::string describe(uint64_t address) const = 0;
  /// Empty if the code there has no name.
  virtual std::string function(uint64_t address) const = 0;
  /// Of a symbol, a variable or another place in memory.
  virtual uint64_t address_of(std::string_view place) const = 0;
  virtual Sample reg(std::string_view name) const = 0;
  /// Counts from 0, at the first instruction of a function or in a `call` event.
  virtual Sample argument(unsigned index) const = 0;
  virtual std::string read(uint64_t address, size_t size) const = 0;
  /// Bytes that take this path, of "stdin", "arg1", "file:PATH" and so on.
  virtual std::string input(std::string_view name) const = 0;

  /// The plugin's own data on this path. A fork gets a copy.
  virtual std::any& slot() = 0;
  template <class Data>
  Data& data() {
    std::any& held = slot();
    return held.has_value() ? std::any_cast<Data&>(held) : held.emplace<Data>();
  }

  // These three are for `at`, `block`, `call` and `system_call`, which come between instructions.
  virtual void make_symbolic(uint64_t address, size_t size, std::string_view name) = 0;
  /// The register becomes any number from `low` to `high`.
  virtual void inject(std::string_view reg, int64_t low, int64_t high) = 0;
  /// At the first instruction of a function: it does not run, and returns any number from `low` to `high`.
  virtual void skip(int64_t low, int64_t high) = 0;

  virtual void end(std::string_view reason) = 0;
};

struct MemoryAccess {
  Sample address;
  unsigned size = 0;
  bool is_write = false;
};

struct PathEnd {
  /// "exited", "crashed", "stuck", "goal", "avoided", "unsupported" or "exhausted"
  std::string_view kind;
  Sample code; ///< the exit status, or the fatal signal
  std::string_view detail;
};

/// The events that it subscribes to. One that stays empty costs nothing. No two callbacks run at once.
struct Plugin {
  std::string name;
  std::string argument; ///< what follows the comma in --plugin
  /// Whether the first four events come from all code, and not only from the unit or the program's own.
  bool sees_all_code = false;

  std::function<void(Path&)> instruction;
  std::function<void(Path&, size_t size)> block;
  std::function<void(Path&, Sample target)> call;
  std::function<void(Path&, const MemoryAccess&)> access;
  std::function<void(Path&, std::string_view name, const std::vector<Sample>& arguments)> system_call;
  /// `other` is the data of the new path, which has just been copied.
  std::function<void(Path&, std::any& other)> fork;
  /// `other` is the data of the path that has become one with this. Without it, paths do not merge.
  std::function<void(Path&, const std::any& other)> merge;
  std::function<void(Path&, const PathEnd&)> end;
  /// Execution comes to that place.
  std::vector<std::pair<std::string, std::function<void(Path&)>>> at;
  /// After the search. What it returns is shown with the result.
  std::function<std::string()> report;
  /// For a program that links the library: a monitor for each worker's machine, as Clew's own checks are, and
  /// as the events above become. It is in <clew/monitor.h>, sees terms and the IR, and takes no lock.
  std::function<std::unique_ptr<Monitor>(Machine&)> monitor;
};

/// "FILE" or "FILE,ARGUMENT", where the file is a shared library with a `CLEW_PLUGIN`. Throws `UserError`.
Plugin load_plugin(std::string_view text);

} // namespace clew

/// Starts the function that subscribes: `CLEW_PLUGIN(on) { on.block = ...; }`.
#define CLEW_PLUGIN(on)                                                                                      \
  extern "C" [[gnu::visibility("default")]] int clew_plugin_version() { return clew::plugin_version; }       \
  extern "C" [[gnu::visibility("default")]] void clew_plugin(clew::Plugin&(on))
