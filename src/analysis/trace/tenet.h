#pragma once

#include "analysis/trace/recorder.h"
#include "cpu/monitor.h"
#include "formats/streams.h"

namespace clew::tracing {

/// One thread's trace for Tenet: a line holds what has changed since the last, and the next pc.
struct TenetFile {
  explicit TenetFile(const std::string& path) : out(path) {}

  OutputStream out;
  std::vector<uint64_t> registers; ///< as it last gave them
  std::string accesses;            ///< since then
};

/// Writes such traces. They need every register and access, so the code that they show is interpreted.
class TenetMonitor final : public Monitor {
public:
  /// `current` gives the file of the running thread, or null if nothing is to be recorded now.
  TenetMonitor(Machine& machine, const Recorder& recorder, std::function<TenetFile*()> current);
  /// Throws `UserError` unless Tenet knows the architecture.
  static void check(const Arch& arch);

  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override;
  void on_marked(unsigned place, const Interpreter& operands) override;
  bool may_compile(const ir::Block& /*block*/) override { return current_() == nullptr; }
  void on_departure(const Departure& departure) override;
  void on_host_write(Value address, Value size) override;
  void after_host() override;
  void on_fault(MemoryFault /*fault*/) override { block_ = nullptr; }

private:
  void add_line(uint64_t address);
  void add_access(std::string_view kind, uint64_t address, std::span<const uint8_t> bytes);
  void add_memory(std::string_view kind, uint64_t address, uint64_t size);

  Machine& machine_;
  const Recorder& recorder_;
  std::function<TenetFile*()> current_;
  std::vector<Slot> slots_;
  std::unordered_map<const ir::Block*, std::vector<uint8_t>> marks_;
  const ir::Block* block_ = nullptr;
  TenetFile* file_ = nullptr;
  bool repeats_ = false; ///< whether the next instruction has its line already
  std::vector<AddressRange> host_writes_;
  std::string line_;
};

} // namespace clew::tracing
