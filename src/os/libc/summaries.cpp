#include "os/libc/summaries.h"

namespace clew {

struct Summaries::Parts {
  const System& system;
  HookTable& hooks;
};

Summaries::Summaries(const System& system, HookTable& hooks) : parts_(new Parts{system, hooks}) {}
Summaries::~Summaries() = default;

void Summaries::on_new_code(Machine& /*machine*/, ir::Jump /*jump*/) {}

} // namespace clew
