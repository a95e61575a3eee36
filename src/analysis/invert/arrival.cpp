// The program is run on marked text, until that turns up in its memory.
#include "analysis/invert/arrival.h"

namespace clew {
namespace {

constexpr std::string_view marker = "7e41c9a35bd2f8606a1d94e7c03b58f2d7a9";

std::optional<uint64_t> find_text(const AddressSpace& memory, std::string_view text) {
  std::array<uint8_t, page_size + marker.size()> bytes{};
  for (const uint64_t page : memory.written_pages()) {
    const size_t size = memory.read_bytes(page, {bytes.data(), memory.accessible(page, bytes.size(), Read)});
    const size_t at = std::string_view(reinterpret_cast<const char*>(bytes.data()), size).find(text);
    if (at != std::string_view::npos) return page + at;
  }
  return std::nullopt;
}

std::optional<Boundary> run_to_arrival(Workbench& bench, InputId id, size_t size) {
  const std::string_view text = marker.substr(0, size);
  std::string& bytes = find_input(bench.launch, id)->bytes;
  (bytes = text).resize(size, '0');
  State before = *bench.rig.staging.start(bench.machine);
  while (!before.ending && !bench.is_spent() && bench.engine.platform->is_loading(before.thread().pc))
    bench.step(before);
  bench.enlarge_allocations(before);
  // Looking costs as much as many blocks, so the block that brings the text is found by halving.
  constexpr uint64_t longest_stride = 4096;
  for (uint64_t stride = longest_stride; !before.ending && !bench.is_spent();) {
    State after = before;
    bool has_passed = false;
    for (uint64_t i = 0; i < stride && !after.ending && !has_passed; ++i)
      has_passed = bench.step(after, text);
    const std::optional<uint64_t> start = find_text(after.memory(), text);
    if (start && stride == 1) return Boundary{.state = std::move(after), .start = *start, .size = size};
    if (start || ((after.ending || has_passed) && stride > 1))
      stride /= 2;
    else
      before = after;
  }
  return std::nullopt;
}

} // namespace

std::optional<Boundary> find_arrival(Workbench& bench, InputId id, size_t bound) {
  bench.watch(nullptr, {});
  const Extent extent = extent_of(bench.launch, id);
  if (extent == Extent::Terminated || extent == Extent::Whole) {
    std::optional<Boundary> whole = run_to_arrival(bench, id, bound);
    if (!whole) return whole;
    whole->is_text = extent == Extent::Terminated;
    whole->capacity = bound + whole->is_text;
    return whole;
  }
  constexpr size_t longer = 24, difference = 11;
  const size_t size = std::min(bound, longer);
  const std::optional<Boundary> other = run_to_arrival(bench, id, size - difference);
  std::optional<Boundary> found = other ? run_to_arrival(bench, id, size) : std::nullopt;
  if (!found) return found;
  if (found->start == other->start && found->state.thread().pc == other->state.thread().pc)
    found->find_length(bench.machine.arch(), {&*other, 1});
  found->measure(bound);
  return found;
}

} // namespace clew
