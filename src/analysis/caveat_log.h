#pragma once

#include "analysis/engine.h"
#include "search/store/depot.h"

#include <mutex>

namespace clew {

/// Gathers the caveats of all paths, each once, with the place where it first came up.
class CaveatLog final : public Observer {
public:
  explicit CaveatLog(const Engine& engine) : engine_(engine) {}

  void on_caveat(Machine& machine, const Caveat& caveat) override;

  bool has_shortcuts() const { return has_shortcuts_; }
  /// Sentences for people; a gap's has its place and its advice. Not while machines are running.
  std::vector<std::string> describe(Caveat::Kind kind, std::optional<Caveat::Cause> left_out = {}) const;

  /// As those of `Analysis`.
  void take_notes(Notes& notes);
  bool on_note(const Note& note);

private:
  struct Entry {
    Caveat caveat;
    Location location;
    std::string place;       ///< in its stead, from a note
    bool needs_note = false; ///< which it does not if the stop flag may have caused it
  };

  bool admits(const Caveat& caveat);
  std::string place_of(const Entry& entry) const;

  const Engine& engine_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  size_t gaps_ = 0;
  bool is_cut_short_ = false;
  bool has_shortcuts_ = false;
};

} // namespace clew
