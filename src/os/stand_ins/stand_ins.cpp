#include "os/stand_ins/stand_ins.h"

#include "base/error.h"

namespace clew {

struct StandIns::Parts {};

StandIns::StandIns(const System& /*system*/) { throw UserError("this build has no stand-ins"); }
StandIns::~StandIns() = default;
void StandIns::link(Machine& /*machine*/) const {}
void StandIns::add_hooks(HookTable& /*hooks*/) const {}

} // namespace clew
