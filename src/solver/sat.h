#pragma once

#include "solver/blaster.h"
#include "solver/problem.h"
#include "term/walk.h"

namespace clew {

/// The link that bit-blasts. Problems that mostly repeat the last ones share a circuit, and with it what
/// the SAT solver has learnt.
class SatLink {
public:
  SatLink(const StopFlag& stop, SolverStats& stats) : stop_(stop), stats_(stats) {}

  Verdict solve(const Problem& problem, Model& model, uint64_t conflicts);

private:
  bool suits_shared_circuit(std::span<const Term> conditions);
  Verdict search(Blaster& blaster, const Problem& problem, Model& model, std::span<const Term> assumptions,
                 uint64_t conflicts);

  const StopFlag& stop_;
  SolverStats& stats_;
  std::unique_ptr<Blaster> shared_;
  TermNotes<bool> counted_;
};

} // namespace clew
