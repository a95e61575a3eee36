#include "analysis/invert/target.h"

#include "analysis/invert/descent.h"
#include "solver/path_listing.h"

namespace clew {
namespace {

/// In a comparison, to read on is to have matched.
class TargetSearch final : public Descent {
public:
  TargetSearch(Workbench& bench, const Boundary& last, uint64_t patience)
      : Descent(bench, last, patience, ~0U) {
    buffer_ = {last.start, last.capacity};
  }

  std::optional<std::string> run(bool frees_result) {
    std::vector<Value> bytes;
    bytes.reserve(buffer_.size);
    for (size_t i = 0; i < buffer_.size; ++i) bytes.push_back(variable(i));
    bench_.watch(this, {buffer_});
    Trail first = begin(bytes, std::nullopt, from_.size);
    if (frees_result) first.state->thread().registers.set(machine_.arch().calls.result, result());
    std::optional<Trail> found = search(std::move(first));
    if (!found) return std::nullopt;
    const PathCondition& path = found->state->path;
    uint32_t needed = found->progress.settled;
    for (const Constraint* constraint : constraints_of(path))
      needed = std::max(needed, reach_of(constraint->term));
    // A stage puts the NUL after a string by itself.
    if (needed != 0 && path.model().evaluate(variable(needed - 1)) == 0) --needed;
    return needed == 0 ? std::nullopt : std::optional(numbers_of(*found, needed));
  }

private:
  void on_load(uint64_t address, unsigned size) override {
    const uint32_t before = running_->position;
    Walk::on_load(address, size);
    if (running_->position == before) return;
    const uint32_t matched = running_->matched + std::min(running_->position - before, size);
    running_->mark = running_->position;
    credit(0);
    if (matched <= most_passes * buffer_.size) match(matched);
  }
  int64_t cost_of(const Trail& trail) const override {
    return Descent::cost_of(trail) - trail.progress.position;
  }

  static constexpr uint64_t most_passes = 3;
};

} // namespace

std::optional<std::string> find_target(Workbench& bench, const Boundary& last, uint64_t patience) {
  std::optional<std::string> target = TargetSearch(bench, last, patience).run(false);
  // The library may have rejected the sample, for its checksum say. It need only accept the preimage.
  if (!target && last.follows_call) target = TargetSearch(bench, last, patience).run(true);
  return target;
}

} // namespace clew
