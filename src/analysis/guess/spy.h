#pragma once

#include "analysis/platform.h"
#include "cpu/monitor.h"
#include "term/byte_set.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew::guessing {

/// Either side may be the one that comes from the input.
struct Comparison {
  std::array<uint64_t, 2> numbers{};
  unsigned width = 0; ///< of those; 0 if it is of texts
  std::array<std::string, 2> texts;
  bool is_order = false;
};

/// What the program's own code has done in one run.
struct Sighting {
  /// How often it took each edge, and found the two sides of each comparison equal, by their hashes.
  boost::unordered_flat_map<uint64_t, uint32_t> edges, matches;
  size_t words = 0;      ///< how many of the matches are of words
  uint64_t word_set = 0; ///< a hash of those
  // Only in a run that is recorded:
  std::vector<Comparison> mismatches; ///< each once, in their order
  ByteSet separators;                 ///< punctuation that it has looked for
};

/// Watches a concrete machine. It knows no function by name: a call whose first two arguments lead to texts
/// is taken to compare them, which also holds for a stripped program's own functions.
class Spy final : public Monitor {
public:
  /// The `words` are those that the program is known to look for, and may grow.
  Spy(Machine& machine, const Platform& platform, const std::vector<std::string>& words)
      : machine_(machine), platform_(platform), words_(words) {}

  void begin_run(size_t input_size, bool records);
  const Sighting& sighting() const { return sighting_; }
  /// What it has cost so far, as `Machine::work` counts.
  uint64_t work() const { return work_; }
  /// While it is off, it only notes that the program's own code has run.
  bool is_on = false, has_met_program = false;

  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override;
  void on_marked(unsigned place, const Interpreter& operands) override;
  bool may_compile(const ir::Block& block) override { return marks_of(block).empty(); }
  void on_departure(const Departure& departure) override;

private:
  void find_library(const Module& program);
  /// Empty for the code of the C and C++ libraries.
  const std::vector<uint8_t>& marks_of(const ir::Block& block);
  std::string text_at(uint64_t address) const;
  std::optional<std::string> text_behind(uint64_t argument) const;
  void note_separators(std::string_view text);
  void note_match(uint64_t site, const std::string& text, bool has_constant);
  void note_mismatch(Comparison comparison);

  Machine& machine_;
  const Platform& platform_;
  const std::vector<std::string>& words_;
  boost::unordered_flat_map<const ir::Block*, std::vector<uint8_t>> marks_;
  std::optional<AddressRange> library_; ///< in the program itself
  uint64_t work_ = 0;

  // Of the current run:
  Sighting sighting_;
  bool records_ = false;
  const ir::Block* block_ = nullptr; ///< the running one, if that is the program's own
  uint64_t last_address_ = 0;
  size_t input_size_ = 0, blocks_since_news_ = 0;
  boost::unordered_flat_map<uint64_t, size_t> calls_; ///< by their places and first arguments
  boost::unordered_flat_map<uint64_t, bool> noted_;
};

} // namespace clew::guessing
