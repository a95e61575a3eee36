#include "search/portfolio.h"

#include <algorithm>

namespace clew {
namespace {

/// Before that, lanes would only repeat the plain search's long runs and hard queries.
constexpr uint64_t many_forks = 500;
/// Most searches are over before a lane has had a turn, and so pay nothing for it.
constexpr uint64_t head_start = 1'000'000;
constexpr uint64_t idle_weight = 8;
constexpr size_t most_states = 20'000;
/// Of terms, with no fork between them.
constexpr uint64_t heavy_run = 300'000;
/// The plain search would meanwhile only fill memory with terms.
constexpr uint64_t enumerating_portions = 64;

} // namespace

Portfolio::Portfolio(Machine& machine, Analysis& analysis, const SearchOptions& options, size_t worker)
    : machine_(machine), analysis_(analysis), options_(options), worker_(worker),
      compass_(machine.setup().translator) {}

size_t Portfolio::workers_with_lanes(const SearchOptions& options) {
  return std::min<size_t>(options.jobs, static_cast<size_t>(LaneKind::EachInput));
}

bool Portfolio::owns(LaneKind kind) const {
  // Merging has a rival to run too, so its worker is the last to get another lane.
  const size_t others = workers_with_lanes(options_) - 1, number = static_cast<size_t>(kind);
  return options_.allows(kind) && worker_ == (number == 0 || others == 0 ? 0 : 1 + (number - 1) % others);
}

void Portfolio::open_from_start(std::unique_ptr<Lane> lane, uint64_t delay) {
  for (const auto& state : origins_) {
    auto copy = std::make_unique<State>(*state);
    if (lane->halts()) copy->components.edit<Halt>();
    lane->add(std::move(copy), machine_);
  }
  // Other workers carry the plain search on too, so it needs less of this one.
  shares_.push_back({std::move(lane), plain_work_ + delay, workers_with_lanes(options_)});
}

void Portfolio::before_run(const State& state) {
  if (forks_ == 0 || forks_ >= many_forks || has_enumerated_ || !options_.allows(LaneKind::EachInput)) return;
  const uint64_t requests = machine_.stats().term_requests;
  const auto is_same_fork = [](const ForkPoint& a, const ForkPoint& b) {
    return a.address == b.address && a.instructions == b.instructions && a.outcome == b.outcome;
  };

  if (!last_forked_ || !is_same_fork(last_forked_->last_fork, state.last_fork)) {
    last_forked_ = std::make_unique<State>(state);
    last_forked_->lineage = {};
    requests_at_fork_ = requests;
  } else if (state.unchecked.is(1) && requests - requests_at_fork_ > heavy_run) {
    shares_.push_back(
        {make_enumerating_lane(std::move(last_forked_), machine_), plain_work_, enumerating_portions});
    has_enumerated_ = true;
  }
}

bool Portfolio::after_run(const State& state, Pause pause) {
  if (forks_ >= many_forks) return false;
  if (forks_ == 0 && !machine_.forks().empty()) {
    if (pause != Pause::Infeasible) origins_.push_back(std::make_unique<State>(state));
    for (const auto& fork : machine_.forks()) origins_.push_back(std::make_unique<State>(*fork));
    // Lanes are not stored, so they need no routes.
    for (const auto& origin : origins_) origin->lineage = {};
  }
  forks_ += machine_.forks().size();

  if (forks_ < many_forks) return false;
  open_lanes();
  if (std::unique_ptr<Lane> lane =
          options_.allows(LaneKind::EachInput) ? make_small_input_lane(*origins_[0], machine_) : nullptr)
    shares_.push_back({std::move(lane), plain_work_ + head_start, enumerating_portions});
  return true;
}

void Portfolio::open(States origins) {
  origins_ = std::move(origins);
  open_lanes();
}

void Portfolio::open_lanes() {
  if (owns(LaneKind::Merging)) open_from_start(make_merging_lane(compass_, &analysis_), head_start);
  if (owns(LaneKind::NewValues)) open_from_start(make_novelty_lane(compass_), 2 * head_start);
  if (owns(LaneKind::Pruning) && options_.lanes_prove)
    open_from_start(make_pruning_lane(machine_), 3 * head_start);
  if (owns(LaneKind::Repeating) && options_.lanes_prove)
    open_from_start(make_repeating_lane(), 2 * head_start);
  if (options_.allows(LaneKind::Directed)) next_survey_ = 2 * head_start;
}

/// Recovers code for about a quarter of the plain search's work.
void Portfolio::survey() {
  constexpr uint64_t work_a_block = 8000;
  if (!std::exchange(is_aimed_, true))
    if (std::optional<Bearing> bearing = analysis_.bearing(*origins_[0]))
      compass_.aim(std::move(*bearing), origins_[0]->memory());
  next_survey_ = 2 * plain_work_;
  if (!compass_.survey(plain_work_ / work_a_block) || !owns(LaneKind::Directed)) return;
  // What the former lane has dropped or put off may be near after all.
  std::erase_if(shares_, [&](const Share& share) { return share.lane.get() == directed_; });
  open_from_start(make_directed_lane(compass_), 0);
  directed_ = shares_.back().lane.get();
}

Lane* Portfolio::next() {
  if (plain_work_ >= next_survey_) survey();
  const auto least = std::ranges::min_element(shares_, {}, &Share::work);
  running_.reset();
  if (least == shares_.end() || least->work >= plain_work_) return nullptr;
  running_ = least - shares_.begin();
  return least->lane.get();
}

bool Portfolio::is_enumerating() const {
  return std::ranges::any_of(shares_, [](const Share& share) {
    return share.lane->runs_on_numbers() && share.lane->is_productive();
  });
}

bool Portfolio::end_turn(uint64_t work) {
  if (!running_) {
    plain_work_ += work;
    return false;
  }
  Share& share = shares_[*running_];
  Lane& lane = *share.lane;
  share.work += lane.is_productive() ? work / share.portions : work * idle_weight;
  if (lane.size() == 0 && lane.is_complete() && !share.has_lost_path && options_.lanes_prove) return true;
  if (std::unique_ptr<Lane> rival = lane.take_rival()) open_from_start(std::move(rival), 0);
  if (lane.size() != 0 && lane.size() <= most_states) return false;
  if (directed_ == &lane) directed_ = nullptr;
  shares_.erase(shares_.begin() + *running_);
  return false;
}

std::vector<State*> Portfolio::states() const {
  std::vector<State*> all;
  if (last_forked_) all.push_back(last_forked_.get());
  for (const auto& state : origins_) all.push_back(state.get());
  for (const Share& share : shares_) std::ranges::copy(share.lane->states(), std::back_inserter(all));
  return all;
}

} // namespace clew
