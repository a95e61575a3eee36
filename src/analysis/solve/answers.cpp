#include "analysis/solve/answers.h"

#include "analysis/input_packing.h"
#include "analysis/select/injections.h"
#include "analysis/solve/polish.h"
#include "analysis/solve/replay.h"
#include "cpu/halt.h"
#include "os/input/inputs.h"

namespace clew {
namespace {

bool has_lines(InputId id) { return id.is_typed() || id.kind == InputId::Kind::File; }
bool ends_line(char byte) { return byte == '\n' || byte == '\r' || byte == 0; }

std::string_view bytes_of(const Launch& launch, InputId id) {
  const Input* input = find_input(launch, id);
  return input ? input->bytes : std::string_view();
}

/// Of the `open` inputs, `launch` may have more than `known`.
bool matches(const Launch& launch, const Launch& known, std::span<const InputId> open = {}) {
  bool is_same = launch.datagrams.size() == known.datagrams.size();
  for (const Launch* either : {&launch, &known})
    for_each_input(*either, [&](InputId id, const Input&) {
      const std::string_view text = bytes_of(launch, id), start = bytes_of(known, id);
      is_same = is_same && (std::ranges::count(open, id) != 0 ? text.starts_with(start) : text == start);
    });
  const auto numbers = [](const Launch& of) {
    std::vector<std::vector<NumberInput::Entry>> all;
    for_each_numbers(of, [&](InputId, const NumberInput& input) { all.push_back(input.values); });
    return all;
  };
  return is_same && numbers(launch) == numbers(known);
}

void report_unchecked(Machine& machine) {
  machine.report({Caveat::Kind::Gap, "an input was found, but the search was stopped while it was checked",
                  "raise --timeout"});
}

} // namespace

Answers::Answers(Engine& engine, const Launch& symbolic, const Goals& goals, bool cuts_at_lines,
                 Confirmer confirmer)
    : engine_(engine), symbolic_(symbolic), goals_(goals), cuts_at_lines_(cuts_at_lines),
      wanted_(std::max<size_t>(goals.answers, goals.asks_if_unique ? 2 : 1)),
      confirmer_(std::move(confirmer)) {}

/// An answer that cannot be tried there stands, unless others have missed.
bool Answers::confirm(Answer& answer) {
  if (!confirmer_) return true;
  const std::lock_guard lock(confirming_);
  const Confirmation::Status status = answer.confirmation.emplace(confirmer_(answer.launch)).status;
  if (status == Confirmation::Status::Missed && !miss_) miss_ = answer.confirmation;
  return status == Confirmation::Status::Confirmed || !miss_;
}

Replay Answers::run(Machine& machine, const Launch& launch) const {
  // Summaries count as one instruction, so the real run is longer.
  const Halt* halt = machine.state().components.find<Halt>();
  const uint64_t margin = halt && halt->has_skipped_rounds ? 200'000'000'000 : 100'000'000;
  return replay_on(engine_, launch, goals_, 4 * machine.state().instructions + margin, false);
}

std::optional<Answers::Family> Answers::known_family(const Launch& launch) {
  const std::lock_guard lock(mutex_);
  const auto family = std::ranges::find_if(
      families_, [&](const Family& known) { return matches(launch, known.stem, known.open); });
  return family == families_.end() ? std::nullopt : std::optional(*family);
}

/// Leaves the path as it is, but with the model of the answer.
std::optional<Answers::Answer> Answers::check(Machine& machine, const Staging& staging) {
  PathCondition& path = machine.state().path;
  const PathCondition whole = path;
  polish_inputs(machine);
  const Model polished = std::exchange(path, whole).model();
  for (const Model& model : {polished, whole.model()}) {
    path.edit_model() = model;
    Launch launch = staging.answer(machine);
    if (Replay replay = run(machine, launch); replay.reached)
      return Answer{std::move(launch), std::move(replay)};
  }
  if (is_injected(machine.state())) {
    path.edit_model() = polished;
    return std::nullopt;
  }
  has_failed_replay_ = true;
  if (engine_.stop.raised())
    report_unchecked(machine);
  else
    machine.report({Caveat::Kind::Gap, "a path reached the goal, but its input does not when it is run again",
                    "the program may read past the end of an input", Caveat::Cause::Shortcut});
  return std::nullopt;
}

Answers::Family Answers::family_of(Machine& machine, const Launch& answer) const {
  Family family{answer, {}, answer};
  for_each_input(family.core, [&](InputId id, Input& input) {
    if (!input.generated || !has_lines(id)) return;
    const std::string whole = input.bytes;
    const auto reaches = [&](std::string bytes) {
      return input.bytes = std::move(bytes), run(machine, family.core).reached.has_value();
    };
    const size_t most_tries = cuts_at_lines_ ? 16 : 0;
    std::string stem = whole;
    for (size_t end = 0, tries = 0; end < stem.size() && tries < most_tries; ++end) {
      if (!ends_line(whole[end])) continue;
      ++tries;
      // In binary data such a byte ends nothing, and what follows it cannot be spoilt.
      if (!reaches(whole.substr(0, end + 1) + std::string(whole.size() - end + 2, '\xa5'))) continue;
      stem.resize(end + 1);
      family.open.push_back(id);
    }
    if (stem.empty() || !ends_line(stem.back()) || !reaches(stem.substr(0, stem.size() - 1)))
      input.bytes = stem;
    find_input(family.stem, id)->bytes = stem;
  });
  return family;
}

/// Without what follows the last line that matters, as far as its shape allows.
Answers::Answer Answers::shortened(Machine& machine, Answer answer, const Family& family) const {
  Launch shorter = answer.launch;
  for (const InputId id : family.open)
    if (const size_t size = bytes_of(family.stem, id).size() - 1;
        !find_input(symbolic_, id)->shape.is_framed() &&
        size >= find_input(symbolic_, id)->shape.prefix.size())
      find_input(shorter, id)->bytes = bytes_of(family.core, id).size() == size
                                           ? std::string(bytes_of(family.core, id)) + '\n'
                                           : std::string(bytes_of(family.stem, id));
  if (!matches(shorter, answer.launch) && run(machine, shorter).reached) answer.launch = std::move(shorter);
  return answer;
}

/// A path may have gone round a loop that skips blank lines, and the summary of sscanf gives numbers all the
/// digits that they may have.
Answers::Answer Answers::unpadded(Machine& machine, Answer answer) const {
  for (const auto strip : {without_blank_lines, without_leading_zeros}) {
    Launch plainer = answer.launch;
    for_each_input(plainer, [&](InputId id, Input& input) {
      const Input* asked = find_input(symbolic_, id);
      if (input.generated && asked && asked->shape.is_free() && extent_of(plainer, id) <= Extent::Terminated)
        input.bytes = strip(input.bytes);
    });
    if (matches(plainer, answer.launch)) continue;
    if (Replay replay = run(machine, plainer); replay.reached)
      answer = {std::move(plainer), std::move(replay)};
  }
  return answer;
}

/// A path may have fixed the length of a long input whose end it never looks at.
Answers::Answer Answers::trimmed(Answer answer) const {
  constexpr size_t long_input = 256;
  constexpr uint64_t most_instructions = 100'000'000;
  for_each_input(symbolic_, [&](InputId id, const Input& asked) {
    const std::string whole(bytes_of(answer.launch, id));
    if (!asked.bound || whole.size() < long_input || !asked.shape.is_free() ||
        extent_of(symbolic_, id) > Extent::Terminated)
      return;
    const auto reaches = [&](size_t size) {
      Launch shorter = answer.launch;
      find_input(shorter, id)->bytes = whole.substr(0, size);
      Replay replay = replay_on(engine_, shorter, goals_, most_instructions, false);
      if (!replay.reached) return false;
      answer = {std::move(shorter), std::move(replay)};
      return true;
    };
    // Most need their second half, which one try shows.
    size_t low = 0, high = whole.size() / 2;
    if (!reaches(high)) return;
    while (low < high)
      if (const size_t middle = (low + high) / 2; reaches(middle))
        high = middle;
      else
        low = middle + 1;
  });
  return answer;
}

void Answers::accept(Answer answer) {
  answer = trimmed(std::move(answer));
  if (confirm(answer)) keep(std::move(answer), {});
}

bool Answers::keep(Answer answer, const Family& family) {
  const std::lock_guard lock(mutex_);
  // The stop flag may have cut short the runs that tell a family, and then its path is followed again.
  const bool is_told = wanted_ == 1 || !engine_.stop.raised();
  if (!is_told && !found_.empty()) return false;
  if (engine_.options.depot && is_told) {
    Packer body;
    pack_inputs(body, answer.launch);
    if (wanted_ > 1) pack_inputs(body, family.stem), pack_inputs(body, family.core);
    for (const InputId id : family.open) body.number(static_cast<uint64_t>(id.kind)).number(id.index);
    notes_.push_back({"answer", std::move(body.bytes), wanted_ > 1});
  }
  add(std::move(answer), family);
  return true;
}

void Answers::take_notes(Notes& notes) {
  const std::lock_guard lock(mutex_);
  std::ranges::move(std::exchange(notes_, {}), std::back_inserter(notes));
}

bool Answers::on_note(const Note& note) {
  Unpacker from(note.body);
  const Launch launch = unpack_inputs(from, symbolic_);
  Family family;
  if (wanted_ > 1) family = {unpack_inputs(from, symbolic_), {}, unpack_inputs(from, symbolic_)};
  while (!from.is_over()) {
    const InputId id{static_cast<InputId::Kind>(from.number()), static_cast<uint32_t>(from.number())};
    bool is_there = false;
    for_each_input(symbolic_, [&](InputId known, const Input&) { is_there = is_there || known == id; });
    Unpacker::expect(is_there && find_input(family.stem, id));
    family.open.push_back(id);
  }
  if (wanted_ > 1 && known_family(family.stem)) return false;
  constexpr uint64_t longest_run = 400'000'000'000;
  Answer answer{launch, replay_on(engine_, launch, goals_, longest_run, false)};
  if (!answer.replay.reached && !engine_.stop.raised())
    throw UserError("an answer that was found earlier or elsewhere does not reach the goal here");
  if (!answer.replay.reached)
    has_left_out_note_ = true;
  else if (confirm(answer))
    add(std::move(answer), family);
  return true;
}

void Answers::add(Answer answer, const Family& family) {
  const bool is_known =
      std::ranges::any_of(families_, [&](const Family& known) { return matches(family.core, known.core); });
  families_.push_back(family);
  if (!is_known && found_.size() < wanted_) found_.push_back(std::move(answer));
  if (found_.size() == wanted_) engine_.stop.raise(StopCause::Finished);
}

std::vector<Launch> Answers::continuations() const {
  std::vector<Launch> launches;
  for (const Family& family : families_) {
    Launch launch = family.stem;
    bool is_open = false;
    for (const InputId id : family.open) {
      Input input = *find_input(symbolic_, id);
      const std::string_view stem = bytes_of(family.stem, id);
      if (input.shape.is_framed() || stem.size() >= input.bound.value_or(0)) continue;
      if (stem.size() > input.shape.prefix.size()) input.shape.prefix = stem;
      *find_input(launch, id) = std::move(input);
      is_open = true;
    }
    if (is_open) launches.push_back(std::move(launch));
  }
  return launches;
}

void Answers::consider(Machine& machine, const Staging& staging) {
  std::optional<Family> family = wanted_ == 1 ? std::nullopt : known_family(staging.answer(machine));
  if (!family) {
    std::optional<Answer> answer = check(machine, staging);
    if (!answer) return;
    family = wanted_ == 1 ? Family() : family_of(machine, answer->launch);
    answer = wanted_ == 1 ? trimmed(unpadded(machine, std::move(*answer)))
                          : shortened(machine, std::move(*answer), *family);
    if (!confirm(*answer)) {
      has_failed_replay_ = true;
      return machine.report({Caveat::Kind::Gap,
                             "an input reaches the goal on Clew's machine, but not in QEMU",
                             "it may depend on time or on random numbers; --no-confirm gives that input"});
    }
    if (!keep(std::move(*answer), *family)) return report_unchecked(machine);
    if (wanted_ == 1) return;
  }
  machine.require(~inputs_as_in_model(machine, [&](InputId id) {
    return std::ranges::count(family->open, id) != 0 ? bytes_of(family->stem, id).size() : SIZE_MAX;
  }));
}

} // namespace clew
