#pragma once

#include "analysis/drivers/hardware.h"

namespace clew::drivers {

/// Things that a user may ask of a driver, of which a path does at most a few.
struct Requests {
  void add(std::string name, Routine routine) {
    names.push_back(std::move(name));
    routines.push_back(std::move(routine));
  }
  /// A step that forks for each, unless the path has had `most` already. The requests outlive it.
  Step offer(unsigned most) const;

  std::vector<std::string> names;
  std::vector<Routine> routines;
};

/// The life of a driver: it is loaded, its device is plugged in and used, and it is removed. All goes through
/// the kernel's own system calls and subsystems.
class Workload {
public:
  /// `on_start` is called once all modules lie in memory, before the last one runs.
  Workload(Bench& bench, Hardware& hardware, std::function<void()> on_start);
  const Routine& routine() const { return life_; }

private:
  void add_hooks(std::function<void()> on_start);
  void add_loading(size_t module);
  void plug_device();
  void draw_parameters();
  void add_removal();

  Bench& bench_;
  Hardware& hardware_;
  size_t loading_ = 0;
  Requests of_network_, of_file_, of_others_;
  Routine life_, plugging_, networking_, filing_, idling_;
};

// What the routines are written with.

/// Calls the kernel's own function for it.
void system_call(Bench& bench, std::string_view name, std::initializer_list<uint64_t> arguments);
/// Of a function that gives an `int`.
int result_of(Bench& bench);
void write_bytes(Bench& bench, uint64_t address, std::string_view bytes);
/// The device interrupts while nothing else happens.
void interrupt_at_rest(Bench& bench);
/// Adds what may happen to any device.
void add_common_requests(Requests& requests);

/// These add to `requests`, which their routines offer.
Routine use_of_network(Requests& requests);
Routine use_of_file(Requests& requests);

} // namespace clew::drivers
