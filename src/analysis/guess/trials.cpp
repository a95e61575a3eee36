#include "analysis/guess/trials.h"

#include "analysis/solve/bounds.h"
#include "base/error.h"
#include "os/linux/channels/network.h"
#include "os/linux/input_files.h"

namespace clew::guessing {
namespace {

constexpr uint64_t longest_run = 4'000'000, least_stride = 64, work_a_copy = 2000, bytes_a_unit = 16;

bool is_file(InputId id) { return id.kind == InputId::Kind::StandardInput || id.kind == InputId::Kind::File; }

} // namespace

size_t size_of(const Guess& guess) {
  size_t size = 0;
  for (const std::string& part : guess) size += part.size();
  return size;
}

Trials::Trials(Engine& engine, const Launch& symbolic, const std::vector<InputId>& inputs, const Goals& goals,
               const std::vector<std::string>& words)
    : engine_(engine), launch_(blank(symbolic, inputs)), rig_(engine, launch_), watch_(goals, launch_, rig_),
      machine_(machine_setup(words)) {
  for (const InputId id : inputs) parts_.push_back({id, find_input(symbolic, id)->bound.value_or(0)});
  start();
}

MachineSetup Trials::machine_setup(const std::vector<std::string>& words) {
  MachineSetup setup = rig_.machine_setup({&watch_});
  // Each run returns to the libraries' code, so compiling it pays at once.
  setup.jit_threshold /= 8;
  setup.make_monitor = [this, &words](Machine& machine) {
    auto spy = std::make_unique<Spy>(machine, *engine_.platform, words);
    spy_ = spy.get();
    return spy;
  };
  return setup;
}

/// A string starts as a filler of its full size, by which it is then found on the stack.
void Trials::start() {
  Random random;
  for (const Part& part : parts_)
    if (extent_of(launch_, part.id) == Extent::Terminated)
      std::generate_n(std::back_inserter(find_input(launch_, part.id)->bytes), part.bound,
                      [&] { return static_cast<char>(0x80 | random.next()); });
  start_ = rig_.staging.start(machine_);
  watch_input_files(*start_, launch_);
  const uint64_t top = machine_.registers().get(machine_.arch().stack_pointer).number();
  std::string stack(machine_.memory().mappings().find(top)->end - top, 0);
  machine_.memory().read_bytes(top, {reinterpret_cast<uint8_t*>(stack.data()), stack.size()});
  for (Part& part : parts_)
    if (const std::string& filler = find_input(launch_, part.id)->bytes; !filler.empty())
      if (const size_t offset = stack.rfind(filler + '\0'); offset != stack.npos) part.address = top + offset;
}

bool Trials::prepare(uint64_t work) {
  // Only the use of a file shows, so for other input this stops at the program's own code.
  const bool are_files = std::ranges::all_of(parts_, is_file, &Part::id);
  for (const uint64_t end = this->work() + work;
       stride_ != 0 && this->work() < end && !engine_.stop.raised();) {
    auto later = std::make_unique<State>(*start_);
    spy_->has_met_program = false;
    run_concretely(machine_, *later, stride_);
    copying_ += work_a_copy;
    if (!later->ending && later->components.find<UnseenInputFiles>() && (are_files || !spy_->has_met_program))
      start_ = std::move(later);
    else
      stride_ = stride_ > least_stride ? stride_ / 4 : 0;
  }
  if (!spy_->is_on) preparing_ = this->work();
  return spy_->is_on = stride_ == 0;
}

bool Trials::run(Guess& guess, bool records) {
  State state = *start_;
  machine_.enter(state);
  const uint64_t resident = state.memory().resident_bytes();
  for (size_t i = 0; i < parts_.size(); ++i) {
    const auto [id, bound, address] = parts_[i];
    std::string& bytes = guess[i];
    bytes.resize(std::min({bytes.size(), bound, address != 0 ? bytes.find('\0') : bound}));
    find_input(launch_, id)->bytes = bytes;
    if (address != 0)
      state.memory().write_bytes(address,
                                 {reinterpret_cast<const uint8_t*>(bytes.c_str()), bytes.size() + 1});
  }
  replace_input_files(state, launch_);
  if (launch_.connection || !launch_.datagrams.empty()) offer_network_input(state, launch_);
  spy_->begin_run(size_of(guess), records);
  try {
    run_concretely(machine_, state, longest_run);
  } catch (const UserError&) {
    // A function that a library lacks, say, ends only this guess.
    state.ending.reset();
  }
  ++runs_;
  instructions_ = state.instructions;
  copying_ += work_a_copy + (std::max(state.memory().resident_bytes(), resident) - resident) / bytes_a_unit;
  if (state.ending) watch_.judge_ending(machine_);
  return state.ending && state.ending->kind == Ending::Kind::Goal;
}

} // namespace clew::guessing
