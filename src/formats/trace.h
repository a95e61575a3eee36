// A trace is a table of the pieces of code that ran, and a sequence of their numbers.
#pragma once

#include "formats/coverage.h"
#include "loader/disassembly.h"

#include <deque>
#include <functional>
#include <memory>

namespace clew {

enum class TraceFormat : uint8_t { Instrace, Blocks, Calls, Drcov, Tenet, Compact };
inline constexpr std::string_view trace_format_names[] = {"instrace", "blocks", "calls",
                                                          "drcov",    "tenet",  "compact"};

/// How control leaves an instruction.
enum class Transfer : uint8_t {
  Onward, ///< to the next one
  Jump,
  Branch, ///< a conditional or an indirect jump
  Call,
  Return,
};

/// Instructions that run one after the other, or none for a function that a stand-in served.
struct TracePiece {
  static constexpr uint32_t no_module = ~uint32_t{0};

  uint64_t pc = 0;      ///< in memory
  uint64_t address = 0; ///< as the user reads it
  uint32_t module = no_module;
  Transfer end = Transfer::Onward;
  bool is_wanted = true;
  bool is_stub = false; ///< a compact trace keeps neither of these
  std::string bytes;
  std::vector<uint16_t> offsets; ///< of the instructions

  uint64_t next_pc() const { return pc + bytes.size(); }
  uint64_t last_pc() const { return pc + (offsets.empty() ? 0 : offsets.back()); }
};

struct CodeTable {
  const Arch* arch = nullptr;
  std::vector<CoverageReport::Module> modules; ///< without blocks
  std::deque<TracePiece> pieces;
  /// Of the function that starts with a piece, safe to print; empty if none is known to.
  std::function<std::string(uint32_t piece)> name_of;

  /// Its lines in DynamoRIO's format.
  const std::string& instrace_of(uint32_t piece) const;

private:
  mutable std::vector<std::string> instrace_;
};

inline constexpr std::string_view instrace_heading = "Format: <instr address>,<opcode>";

/// The trace of one thread. The table may grow between calls.
class TraceWriter {
public:
  /// For any format but Tenet's, which needs more than code. Throws `UserError`, as the others do.
  static std::unique_ptr<TraceWriter> open(TraceFormat format, const CodeTable& code,
                                           const std::string& path);
  virtual ~TraceWriter() = default;

  /// Only the format of calls leaves out pieces that are not wanted, since it needs them all.
  virtual void write(std::span<const uint32_t> pieces) = 0;
  virtual void close() = 0;
};

} // namespace clew
