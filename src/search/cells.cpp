#include "search/cells.h"

#include "cpu/merging.h"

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

std::string saved_components(State& state) {
  Archive archive;
  for (Components* components : {&state.components, &state.process().components, &state.thread().components})
    archive.pass(*components);
  archive.pass(state.thread().pending_jump);
  return archive.bytes();
}

} // namespace clew
