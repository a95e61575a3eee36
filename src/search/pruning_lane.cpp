// Goes depth first, and drops a state that an explored one covers in all that is live.
//
// Liveness is proved by running. A state that differs from an explored one at the same branch gets a new
// variable, a *blank*, in each cell that differs. If all its paths end and none has assumed anything of a
// blank, it stands for any values in those cells. If one does, the cell is live at that branch, and the
// search goes back to the state as it was. So a counter that only feeds itself is dead too. Of the path
// condition, only what bears on the variables that the solver was asked about counts.
#include "base/random.h"
#include "search/cells.h"
#include "search/lane.h"
#include "solver/path_listing.h"
#include "term/variable_ranges.h"
#include "term/walk.h"

#include <deque>
#include <set>
#include <unordered_map>

namespace clew {
namespace {

constexpr size_t most_covers = 4096, most_blanks = 2048, most_tries = 16;

template <class Visit>
void for_each_variable(Term term, TermNotes<bool>& seen, Visit&& visit) {
  walk(
      term, [&](Term part) { return seen.has(part); },
      [&](Term part) {
        seen.set(part, true);
        if (part->is_variable()) visit(part->variable);
      });
}

void insert(NumberSet& set, uint64_t number) {
  if (!set.contains(number)) set = set | NumberSet::only(number);
}

bool implies(const PathCondition& path, const PathCondition& weaker) {
  return std::ranges::all_of(constraints_of(weaker), [&](const Constraint* constraint) {
    const NumberSet* allowed = path.allowed(constraint->term);
    return allowed && (*allowed & constraint->allowed) == *allowed;
  });
}

/// A carry would else reach the next byte, and each byte would take another search.
std::vector<Cell> with_whole_words(std::span<const Cell> cells, const std::set<Cell>& live) {
  constexpr unsigned word = 4;
  std::set<Cell> all(cells.begin(), cells.end());
  for (const Cell& cell : cells)
    for (unsigned offset = 0; offset < word && !cell.is_register(); ++offset)
      if (const Cell neighbour{align_down(cell.place, word) + offset, 1}; !live.contains(neighbour))
        all.insert(neighbour);
  return {all.begin(), all.end()};
}

class Pruning final : public Lane, private QueryWatcher {
public:
  explicit Pruning(Machine& machine) : machine_(machine) {}

  std::unique_ptr<State> take() override {
    for (;;) {
      while (!open_.empty() && open_.back().floor == waiting_.size()) close();
      if (waiting_.empty()) return nullptr;
      std::unique_ptr<State> state = std::move(waiting_.back());
      waiting_.pop_back();
      ++turns_since_headway_;
      if (!can_cover(*state) || open(*state)) return state;
    }
  }

  Pause run(State& state, const std::function<Pause()>& go) override {
    seen_.clear();
    has_seen_blank_ = false;
    machine_.solver().watch(this);
    Pause pause = Pause::Infeasible;
    try {
      pause = go();
    } catch (const Live& live) {
      machine_.forks().clear();
      go_back(live.blanks);
    }
    machine_.solver().watch(nullptr);
    // What was dropped may hold further answers.
    if (pause == Pause::Ended && state.ending->kind == Ending::Kind::Goal) is_complete_ = false;
    return pause;
  }

  void add(std::unique_ptr<State> state, Machine& /*machine*/) override {
    constexpr uint64_t most_postponements = 2, longest_run = 1 << 26;
    if (state->postponements > most_postponements ||
        state->instructions - state->last_fork.instructions > longest_run)
      is_complete_ = false;
    else
      waiting_.push_back(std::move(state));
  }

  std::vector<State*> states() const override {
    std::vector<State*> all;
    all.reserve(size() + covers_.size());
    for (const auto& state : waiting_) all.push_back(state.get());
    for (const Branch& branch : open_) {
      all.push_back(branch.cover.state.get());
      if (branch.exact) all.push_back(branch.exact.get());
    }
    for (const Cover& cover : covers_) all.push_back(cover.state.get());
    return all;
  }
  size_t size() const override { return waiting_.size() + open_.size(); }
  bool is_productive() const override {
    constexpr uint64_t patience = 4000;
    return turns_since_headway_ < patience;
  }
  bool is_complete() const override { return is_complete_; }

private:
  /// A halted state, with what has been found out below it.
  struct Cover {
    std::unique_ptr<State> state;
    uint64_t key = 0;
    std::vector<Cell> blanks; ///< sorted
    NumberSet asked;          ///< the ids of variables
  };
  /// One on the way to the state in hand.
  struct Branch {
    Cover cover;
    std::unique_ptr<State> exact; ///< from before it had its blanks
    VariableId first_blank;
    size_t floor; ///< how many states wait that do not descend from it
  };
  struct Live {
    std::vector<VariableId> blanks;
  };

  void on_query(Term term, bool is_assumed) override {
    if (open_.empty()) return;
    for_each_variable(term, seen_, [&](VariableId id) {
      if (lies_in(id, VariableRange::PrunedCell))
        has_seen_blank_ = true;
      else
        insert(open_.back().cover.asked, id);
    });
    if (!is_assumed || !has_seen_blank_) return;
    Live live;
    scratch_.clear();
    for_each_variable(term, scratch_, [&](VariableId id) {
      if (lies_in(id, VariableRange::PrunedCell)) live.blanks.push_back(id);
    });
    if (!live.blanks.empty()) throw std::move(live);
  }

  /// A timer or another thread would tell states apart by how long they have run.
  bool can_cover(const State& state) const {
    return awaited(state).is_symbolic() && state.unchecked.is(1) && !state.ending &&
           state.next_interrupt == ~uint64_t{0} && state.processes.size() == 1 &&
           state.process().threads.size() == 1 && !state.memory().watch().has_changes();
  }

