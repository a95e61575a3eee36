#pragma once

#include "analysis/engine.h"

#include <mutex>

namespace clew {

/// Gathers the caveats of all paths, each once, with the place where it first came up.
class CaveatLog final : public Observer {
public:
  explicit CaveatLog(const Engine& engine) : engine_(engine) {}

  void on_caveat(Machine& machine, const Caveat& caveat) override;

  bool has_shortcuts() const { return has_shortcuts_; }
  /// Sentences for people; a gap's has its place and its advice. Not while machines are running.
  std::vector<std::string> describe(Caveat::Kind kind) const;

private:
  struct Entry {
    Caveat caveat;
    Location location;
  };

  const Engine& engine_;
  std::mutex mutex_;
  std::vector<Entry> entries_;
  size_t gaps_ = 0;
  bool is_cut_short_ = false;
  bool has_shortcuts_ = false;
};

} // namespace clew
