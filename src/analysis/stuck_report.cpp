#include "analysis/stuck_report.h"

#include "base/plural.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {

void StuckReport::add(Tallies& tallies, const Location& location, uint64_t amount) {
  const std::lock_guard lock(mutex_);
  Tally& tally = tallies[location.address];
  tally = {tally.amount + amount, location};
}

void StuckReport::on_cost(Machine& machine, Cost cost, uint64_t branch, uint64_t amount) {
  Location location = engine_.platform->locate(machine.state(), branch);
  if (!location.module || !location.module->is_program) location = engine_.platform->locate(machine.state());
  add(cost == Cost::Forks ? forks_ : solving_, location, amount);
}

void StuckReport::on_unfinished(Machine& machine, size_t count) {
  const State& state = machine.state();
  constexpr uint64_t long_run = 10'000'000;
  const Delay delay = state.postponements > 0                                        ? Delay::Solver
                      : state.instructions - state.last_fork.instructions > long_run ? Delay::Running
                                                                                     : Delay::Waiting;
  add(backlog_[static_cast<int>(delay)], engine_.platform->locate(state), count);
}

const StuckReport::Tally& StuckReport::largest(const Tallies& tallies) {
  return std::ranges::max_element(tallies, {}, [](const auto& entry) { return entry.second.amount; })->second;
}

uint64_t StuckReport::sum(const Tallies& tallies) {
  uint64_t total = 0;
  for (const auto& [address, tally] : tallies) total += tally.amount;
  return total;
}

std::string StuckReport::describe_forks() const {
  std::map<std::string, Tallies> functions;
  for (const auto& [address, tally] : forks_)
    functions[engine_.places.function_of(tally.location)].emplace(address, tally);
  const auto& [name, branches] =
      *std::ranges::max_element(functions, {}, [](const auto& entry) { return sum(entry.second); });
  const Tally& branch = largest(branches);
  const std::string place = engine_.places.describe(branch.location);
  const uint64_t total = sum(forks_);
  return name.empty()
             ? fmt::format("{}% of about {} forks were at {}", 100 * branch.amount / total, total, place)
             : fmt::format("{}% of about {} forks were in {}, most often at {}", 100 * sum(branches) / total,
                           total, name, place);
}

std::vector<std::string> StuckReport::describe(const std::array<std::string_view, 2>& own_advice) const {
  const std::string_view advice[] = {"give it more time, or see the query with --dump-queries DIR",
                                     own_advice[0], own_advice[1]};
  constexpr std::string_view causes[] = {"the solver had not decided a condition for",
                                         "a long run without a fork had not ended for",
                                         "the search had not yet come to"};
  std::vector<std::string> sentences;
  for (size_t delay = 0; delay < backlog_.size(); ++delay) {
    if (backlog_[delay].empty()) continue;
    const auto& [paths, location] = largest(backlog_[delay]);
    sentences.push_back(fmt::format("{} {} at {}; {}", causes[delay], counted(paths, "path"),
                                    engine_.places.describe(location), advice[delay]));
  }
  if (sentences.empty()) return {};
  if (!forks_.empty()) sentences.push_back(describe_forks());
  if (!solving_.empty())
    sentences.push_back(fmt::format("{}% of the solver's work went into the queries at {}",
                                    100 * largest(solving_).amount / sum(solving_),
                                    engine_.places.describe(largest(solving_).location)));
  return sentences;
}

} // namespace clew
