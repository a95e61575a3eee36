#pragma once

#include "analysis/plugins/machine_path.h"
#include "cpu/monitor.h"

namespace clew {

/// Gives the events of monitors and hooks to the plugins of one command, one at a time. If a plugin throws,
/// it raises the stop flag.
class PluginHost {
public:
  PluginHost(const Selection& selection, StopFlag& stop) : plugins_(selection.plugins), stop_(stop) {}

  /// Before any machine runs.
  void hook_places(const Setting& setting);
  void add_monitors(const Setting& setting, Machine& machine,
                    std::vector<std::unique_ptr<Monitor>>& monitors);
  bool allow_merging() const;
  void on_merge(const Setting& setting, Machine& machine, State& both);
  void on_end(const Setting& setting, Machine& machine);

  /// Call it once, after the last search. There are no events after it.
  PluginResults finish();

private:
  class Events;

  template <class Call>
  void guarded(size_t plugin, std::string_view event, Call&& call);

  const std::vector<Plugin>& plugins_;
  StopFlag& stop_;
  std::mutex mutex_;
  std::optional<std::string> error_;
  bool is_finished_ = false;
};

} // namespace clew
