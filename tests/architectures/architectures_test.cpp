// Every architecture but x86 against qemu-user: interpreted, compiled, and on symbolic registers.
#include "../instructions/bare_machine.h"
#include "base/text.h"
#include "trials.h"

#include <csignal>
#include <doctest/doctest.h>
#include <elf.h>
#include <fmt/format.h>

namespace clew::test {
namespace {

enum class Tier : uint8_t { Interpreted, Compiled, Symbolic };

class Emulation {
public:
  Emulation(const Target& target, std::span<const Field> fields)
      : target_(target), fields_(fields), translator_(target.arch), blank_(target.arch) {
    blank_.memory().map({CODE_PAGE, CODE_PAGE + page_size, Read | Execute});
    blank_.memory().map({reader, reader + page_size, Read | Execute});
    blank_.memory().map({DATA_START, DATA_START + DATA_SIZE, Read | Write});
    for (unsigned i = 0; i < DATA_SIZE; ++i) data_.push_back(initial_data(i));
    blank_.memory().write_bytes(DATA_START, data_);
    for (unsigned at = 0; at < page_size; at += 4)
      blank_.memory().write(CODE_PAGE + at, Value(target.filler, 32));
    blank_.memory().write_bytes(
        reader + page_size - 4,
        {reinterpret_cast<const uint8_t*>(target.flags_reader.data()), target.flags_reader.size()});
  }

  /// Nothing if the trial is not one for the oracle: it is unsupported or undefined, or leaves the arena.
  std::optional<Outcome> run(const Trial& trial, Tier tier);
  bool was_unsupported = false;

private:
  static constexpr uint64_t reader = 0x4a000000;
  std::unique_ptr<State> start(const Trial& trial, Machine& machine, Tier tier) const;
  std::vector<uint64_t> registers_of(const State& state, BareMachine& bare) const;

