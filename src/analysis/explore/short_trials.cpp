#include "analysis/explore/short_trials.h"

#include "analysis/explore/trial_run.h"
#include "search/store/packing.h"

namespace clew {
namespace {

/// Interpreting so many instructions takes about as long as loading.
constexpr uint64_t longest_run = 300'000, longest_loading = 5'000'000;

std::string start_of(const Launch& launch) {
  Packer start;
  for_each_input(launch, [&](InputId id, const Input& input) {
    start.text(input_key(launch, id));
    if (id.kind != InputId::Kind::StandardInput && id.kind != InputId::Kind::File) start.text(input.bytes);
  });
  for_each_numbers(launch, [&](InputId, const NumberInput& input) {
    start.number(input.values.size());
    for (const NumberInput::Entry& entry : input.values) start.number(entry.value).number(entry.width);
  });
  return std::move(start.bytes);
}

} // namespace

ShortTrials::ShortTrials(Engine& engine, CodeMap& code, const Checks& checks)
    : engine_(engine), code_(code), checks_(checks) {}

ShortTrials::~ShortTrials() = default;

bool ShortTrials::borrow(const std::string& start, std::unique_ptr<TrialRun>& loaded) {
  const std::lock_guard lock(mutex_);
  if (std::exchange(start_, start) != start) return idle_.clear(), false;
  if (pause_ != 0) return --pause_, false;
  if (!idle_.empty()) {
    loaded = std::move(idle_.back());
    idle_.pop_back();
  }
  return true;
}

std::optional<Trial> ShortTrials::run(const Launch& launch, uint64_t instructions) {
  if (!TrialRun::can_repeat(engine_, launch, checks_)) return std::nullopt;
  const std::string start = start_of(launch);
  std::unique_ptr<TrialRun> loaded;
  if (!borrow(start, loaded)) return std::nullopt;

  std::optional<Trial> trial;
  if (loaded) {
    trial = loaded->again(launch, std::min(instructions, loaded->instructions_before_entry() + longest_run));
  } else {
    loaded =
        std::make_unique<TrialRun>(engine_, code_, launch, checks_, TrialRun::Options{.is_repeated = true});
    trial = loaded->run(std::min(instructions, longest_loading));
  }
  if (trial && (!trial->has_ended || trial->bug)) trial.reset();

  const std::lock_guard lock(mutex_);
  constexpr unsigned most_doublings = 8;
  pause_ = trial ? 0 : (1U << std::min(failures_, most_doublings)) - 1;
  failures_ = trial ? 0 : failures_ + 1;
  if (start == start_) idle_.push_back(std::move(loaded));
  return trial;
}

} // namespace clew
