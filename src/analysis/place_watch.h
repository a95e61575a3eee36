#pragma once

#include "analysis/places.h"
#include "os/resolvers.h"

namespace clew {

/// Hooks the places that the user has named, as their code is loaded. Subscribe it to the machines that use
/// `hooks`.
class PlaceWatch final : public Observer {
public:
  PlaceWatch(const Places& places, const Platform& platform, HookTable& hooks, ResolverWatch& resolvers)
      : places_(places), platform_(platform), hooks_(hooks), resolvers_(resolvers) {}

  /// At one place the later of these act first, and all before the hooks of libraries.
  enum class Role : uint8_t { Skip, Avoid, Goal, Start };
  using Action = std::function<void(Machine&)>;
  /// Before any machine runs.
  void add(std::string place, Role role, Action action);

  /// Throws `UserError` for a place that is not there, unless the program may yet load or unpack it.
  void on_new_code(Machine& machine, Arrival arrival) override;
  /// The places that never came to be there. Not while machines are running.
  std::vector<std::string> missing() const;
  /// Those that came to be there after the start.
  std::vector<std::string> found_late();

private:
  struct Request {
    std::string place;
    Role role;
    Action action;
    bool is_late = false;
    bool is_found = false;
    std::optional<uint64_t> unpacked; ///< an address at which the file has no code
  };

  void hook(Request& request, std::span<const CodeAddress> found, const Action& action);
  void hook_at_start(Request& request, std::span<const Module> modules);
  void hook_late(Machine& machine);

  const Places& places_;
  const Platform& platform_;
  HookTable& hooks_;
  ResolverWatch& resolvers_;
  std::vector<Request> requests_;
  // These are set before any fork, so only one thread writes them.
  bool has_started_ = false;
  bool has_late_ = false;
  std::mutex mutex_;
  std::set<std::pair<const Blob*, uint64_t>> seen_; ///< mapped files, and where
};

} // namespace clew