  const Target& target_;
  std::span<const Field> fields_;
  Translator translator_;
  BareMachine interpreter_{translator_, false}, compiler_{translator_, true};
  State blank_;
  std::vector<uint8_t> data_;
};

std::unique_ptr<State> Emulation::start(const Trial& trial, Machine& machine, Tier tier) const {
  auto state = std::make_unique<State>(blank_);
  state->memory().write_bytes(CODE_START, trial.code);
  state->thread().pc = CODE_START + target_.is_thumb;
  Registers& registers = state->thread().registers;
  for (size_t i = 0; i < fields_.size(); ++i)
    for (size_t j = 0; const Piece& piece : fields_[i].layout.pieces) {
      const Slot slot = fields_[i].slots[j++];
      const unsigned place = piece.slot == "flags" && target_.arch.id == ArchId::S390x ? 0 : piece.slot_bit;
      registers.set(slot, registers.get(slot).number() |
                              (trial.registers[i] >> piece.low_bit & low_mask(piece.width)) << place);
    }
  // What could be an address stays a number, as a symbolic one only adds work for the solver.
  for (Slot slot = 0; tier == Tier::Symbolic && slot < target_.arch.slots.size(); ++slot) {
    const Value number = registers.get(slot);
    if (number.number() - DATA_START < DATA_SIZE || number.number() + 70 < 140) continue;
    state->path.edit_model().set(slot + 1, number.number());
    registers.set(slot, machine.terms().variable(slot + 1, number.width()));
  }
  return state;
}

std::vector<uint64_t> Emulation::registers_of(const State& state, BareMachine& bare) const {
  State reading = state;
  reading.ending.reset();
  reading.instructions = 0;
  reading.thread().pc = reader + page_size - 4;
  if (!target_.flags_reader.empty()) bare.run_to_end(reading);

  std::vector<uint64_t> numbers;
  for (const Field& field : fields_) {
    uint64_t& whole = numbers.emplace_back();
    for (size_t j = 0; const Piece& piece : field.layout.pieces) {
      const Slot slot = field.slots[j++];
      const Value value =
          piece.slot == "flags"
              ? reading.thread().registers.get(slot_named(target_.arch, target_.flags_reader_result))
              : state.thread().registers.get(slot);
      const uint64_t number = state.path.model().evaluate(value) >> piece.slot_bit;
      whole |= (piece.width == 1 && piece.slot_bit == 0 ? number != 0 : number & low_mask(piece.width))
               << piece.low_bit;
    }
  }
  return numbers;
}

std::optional<Outcome> Emulation::run(const Trial& trial, Tier tier) {
  BareMachine& bare = tier == Tier::Compiled ? compiler_ : interpreter_;
  const std::unique_ptr<State> state = start(trial, bare.machine(), tier);
  const auto slot = [&](const std::string& name) {
    return state->path.model().evaluate(state->thread().registers.get(slot_named(target_.arch, name)));
  };
  was_unsupported = false;
  for (size_t at = 0; at < trial.code_size && target_.is_defined; at += target_.size_of(&trial.code[at]))
    if (!target_.is_defined(target_.encoding_of(&trial.code[at]), slot)) return std::nullopt;
  // Some trials loop for ever.
  state->instructions = 995'000;
  try {
    bare.run_to_end(*state, 500);
  } catch (const std::logic_error&) {
    return std::nullopt;
  }
  was_unsupported = state->ending->kind == Ending::Kind::Unsupported;
  const uint64_t signal = state->ending->code.number(), pc = target_.arch.code_address(state->thread().pc);
  // The oracle's code page is writable.
  const bool faults_alike =
      bare.fault_address() - ARENA_START < ARENA_SIZE && page_of(bare.fault_address()) != CODE_PAGE;
  if (was_unsupported || signal == SIGSYS || (signal == SIGSEGV && !faults_alike)) return std::nullopt;

  Outcome outcome{signal, pc, 0, registers_of(*state, bare)};
  std::array<uint8_t, DATA_SIZE> data;
  for (size_t done = 0;
       (done += state->memory().read_bytes(DATA_START + done, std::span(data).subspan(done))) < DATA_SIZE;
       ++done)
    data[done] = state->path.model().evaluate(state->memory().read(DATA_START + done, 1));
  for (auto at = data.begin();
       (at = std::mismatch(at, data.end(), data_.begin() + (at - data.begin())).first) != data.end(); ++at)
    outcome.data_hash = hash_byte(outcome.data_hash, at - data.begin(), *at);
  return outcome;
}

std::string code_of(const Trial& trial) {
  return to_hex({reinterpret_cast<const char*>(trial.code.data()), trial.code_size});
}

std::string difference(const Target& target, const Trial& trial, const Outcome& ours, const Outcome& real,
                       std::span<const Field> fields) {
  if (ours.signal != real.signal || (ours.pc != real.pc && real.signal != SIGFPE && real.signal != SIGTRAP))
    return fmt::format(" signal {} at {:x}, not {} at {:x}", ours.signal, ours.pc, real.signal, real.pc);
  // An instruction that faults may have done a part of its work.
  if (real.signal != SIGILL && real.pc - CODE_START < trial.code_size) return {};
  std::string text = ours.data_hash == real.data_hash ? "" : " memory";
  const bool is_scalar = target.has_any(target.scalar, {trial.code.data(), trial.code_size});
  for (size_t i = 0; i < fields.size(); ++i) {
    if (is_scalar && fields[i].layout.name.ends_with("_0")) continue;
    uint64_t mask = 0;
    for (const Piece& piece : fields[i].layout.pieces) mask |= low_mask(piece.width) << piece.low_bit;
    if (ours.registers[i] != (real.registers[i] & mask))
      text += fmt::format(" {} {:x} -> {:x}, not {:x};", fields[i].layout.name, trial.registers[i],
                          ours.registers[i], real.registers[i] & mask);
  }
  return text;
}

void test(const Target& target) {
  const char* asked = std::getenv("CLEW_TRIALS");
  const size_t count = asked ? std::stoul(asked) : 6000, batch = 2000;
  const Oracle oracle(target);
  TrialMaker maker(target, oracle.fields(), 1);
  size_t compared = 0;
  for (size_t done = 0; done < count; done += batch) {
    Emulation emulation(target, oracle.fields());
    std::vector<Trial> trials;
    std::vector<Outcome> ours;
    for (size_t i = 0; i < batch; ++i) {
      Trial trial = maker.next();
      std::optional<Outcome> outcome = emulation.run(trial, Tier::Interpreted);
      if (emulation.was_unsupported && std::getenv("CLEW_LIST_UNSUPPORTED"))
        fmt::print("unsupported {} {}\n", target.name, code_of(trial));
      if (outcome) trials.push_back(std::move(trial)), ours.push_back(std::move(*outcome));
    }
    for (size_t i = 0; Outcome real : oracle.run(trials)) {
      const Trial& trial = trials[i];
      Outcome& interpreted = ours[i++];
      if (target.arch.id == ArchId::S390x && real.signal == SIGILL) real.pc -= 2;
      // Clew runs some encodings that this CPU lacks, and does not check alignment everywhere.
      if ((real.signal == SIGILL && real.pc - CODE_START < trial.code_size) ||
          real.signal == (target.arch.elf_machine == EM_MIPS ? 10 : SIGBUS))
        continue;
      if (real.signal == SIGSEGV &&
          target.has_any(target.may_skip_access, {trial.code.data(), trial.code_size}))
        continue;
      ++compared;
      std::string wrong = difference(target, trial, interpreted, real, oracle.fields());
      const Tier tier = i % 8 == 0 ? Tier::Symbolic : Tier::Compiled;
      if (const std::optional<Outcome> again = wrong.empty() ? emulation.run(trial, tier) : std::nullopt)
        if (wrong = difference(target, trial, *again, real, oracle.fields()); !wrong.empty())
          wrong += tier == Tier::Symbolic ? " (symbolic)" : " (compiled)";
      if (!wrong.empty()) FAIL_CHECK(fmt::format("wrong {} {}{}", target.name, code_of(trial), wrong));
    }
  }
  MESSAGE(fmt::format("{}: {} of {} trials compared", target.name, compared, count));
  CHECK(compared > count / 5);
}

} // namespace

TEST_CASE("instructions do what they do under qemu") {
  for (const Target& target : targets()) SUBCASE(target.name.c_str()) {
      test(target);
    }
}

} // namespace clew::test
