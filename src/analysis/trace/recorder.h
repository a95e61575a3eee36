#pragma once

#include "analysis/engine.h"
#include "cpu/tape.h"
#include "formats/trace.h"

namespace clew::tracing {

/// Which code an analysis is about.
struct Scope {
  std::vector<std::string> modules;
  std::vector<AddressRange> ranges; ///< as the user reads addresses
  /// Without those two: whether to leave out what a fuzzer would not have instrumented.
  bool is_own_code = false;
};

/// Of the running thread, in order of their first turns.
uint32_t thread_number(const State& state);
/// Those of the other threads of its process that have had a turn.
std::vector<uint32_t> other_threads(const State& state);

/// Whether the block only passes a call on to another module.
bool is_stub(const ir::Block& block);

/// Keeps the table of the code that one machine runs, and passes on what the first process runs.
class Recorder final : public Tape {
public:
  Recorder(const Engine& engine, Scope scope);

  std::function<void(uint32_t thread, std::span<const uint32_t> pieces)> sink;
  /// Whether the sink needs each piece only once in the machine's life.
  bool skips_repeats = false;

  const CodeTable& code() const { return code_; }
  /// For each piece.
  std::span<const uint8_t> wanted() const { return wanted_; }
  bool wants_all() const { return scope_.modules.empty() && scope_.ranges.empty() && !scope_.is_own_code; }
  bool has_left_out_process() const { return has_left_out_process_; }
  /// Throws `UserError` if no code has run of a module that the scope names.
  void check_modules() const;

  /// Among the modules whose code has run.
  Location locate(uint64_t address) const;
  uint64_t shown(const Location& location) const;
  bool is_wanted(const Location& location) const;
  /// Whether a fuzzer or a sanitizer has brought that code.
  bool is_instrumentation(const Location& location) const;
  /// Where AddressSanitizer keeps the start of its shadow memory, once its code has run.
  std::optional<uint64_t> sanitizer_shadow_variable() const { return shadow_variable_; }

  void take(std::span<const uint32_t> pieces) override;
  bool needs(uint32_t piece) const override { return piece >= passed_on_.size() || !passed_on_[piece]; }
  void on_enter(Machine& machine) override;

private:
  void define(uint64_t address, const ir::Block* block, unsigned instructions) override;
  uint32_t module_number(uint64_t address);
  void look_for_sanitizer(const Module& module);
  void cut_to_ranges(TracePiece& piece) const;

  const Engine& engine_;
  Scope scope_;
  CodeTable code_;
  std::vector<Module> modules_; ///< as in the table
  std::vector<Module> mapped_;
  size_t mapping_count_ = 0; ///< when that was listed
  std::vector<uint8_t> wanted_;
  std::vector<bool> passed_on_; ///< with `skips_repeats`
  AddressRange sanitizer_code_;
  std::optional<uint64_t> shadow_variable_;
  Machine* machine_ = nullptr;
  uint32_t thread_ = 0;
  bool is_first_process_ = true, has_left_out_process_ = false;
};

} // namespace clew::tracing
