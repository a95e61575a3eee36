#include "cpu/jit/jit.h"

namespace clew {

std::unique_ptr<Jit> Jit::create(const Arch&, CodeCache&, Tlb&) { return nullptr; }

} // namespace clew
