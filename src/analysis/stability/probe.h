#pragma once

#include "analysis/stability/tracker.h"
#include "base/random.h"
#include "cpu/monitor.h"

namespace clew::tracing {

/// Varies a machine's sources or pins them, and passes its steps on to a tracker if there is one.
class Probe final : public SourceWatch, public Observer {
public:
  Probe(const Engine& engine, const Recorder& recorder, HookTable& hooks)
      : engine_(engine), recorder_(recorder), hooks_(hooks) {}
  /// For `MachineSetup::make_monitor`.
  std::unique_ptr<Monitor> monitor_for(Machine& machine);

  /// `fixes` must stay until it is called again.
  void use(const Fixes& fixes);
  void begin_process(uint64_t seed);
  void begin_call(Machine& machine);
  /// What the system has answered since then, as a hash for each call.
  const std::map<std::string, uint64_t>& answers() const { return answers_; }
  /// Whether this process may differ from another.
  bool has_varied() const { return has_varied_; }
  /// About how many instructions come before the first of the subject's own.
  uint64_t own_start() const { return own_start_; }
  /// Of all sources that any run has used.
  const std::set<std::string>& names() const { return names_; }

  Tracker* tracker = nullptr;
  /// Set by a hook that moves the pc without giving a result.
  bool is_own_jump = false;

  void on_source(Machine& machine, const Source& source) override;
  uint64_t on_ticks(uint64_t ticks) override;
  uint64_t noise(Source::Kind kind) override;
  void on_new_code(Machine& machine, Arrival arrival) override;

private:
  class Steps;
  void replace(Machine& machine, const Source& source, std::optional<Slot> result);
  bool is_in_stand_in(uint64_t hook, uint64_t pc) const;
  bool name_after_stand_in(uint64_t system_call);
  void hash_answer(Machine& machine, std::string_view name);
  void after_host(Machine& machine);
  /// What the same draw gave when it was first made.
  std::string replayed(std::string_view name, std::string bytes);
  uint64_t replayed(std::string_view name, uint64_t number);
  void draw(Machine& machine, const KnownFunction& function);
  void allocate(Machine& machine, uint64_t clearing_function) const;

  const Engine& engine_;
  const Recorder& recorder_;
  HookTable& hooks_;
  const Fixes* fixes_ = nullptr;
  Machine* machine_ = nullptr;
  uint64_t seed_ = 0;
  Random random_;
  uint64_t extra_ticks_ = 0, own_start_ = 0;
  HostStep step_;
  uint64_t stand_in_ = 0; ///< the hook that has just moved the pc
  std::map<std::string, uint64_t> answers_;
  std::map<std::string, size_t, std::less<>> draws_;
  std::map<std::tuple<bool, std::string, size_t>, std::string> pinned_;
  std::set<std::string> names_;
  bool has_called_ = false, has_varied_ = false, has_read_clock_ = false, has_hooks_ = false;
};

} // namespace clew::tracing
