#include "os/libc/summaries.h"

namespace clew {

struct Summaries::Parts {
  Linux& kernel;
  HookTable& hooks;
};

Summaries::Summaries(Linux& kernel, HookTable& hooks) : parts_(new Parts{kernel, hooks}) {}
Summaries::~Summaries() = default;

void Summaries::on_new_code(Machine& /*machine*/, ir::Jump /*jump*/) {}

} // namespace clew
