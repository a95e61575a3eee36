// Clew's C++ interface: `solve`, `explore`, `replay`, `explain`, `trace`, `stability`, `profile`,
// `compare_traces` and `run_program`, with what saves and shows their results. They throw `UserError` for a
// bad option or file. See docs/library.md. `vm::in_machine` puts a launch in a whole machine.
#pragma once

#include "analysis/explain/explain.h"
#include "analysis/run.h"
#include "analysis/solve/solve.h"
#include "analysis/symbol_file.h"
#include "analysis/vm/vm.h"
#include "api/spellings.h"
#include "base/error.h"
#include "report/batch.h"
#include "report/drivers.h"
#include "report/exploration.h"
#include "report/machine.h"
#include "report/profile.h"
#include "report/saved_result.h"
#include "report/stability.h"
#include "report/text.h"

namespace clew {

std::string_view version();

/// $XDG_CACHE_HOME/clew, or else ~/.cache/clew; empty if neither is set.
std::string default_cache_folder();

} // namespace clew