  uint64_t key_of(const State& state) {
    const auto hash_of = [](Value value) {
      return value.is_concrete() ? value.number() : value.term()->hash;
    };
    uint64_t key = mix(mix(state.thread().pc, hash_of(awaited(state))),
                       hash_of(state.thread().registers.get(machine_.arch().stack_pointer)));
    for (const Cell& cell : live_[state.thread().pc])
      if (cell.is_register() || state.memory().mappings().find(cell.place))
        key = mix(key, hash_of(cell.read(state)));
    return key;
  }

  /// One that differs from the state in cells alone.
  const Cover* find_twin(const State& state, uint64_t key) const {
    const auto found = by_key_.find(key);
    if (found == by_key_.end()) return nullptr;
    for (const Cover* cover : found->second)
      if (implies(state.path, cover->state->path) && differ_only_in_cells(state, *cover->state)) return cover;
    return nullptr;
  }

  /// False if the state is covered.
  bool open(State& state) {
    Branch branch{.cover = {.key = key_of(state)}, .first_blank = next_blank_, .floor = waiting_.size()};
    Cover& cover = branch.cover;
    if (const Cover* twin = find_twin(state, cover.key)) {
      std::vector<Cell> cells = differing_cells(*twin->state, state, machine_.arch(), 1);
      std::ranges::sort(cells);
      if (std::ranges::includes(twin->blanks, cells)) return pass_up(twin->asked), false;
      if (cells.size() <= most_blanks) {
        branch.exact = std::make_unique<State>(state);
        cover.blanks = with_whole_words(cells, live_[state.thread().pc]);
      }
    }
    const MemoryWatch watch = state.memory().watch();
    for (const Cell& cell : cover.blanks)
      cell.write(state, machine_.terms().variable(next_blank_++, cell.read(state).width()));
    state.memory().set_watch(watch);
    cover.state = std::make_unique<State>(state);
    open_.push_back(std::move(branch));
    if (open_.size() > deepest_) {
      shallowest_ = deepest_ = open_.size();
      turns_since_headway_ = 0;
    }
    return true;
  }

  void pass_up(const NumberSet& asked) {
    if (!open_.empty()) open_.back().cover.asked = open_.back().cover.asked | asked;
  }

  /// The constraints that are tied to the variables, to which it adds theirs.
  PathCondition slice(const PathCondition& path, NumberSet& variables) {
    PathCondition part;
    std::vector<const Constraint*> rest = path.compounds();
    for (size_t before = 0; std::exchange(before, rest.size()) != rest.size();) {
      scratch_.clear();
      const auto is_tied = [&](const Constraint* compound) {
        walk(
            compound->term, [&](Term term) { return scratch_.has(term); },
            [&](Term term) {
              scratch_.set(term, term->is_variable() ? variables.contains(term->variable)
                                                     : std::ranges::any_of(term->children(), [&](Term child) {
                                                         return scratch_[child];
                                                       }));
            });
        return scratch_[compound->term];
      };
      const auto tied = std::partition(rest.begin(), rest.end(), std::not_fn(is_tied));
      scratch_.clear();
      for (auto compound = tied; compound != rest.end(); ++compound) {
        for_each_variable((*compound)->term, scratch_, [&](VariableId id) { insert(variables, id); });
        part.narrow(**compound);
      }
      rest.erase(tied, rest.end());
    }
    for (const Constraint* domain : path.domains())
      if (variables.contains(domain->term->variable)) part.narrow(*domain);
    return part;
  }

  void close() {
    Cover& cover = covers_.emplace_back(std::move(open_.back().cover));
    open_.pop_back();
    cover.state->path = slice(cover.state->path, cover.asked);
    pass_up(cover.asked);
    std::vector<const Cover*>& alike = by_key_[cover.key];
    alike.insert(alike.begin(), &cover);
    if (alike.size() > most_tries) alike.pop_back();
    if (covers_.size() > most_covers) {
      const Cover& oldest = covers_.front();
      if (auto& listed = by_key_[oldest.key]; std::erase(listed, &oldest), listed.empty())
        by_key_.erase(oldest.key);
      covers_.pop_front();
    }
    if (open_.size() < shallowest_) {
      shallowest_ = open_.size();
      turns_since_headway_ = 0;
    }
  }

  void go_back(std::span<const VariableId> blanks) {
    auto oldest = open_.end();
    for (const VariableId blank : blanks) {
      const auto branch = std::ranges::upper_bound(open_, blank, {}, &Branch::first_blank) - 1;
      live_[branch->exact->thread().pc].insert(branch->cover.blanks[blank - branch->first_blank]);
      oldest = std::min(oldest, branch);
    }
    waiting_.resize(oldest->floor);
    waiting_.push_back(std::move(oldest->exact));
    open_.erase(oldest, open_.end());
  }

  Machine& machine_;
  States waiting_;
  std::vector<Branch> open_;
  std::deque<Cover> covers_; ///< oldest first
  std::unordered_map<uint64_t, std::vector<const Cover*>> by_key_;
  std::unordered_map<uint64_t, std::set<Cell>> live_; ///< by pc
  VariableId next_blank_ = first_variable(VariableRange::PrunedCell);
  TermNotes<bool> seen_, scratch_;
  bool has_seen_blank_ = false, is_complete_ = true;
  size_t deepest_ = 0, shallowest_ = 0; ///< since the deepest
  uint64_t turns_since_headway_ = 0;
};

} // namespace

std::unique_ptr<Lane> make_pruning_lane(Machine& machine) { return std::make_unique<Pruning>(machine); }

} // namespace clew
