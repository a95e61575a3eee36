#include "analysis/invert/samples.h"

#include "analysis/invert/walk.h"

#include <map>
#include <set>

namespace clew {
namespace {

constexpr size_t usual_length = 48, longest = 4096;
constexpr char filler = '1';
/// Each side of a fork is new again in each stretch of the input.
constexpr uint32_t stretch = 6, stretches = 5;
/// A trail that forks this often without reading on has left the stage.
constexpr uint32_t most_idle_forks = 10;
constexpr size_t turns_to_find = 250, turns_to_vary = 500;

/// Always takes the side of a fork that has been taken least.
class Sampler final : public Walk {
public:
  Sampler(Workbench& bench, const Boundary& from, std::span<const uint64_t> entries)
      : Walk(bench, from), entries_(entries) {
    buffer_ = {from.start, std::min(from.capacity, longest)};
  }

  std::vector<Trace> run();

private:
  void try_input(std::string input);
  void add_shorter();
  std::string input_of(const Trail& trail) const;
  static uint64_t key_of(const Trail& trail) {
    return mix(trail.choice, std::min(trail.progress.position / stretch, stretches));
  }

  std::span<const uint64_t> entries_;
  std::set<std::string> tried_;
  std::vector<Trace> traces_;
  size_t passes_ = 0;
};

void Sampler::try_input(std::string input) {
  if (!tried_.insert(input).second) return;
  passes_ += traces_.emplace_back(trace(bench_, from_, std::move(input), entries_)).pass.has_value();
}

/// A length shows only between samples of different sizes.
void Sampler::add_shorter() {
  constexpr size_t most_places = 6;
  std::map<uint64_t, std::string> inputs; // by where their pass ends
  for (const Trace& trace : traces_)
    if (trace.pass && inputs.size() < most_places) inputs.emplace(trace.pass->place, trace.input);
  // Most codes have groups of two, three, four or eight bytes.
  for (const auto& [place, input] : inputs)
    for (const size_t less : {12, 24})
      if (input.size() > less) try_input(input.substr(0, input.size() - less));
}

std::string Sampler::input_of(const Trail& trail) const {
  const Model& model = trail.state->path.model();
  std::string input(from_.is_text && from_.length_words.empty()
                        ? buffer_.size - 1
                        : std::min(model.evaluate(length()), buffer_.size),
                    filler);
  for (size_t i = 0; i < std::min(input.size(), std::max<size_t>(trail.progress.position, usual_length + 1));
       ++i)
    input[i] = static_cast<char>(model.evaluate(variable(i)));
  if (from_.is_text) input.resize(std::min(input.find('\0'), input.size()));
  return input;
}

std::vector<Trace> Sampler::run() {
  if (from_.sample) try_input(from_.sample->substr(0, from_.capacity));
  std::vector<Value> bytes;
  bytes.reserve(buffer_.size);
  for (size_t i = 0; i < buffer_.size; ++i) bytes.push_back(variable(i));
  const size_t likely = std::min(usual_length, buffer_.size - from_.is_text);
  Trail first = begin(
      bytes, from_.length_words.empty() ? std::optional(std::min(from_.size, buffer_.size)) : std::nullopt,
      likely);
  for (size_t i = 0; i < likely; ++i) first.state->path.edit_model().set(bytes[i].term()->variable, filler);
  try_input(input_of(first));
  add(std::move(first));

  std::unordered_map<uint64_t, int64_t> taken;
  for (size_t turns = 0;
       !waiting_.empty() && !bench_.is_spent() && turns < turns_to_find + (passes_ != 0 ? turns_to_vary : 0);
       ++turns) {
    for (Trail& trail : waiting_) trail.cost = taken[key_of(trail)];
    Trail trail = take();
    ++taken[key_of(trail)];
    bench_.watch(this, {buffer_});
    std::vector<Trail> next = advance(trail);
    if (trail.state) try_input(input_of(trail));
    for (Trail& onward : next) {
      // A long run without a fork is as sure a sign that the trail has left the stage.
      if (onward.choice == 0) onward.progress.idle_forks += most_idle_forks / 2;
      if (onward.progress.idle_forks <= most_idle_forks)
        add(std::move(onward));
      else if (onward.state->unchecked.is(1))
        try_input(input_of(onward));
    }
  }
  add_shorter();
  return std::move(traces_);
}

} // namespace

std::vector<Trace> trace_samples(Workbench& bench, const Boundary& from, std::span<const uint64_t> entries) {
  return Sampler(bench, from, entries).run();
}

} // namespace clew
