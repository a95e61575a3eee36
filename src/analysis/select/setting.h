#pragma once

#include "analysis/rig.h"
#include "analysis/select/regions.h"
#include "analysis/select/selection.h"

namespace clew {

/// What the parts of one selective search share. The regions are empty until the libraries are loaded.
struct Setting {
  const Selection& selection;
  const Launch& launch;
  Rig& rig;
  CodeRegion own;
  CodeRegion unit;                 ///< the program's own code, if none is named
  std::vector<CodeRegion> limited; ///< for each limit on forks
  bool is_loaded = false;

  Location locate(Machine& machine, uint64_t address) const {
    return rig.engine.platform->locate(machine.state(), address);
  }
};

inline void report_gap(Machine& machine, std::string what, std::string advice = "") {
  machine.report({Caveat::Kind::Gap, std::move(what), std::move(advice)});
}

} // namespace clew
