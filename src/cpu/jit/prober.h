#pragma once

#include "cpu/access_tape.h"
#include "cpu/jit/values.h"

namespace clew::jit {

/// Emits what one block does with the `HitTables`.
class Prober {
public:
  static void emit_routines(Assembler& code, HitTables& hits);

  Prober(Assembler& code, const Plan& plan, Values& values, uint32_t piece);

  /// Sets the flags to `less` if the block would end after the deadline.
  void advance_clock();
  void count_run() { count(probes_[0]); }
  void before(unsigned place);
  /// An access is looked up once it is made, since the interpreter repeats one that is given up.
  void after(unsigned place);
  void emit_stubs();

private:
  /// Calls a routine with the probe in rax and the address in rdx.
  struct Stub {
    const uint8_t* routine;
    const Probe* probe;
    std::optional<Reg64> base; ///< for a miss of a page, rcx with its key
    uint64_t offset;
    std::vector<uint8_t*> jumps;
    const uint8_t* resume = nullptr;
  };

  void count(Probe& probe);
  Reg64 load_time(int32_t time);
  void look_up_fetch(const Probe& probe);
  void look_up_access(const Probe& probe, const Plan::Step& step);

  Assembler& code_;
  const Plan& plan_;
  Values& values_;
  const HitTables& hits_;
  std::span<Probe> probes_;
  unsigned word_ = 1; ///< the place that the next access would have in a record
  std::optional<uint64_t> fetched_line_, fetched_page_;
  std::optional<unsigned> accessed_group_;
  std::vector<Probe*> uncounted_; ///< optional ones, whose instruction may still be given up
  std::vector<Stub> stubs_;
};

} // namespace clew::jit
