// Runs in QEMU, which shares nothing with Clew's own machine but the snapshot.
#include "analysis/places.h"
#include "analysis/solve/answers.h"
#include "analysis/vm/linux/failures.h"
#include "analysis/vm/on_machine.h"
#include "analysis/vm/qemu/session.h"
#include "analysis/vm/vm.h"
#include "base/error.h"
#include "base/text.h"

#include <csignal>

namespace clew::vm {
namespace {

using Event = Session::Event;

class QemuRun {
public:
  QemuRun(const Launch& launch, const Goals& goals, Qemu::Patience patience)
      : launch_(launch), goals_(goals), platform_(launch), places_(launch, platform_),
        qemu_(platform_.snapshot().hardware, {.state = Snapshot::state_file(launch.guest->snapshot)},
              patience),
        session_(qemu_) {
    session_.give(launch, platform_.snapshot());
  }

  Replay run(const std::function<void(std::string_view)>& on_output);

private:
  enum class Role : uint8_t { Start, Goal, Avoid, Failure };
  struct Stop {
    Role role;
    std::string place;
  };

  void add_stops();
  void begin();
  bool judge_output();
  bool judge_place(uint64_t address);
  void judge_status(int status);
  void crash(int signal, const std::string& cause);

  const Launch& launch_;
  const Goals& goals_;
  OnMachine platform_;
  Places places_;
  Qemu qemu_;
  Session session_;
  std::multimap<uint64_t, Stop> stops_;
  std::optional<size_t> begun_at_; ///< in the console's text
  Replay result_;
};

void QemuRun::add_stops() {
  const auto add = [&](Role role, const std::string& place) {
    for (const uint64_t address : session_.stop_at(place, platform_, places_))
      stops_.insert({address, {role, place}});
  };
  for (const std::string& place : goals_.avoid_places) add(Role::Avoid, place);
  for (const std::string& place : goals_.find_places) add(Role::Goal, place);
  if (!launch_.start.empty()) add(Role::Start, launch_.start);
  for (const std::string_view name : failure_functions)
    if (const std::optional<uint64_t> address = platform_.linux_kernel().address(name)) {
      session_.stop_at(*address);
      stops_.insert({*address, {Role::Failure, std::string(name)}});
    }
}

void QemuRun::begin() {
  begun_at_ = qemu_.console().size();
  const Module first = platform_.modules(*platform_.pc().make_state())[0];
  const Rebasing rebasing(*first.image, launch_.image_base);
  for (const auto& [place, input, shown] : launch_.memory)
    if (const uint64_t in_program = first.bias + rebasing.in_file(shown);
        !qemu_.write(first.holds(in_program) ? in_program : shown, input.bytes))
      throw UserError("the memory at {} is not paged in", escaped(place));
}

/// These return whether the run is over.
bool QemuRun::judge_output() {
  if (!begun_at_) return false;
  const std::string_view text = std::string_view(qemu_.console()).substr(*begun_at_);
  const auto end_of = [&](const std::string& part) {
    return text.find(part) == std::string_view::npos ? SIZE_MAX : text.find(part) + part.size();
  };
  size_t first = SIZE_MAX;
  for (const std::string& avoided : goals_.avoid_output) first = std::min(first, end_of(avoided));
  for (const std::string& wanted : goals_.find_output)
    if (end_of(wanted) < first) {
      first = end_of(wanted);
      result_.reached = fmt::format("the output contains \"{}\"", escaped(wanted));
    }
  if (first != SIZE_MAX) result_.outcome = {Outcome::Kind::Ended, 0, "was stopped by its output"};
  return first != SIZE_MAX;
}

bool QemuRun::judge_place(uint64_t address) {
  for (auto [stop, end] = stops_.equal_range(address); stop != end; ++stop) {
    const auto& [role, place] = stop->second;
    if (role == Role::Start && !begun_at_) return begin(), judge_place(address);
    if (role == Role::Failure)
      return place == "panic" ? crash(SIGABRT, "a kernel panic") : crash(SIGSEGV, "a kernel oops or BUG"),
             true;
    if (role == Role::Start || !begun_at_) continue;
    result_.outcome = {Outcome::Kind::Ended, 0, "was stopped at " + escaped(place)};
    if (role == Role::Goal) result_.reached = "it reaches " + escaped(place);
    return true;
  }
  return false;
}

void QemuRun::crash(int signal, const std::string& cause) {
  result_.outcome = {Outcome::Kind::Crashed, signal, "crashed with " + cause};
  if (begun_at_ && goals_.find_crash) result_.reached = "it crashes with " + cause;
}

void QemuRun::judge_status(int status) {
  const int signal = status & 0x7f, code = status >> 8;
  if (signal != 0) return crash(signal, signal_text(signal));
  result_.outcome = {Outcome::Kind::Exited, code, fmt::format("exited with status {}", code)};
  if (begun_at_ && goals_.find_exit == code) result_.reached = fmt::format("it exits with status {}", code);
}

Replay QemuRun::run(const std::function<void(std::string_view)>& on_output) {
  add_stops();
  if (launch_.start.empty()) begin();
  size_t shown = 0;
  const auto hear_console = [&] {
    if (on_output)
      on_output(std::string_view(qemu_.console()).substr(std::exchange(shown, qemu_.console().size())));
    return judge_output();
  };
  try {
    for (bool is_over = false; !is_over;) {
      const Event event = session_.run(hear_console);
      if (event.kind == Event::Kind::Ended || event.kind == Event::Kind::PoweredOff)
        judge_status(static_cast<int>(event.value));
      if (event.kind == Event::Kind::Reset) crash(SIGABRT, "a reset of the machine");
      is_over =
          event.kind == Event::Kind::Place ? judge_place(event.value) : event.kind != Event::Kind::Marker;
    }
  } catch (const Qemu::Impatience&) {
    result_.outcome.description = "was still running when QEMU was stopped";
  }
  result_.output = qemu_.console();
  return std::move(result_);
}

} // namespace

Replay run_in_qemu(const Launch& launch, const Goals& goals, std::optional<double> seconds,
                   const StopFlag& stop, const std::function<void(std::string_view)>& on_output) try {
  if (!launch.guest) throw UserError("only a whole machine runs in QEMU; see clew vm");
  if (launch.has_symbolic_input()) throw UserError("a concrete run cannot have symbolic input");
  if (!launch.call.empty() || !launch.skipped.empty() || !goals.conditions.empty() || goals.target)
    throw UserError("QEMU is not made to call or skip functions, or to watch conditions and targets");
  if (goals.count() != 0 && Snapshot::open(launch.guest->snapshot).has_symbolic_hardware)
    throw UserError("QEMU's devices cannot be made to give the answers of symbolic hardware");
  return QemuRun(launch, goals, {stop, seconds}).run(on_output);
} catch (const Qemu::Impatience&) {
  throw UserError("QEMU was stopped before it had restored the machine");
}

Solution solve_and_confirm(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop) {
  return solve(std::move(launch), goals, options, stop,
               [&](const Launch& answer) { return confirm(answer, goals, stop); });
}

Confirmation confirm(const Launch& answer, const Goals& goals, const StopFlag& stop) try {
  constexpr double patience = 120;
  const Replay run = run_in_qemu(answer, goals, patience, stop);
  if (run.reached) return {Confirmation::Status::Confirmed, *run.reached};
  return {run.outcome.kind == Outcome::Kind::Incomplete ? Confirmation::Status::Untried
                                                        : Confirmation::Status::Missed,
          "the guest " + run.outcome.description};
} catch (const UserError& error) {
  return {Confirmation::Status::Untried, error.what()};
}

} // namespace clew::vm
