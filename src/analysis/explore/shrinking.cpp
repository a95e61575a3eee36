#include "analysis/explore/shrinking.h"

#include "analysis/explore/trial_run.h"
#include "os/input/input_list.h"

namespace clew {
namespace {

/// In bytes. Cutting takes fresh runs, which a short input is not worth.
constexpr size_t shortest_to_cut = 25, shortest_to_thin = 5;
/// In instructions, which makes about 50 ms for each bug.
constexpr uint64_t thinning_budget = 3'000'000, cost_of_a_run = 3000;

class Shrinker {
public:
  Shrinker(Engine& engine, CodeMap& code, const Checks& checks, Bug bug, uint64_t instructions)
      : bug(std::move(bug)), engine_(engine), code_(code), checks_(checks), instructions_(instructions) {}

  void cut_end(InputId id);
  void thin_out(InputId id);

  Bug bug;

private:
  const std::string& bytes_of(InputId id) const { return find_input(bug.launch, id)->bytes; }
  bool shows_bug(const Trial& trial) const {
    return trial.bug && trial.bug->description == bug.description && site_of(*trial.bug) == site_of(bug);
  }
  /// If a fresh run of it shows the bug.
  bool adopt(const Launch& launch) {
    Trial trial = run_trial(engine_, code_, launch, checks_, bug.claim, instructions_);
    return shows_bug(trial) && (bug = std::move(*trial.bug), true);
  }

  Engine& engine_;
  CodeMap& code_;
  const Checks& checks_;
  uint64_t instructions_;
};

void Shrinker::cut_end(InputId id) {
  if (bytes_of(id).size() < shortest_to_cut) return;
  for (size_t least = 0, most = bytes_of(id).size(); least < most && !engine_.stop.raised();) {
    const size_t middle = (least + most) / 2;
    Launch launch = bug.launch;
    find_input(launch, id)->bytes.resize(middle);
    adopt(launch) ? most = middle : least = middle + 1;
  }
}

/// Takes out stretches of ever smaller size. A record can start anywhere, so short ones are tried at each
/// place.
void Shrinker::thin_out(InputId id) {
  constexpr size_t longest_record = 8;
  if (bytes_of(id).size() < shortest_to_thin || !TrialRun::can_repeat(engine_, bug.launch, checks_)) return;
  TrialRun loaded(engine_, code_, bug.launch, checks_, {.claim = bug.claim, .is_repeated = true});
  if (!shows_bug(loaded.run(std::min(instructions_, thinning_budget)))) return;

  Launch launch = bug.launch;
  std::string& bytes = find_input(launch, id)->bytes;
  uint64_t spent = 0;
  const auto take_out = [&](size_t start, size_t size) {
    const std::string whole = bytes;
    bytes.erase(start, size);
    const std::optional<Trial> trial = loaded.again(launch, std::min(instructions_, thinning_budget));
    spent +=
        trial ? cost_of_a_run + trial->instructions - loaded.instructions_before_entry() : thinning_budget;
    if (!trial || !shows_bug(*trial)) bytes = whole;
  };
  for (size_t size = bytes.size() / 2; size > 0; size = size > 2 * longest_record ? size / 2 : size - 1)
    for (size_t end = bytes.size(); end >= size && spent < thinning_budget && !engine_.stop.raised();) {
      const size_t before = bytes.size();
      take_out(end - size, size);
      end -= size > longest_record || bytes.size() < before ? size : 1;
    }
  if (bytes != bytes_of(id)) adopt(launch);
}

} // namespace

Bug shrunk(Engine& engine, CodeMap& code, const Checks& checks, Bug bug, uint64_t instructions) {
  const Launch whole = bug.launch;
  Shrinker shrinker(engine, code, checks, std::move(bug), instructions);
  for_each_input(whole, [&](InputId id, const Input& input) {
    if (!input.generated || extent_of(whole, id) != Extent::Stream) return;
    shrinker.cut_end(id);
    if (id.kind == InputId::Kind::StandardInput || id.kind == InputId::Kind::File) shrinker.thin_out(id);
  });
  return std::move(shrinker.bug);
}

} // namespace clew
