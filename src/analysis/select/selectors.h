// The selectors that watch single steps. Each gives null if the selection does not ask for it.
#pragma once

#include "analysis/select/setting.h"
#include "cpu/monitor.h"

namespace clew {

/// For RC-CC: where a branch of the unit cannot go one way, a copy of the path goes there all the same.
std::unique_ptr<Monitor> make_edge_forcer(const Setting& setting, Machine& machine);

std::unique_ptr<Monitor> make_touch_watch(const Setting& setting, Machine& machine);
/// Limits a path that has ended to where it has touched one of the objects. False if it cannot have.
bool limit_to_touching(Machine& machine);

std::unique_ptr<Monitor> make_polling_killer(const Setting& setting, Machine& machine);

/// For a monitor's `on_block`: which instructions of each block it wants to see.
class StepMarks {
public:
  explicit StepMarks(std::vector<ir::Code> codes) : codes_(std::move(codes)) {}
  const uint8_t* of(const ir::Block& block);

private:
  std::vector<ir::Code> codes_;
  std::unordered_map<const ir::Block*, std::vector<uint8_t>> known_;
};

} // namespace clew
