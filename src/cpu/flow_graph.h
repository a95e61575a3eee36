#pragma once

#include "cpu/code_cache.h"
#include "cpu/constant_flow.h"

#include <deque>
#include <map>

namespace clew {

/// Code up to the first jump. Blocks overlap where a jump leads into the middle of one.
struct FlowBlock {
  const ir::Block* code = nullptr;
  uint64_t function = 0; ///< the first that came to it
  /// Where it jumps, and where its call returns to. A tail call is a jump.
  std::vector<uint64_t> successors;
  std::optional<uint64_t> callee; ///< of its call, if that is known; it may lie outside the module
  bool calls = false;
  bool returns = false;
  bool escapes = false; ///< whether it jumps out of the module, or to where is not known
  /// The addresses in the module that it computes or reads.
  std::vector<uint64_t> references;

  uint64_t end() const { return code->address + code->bytes.size(); }
};

/// The blocks and functions of one module, recovered without running it. It may miss edges and hold false
/// ones, so no verdict rests on it. Addresses of code are pcs.
class FlowGraph {
public:
  /// The module lies from `start` up to `end` in `memory`.
  FlowGraph(Translator& translator, AddressSpace memory, uint64_t start, uint64_t end);

  /// Functions that symbols name. They are recovered after those that are reached from a root.
  void name_functions(std::span<const uint64_t> entries);
  /// With all that it calls or takes the address of.
  void add_root(uint64_t entry);
  /// Recovers up to `blocks` more, and returns whether that was all. Last come the functions that only the
  /// module's data points to.
  bool grow(size_t blocks = ~size_t{0});

  const std::map<uint64_t, FlowBlock>& blocks() const { return blocks_; }
  const std::set<uint64_t>& functions() const { return functions_; }
  /// Those that a call through a pointer may lead to.
  const std::set<uint64_t>& pointed_to() const { return pointed_to_; }
  /// Null if there is none.
  const FlowBlock* block_holding(uint64_t pc) const;

  bool holds(uint64_t address) const { return address >= start_ && address < end_; }
  /// Calls `visit(address, bytes)` for each readable stretch of the module, up to its first symbolic byte.
  void for_each_stretch(const std::function<void(uint64_t, std::string_view)>& visit) const;
  /// The same for each aligned word that points into the module, with `visit(address, pointer)`.
  void for_each_pointer(const std::function<void(uint64_t, uint64_t)>& visit) const;

private:
  struct Arrival {
    Constants constants;
    uint64_t from; ///< the block that first led there
  };
  struct Function {
    uint64_t entry;
    Constants globals; ///< such as a pointer to the global offset table
    bool is_guess = false;
  };

  const ir::Block* lift(uint64_t pc, const Constants& constants);
  bool may_be_function(uint64_t address);
  bool begin_function();
  void add_function(uint64_t entry, const Constants& of_caller);
  void visit(uint64_t pc);
  void follow(FlowBlock& block, uint64_t target, const Constants& constants);
  void follow_call(FlowBlock& block, BlockExit exit);
  std::set<uint64_t> probe_table(const FlowBlock& block, const FlowBlock* guard);

  const Arch& arch_;
  CodeCache code_;
  AddressSpace memory_;
  uint64_t start_, end_;
  std::map<uint64_t, FlowBlock> blocks_;
  std::set<uint64_t> functions_, pointed_to_, named_;
  std::deque<Function> pending_;
  std::vector<uint64_t> unreached_;
  Constants last_globals_;
  bool has_scanned_data_ = false;

  // Of the function in hand:
  uint64_t function_ = 0;
  std::unordered_map<uint64_t, Arrival> arrivals_;
  std::set<uint64_t> open_;
};

} // namespace clew
