#pragma once

#include "analysis/profile/pieces.h"
#include "analysis/profile/region.h"
#include "os/input/input_list.h"

namespace clew::profiling {

/// Looks for instructions at which two inputs part that agree in all that is public. Where an instruction
/// uses a term, it asks for a twin of the path: the same conditions on a second copy of the secrets, under
/// which the term has another value. Any worker may call it.
class SecretWatch {
public:
  /// Throws `UserError` for a key that is no symbolic input's. Without keys, every input is secret.
  SecretWatch(Rig& rig, const Launch& launch, const std::vector<std::string>& keys);

  void on_symbolic(Machine& machine, Leak::Kind kind, Value used);
  /// Looks for cache hints, whose addresses the IR does not have.
  void on_new_piece(Machine& machine, const Piece& piece);
  /// Of a path that has counted.
  void on_end(Machine& machine, Footprint footprint);

  /// As those of `Analysis`.
  void take_notes(Notes& notes);
  bool on_note(const Note& note);

  /// What would hold if every path had been followed. The leaks have not been replayed.
  Secrecy result() const;

private:
  class Twin;

  void compare_ending(uint64_t knowledge, Footprint footprint);
  /// All that it knows but the leaks.
  std::string summary() const;

  Rig& rig_;
  const Launch& launch_;
  std::vector<InputId> secrets_;
  std::vector<std::string> keys_;
  std::mutex mutex_;
  std::map<std::pair<uint64_t, Leak::Kind>, Leak> leaks_;
  std::array<std::string, 2> undecided_; ///< by kind: a place where the solver gave up
  std::string hint_;                     ///< the place of a cache hint that has counted
  std::optional<Footprint> footprint_;
  std::array<bool, 2> differs_{}; ///< by kind: whether the footprints of paths do
  /// A hash of what the first path's conditions say of secrets, and whether another's say something else.
  std::optional<uint64_t> knowledge_;
  std::atomic<bool> secret_parts_paths_{false};
  /// A footprint has only one value of such an address, so equal ones prove nothing.
  std::atomic<bool> has_symbolic_address_{false};
  std::set<std::pair<uint64_t, Leak::Kind>> noted_leaks_;
  std::string noted_summary_;
};

} // namespace clew::profiling
