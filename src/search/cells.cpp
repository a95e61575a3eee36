#include "search/cells.h"

#include "cpu/merging.h"

#include <algorithm>

namespace clew {

std::vector<Cell> differing_cells(const State& a, const State& b, const Arch& arch, uint8_t size) {
  std::vector<Cell> cells;
  const auto compare = [&](Cell cell) {
    if (cell.read(a) != cell.read(b)) cells.push_back(cell);
  };
  for (size_t slot = 0; slot < arch.slots.size(); ++slot) compare({slot, 0});
  for (const uint64_t word : differing_words(a.memory(), b.memory()))
    for (unsigned offset = 0; offset < 8; offset += size) compare({word + offset, size});
  return cells;
}

bool differ_only_in_cells(const State& a, const State& b) {
  const Thread &own = a.thread(), &theirs = b.thread();
  return own.pc == theirs.pc && own.pending_jump == theirs.pending_jump &&
         own.components == theirs.components && a.process().components == b.process().components &&
         a.components == b.components && a.process().is_foreign == b.process().is_foreign &&
         a.memory().watch() == b.memory().watch() && a.memory().paging() == b.memory().paging() &&
         std::ranges::equal(a.memory().mappings().all(), b.memory().mappings().all());
}

} // namespace clew
