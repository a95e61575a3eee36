#pragma once

#include "analysis/stability/tally.h"
#include "base/stop.h"
#include "formats/streams.h"

namespace clew::tracing {

/// A recorded trace, as its instructions and the jumps between them.
class TraceFile {
public:
  /// It also has an edge into, or out of, each address that lies in its page as `start`, or `end`, does.
  /// Throws `UserError`.
  TraceFile(const std::string& path, const CompareOptions& wanted, const StopFlag& stop);

  /// Gives each module the addresses that it has in `other`.
  void move_onto(const TraceFile& other);
  /// Its edges, as numbers in `edges`. Call it once.
  Flow take_flow(EdgeTable& edges);
  /// Empty unless it has run there.
  std::vector<CodeLine> list(Stretch stretch) const;
  bool has(uint64_t address) const { return by_address_.contains(address); }
  std::vector<uint64_t> namesakes_of(uint64_t address) const;

  uint64_t instructions = 0;
  std::vector<std::string> notes;

private:
  static constexpr uint32_t none = ~uint32_t{0};
  struct Step {
    uint32_t to = none, jump = none;
  };
  struct Instruction {
    uint64_t address = 0;
    std::string line; ///< as the file last spelled it, with its end
    std::string opcode;
    Transfer kind = Transfer::Onward;
    uint32_t onward = none;     ///< the next one, if that has followed without an edge
    std::array<Step, 2> recent; ///< the latest first
  };

  void read_text(InputStream& file, const StopFlag& stop);
  void read_compact(InputStream& file, const StopFlag& stop);
  bool read_known_line(std::string_view text, size_t& used);
  /// Nothing unless it is an address, a comma and an opcode.
  std::optional<uint32_t> instruction_in(std::string_view line);
  void go_to(uint32_t next);
  uint32_t jump_between(uint32_t from, uint32_t to);
  void find_stubs();
  uint64_t fingerprint(const Instruction& instruction) const;

  std::optional<uint64_t> start_, end_;
  std::vector<Instruction> code_{1}; ///< the first stands for what is outside the trace
  std::unordered_map<uint64_t, uint32_t> by_address_, jump_numbers_;
  std::vector<std::pair<uint32_t, uint32_t>> jumps_;
  Flow flow_; ///< of `jumps_`
  uint32_t last_ = 0;
};

} // namespace clew::tracing
