#pragma once

#include "analysis/rig.h"
#include "analysis/solve/solve.h"
#include "os/input/input_list.h"

namespace clew {

/// Runs an answer on another machine than Clew's.
using Confirmer = std::function<Confirmation(const Launch&)>;
/// As the other `solve`, but an answer that misses the goal there is none.
Solution solve(Launch launch, const Goals& goals, const EngineOptions& options, StopFlag& stop,
               const Confirmer& confirmer);

/// Checks the inputs of paths that have reached a goal, and keeps those that differ. Thread-safe.
///
/// Inputs are not different answers for the end of their last line, or for what follows a line after which
/// the goal is reached with anything. Nor are they for bytes that the program never read, or spellings that
/// scanf reads alike.
class Answers {
public:
  /// Unless it `cuts_at_lines`, all that follows a line counts.
  Answers(Engine& engine, const Launch& symbolic, const Goals& goals, bool cuts_at_lines,
          Confirmer confirmer);

  /// Raises the stop flag once there are enough. Until then it `require`s other inputs of the path.
  /// An input that fails its replay is a gap, unless something was injected on its path.
  void consider(Machine& machine, const Staging& staging);

  struct Answer {
    Launch launch;
    Replay replay;
    std::optional<Confirmation> confirmation = std::nullopt;
  };
  /// Takes one that was replayed elsewhere, where only one is wanted.
  void accept(Answer answer);
  /// As those of `Analysis`, for the notes "answer". One that the stop flag keeps from its replay is left
  /// out.
  void take_notes(Notes& notes);
  bool on_note(const Note& note);
  bool has_left_out_note() const { return has_left_out_note_; }

  /// Not while machines are running.
  const std::vector<Answer>& found() const { return found_; }
  size_t wanted() const { return wanted_; }
  bool cuts_at_lines() const { return cuts_at_lines_; }
  bool has_failed_replay() const { return has_failed_replay_; }
  /// Of the first input that the confirmer has turned down. Not while machines are running.
  const std::optional<Confirmation>& miss() const { return miss_; }
  /// The inputs that were taken for known answers because one sample of them reaches the goal.
  std::vector<Launch> continuations() const;

private:
  /// Inputs that are one answer.
  struct Family {
    Launch stem;
    std::vector<InputId> open; ///< the inputs in which anything may follow the stem
    Launch core;               ///< the stem without the line ends that it does not need; it names the answer
  };

  std::optional<Answer> check(Machine& machine, const Staging& staging);
  bool confirm(Answer& answer);
  Replay run(Machine& machine, const Launch& launch) const;
  std::optional<Family> known_family(const Launch& launch);
  Family family_of(Machine& machine, const Launch& answer) const;
  Answer shortened(Machine& machine, Answer answer, const Family& family) const;
  Answer unpadded(Machine& machine, Answer answer) const;
  Answer trimmed(Answer answer) const;
  /// Not if the stop flag has left open whether it differs from those that are known.
  bool keep(Answer answer, const Family& family);
  /// The mutex is held, or no machine is running.
  void add(Answer answer, const Family& family);

  Engine& engine_;
  const Launch& symbolic_;
  const Goals& goals_;
  bool cuts_at_lines_;
  size_t wanted_;
  Confirmer confirmer_;
  std::mutex confirming_;
  std::optional<Confirmation> miss_;
  std::atomic<bool> has_failed_replay_{false};
  std::mutex mutex_;
  std::vector<Answer> found_;
  std::vector<Family> families_;
  Notes notes_;
  bool has_left_out_note_ = false;
};

} // namespace clew
