#pragma once

#include "analysis/drivers/bench.h"
#include "os/machine/pc.h"

namespace clew::drivers {

/// Writes down all that the kernel and the device do to the driver on one concrete path, and the driver's
/// I/O, for guests/replay.c to check the recovered C against.
class Recorder {
public:
  explicit Recorder(Bench& bench) : bench_(bench) {}

  void on_block(uint64_t address);
  /// Before the access.
  void on_load(uint64_t address, unsigned size);
  void on_store(uint64_t address, Value value);
  /// The driver has written there unseen.
  void forget(uint64_t address, uint64_t size);
  /// At the first instruction of a function outside the unit.
  void on_call(uint64_t function);
  void on_io(pc::Space space, uint64_t address, Label label, Access access, Value value);
  void note_register(Slot slot);

  /// Not if two tasks were in the driver and left it out of turn, or if the path ended in it.
  bool is_whole() const { return !is_tangled_ && nesting_.empty(); }
  std::string text() const;
  std::vector<IoSequence> sequences() const;
  const std::set<uint64_t>& blocks() const { return blocks_; }

private:
  enum class Place : uint8_t { Driver, Accessor, Kernel };
  void add(char kind, uint64_t first = 0, uint64_t second = 0, uint64_t third = 0, uint64_t fourth = 0,
           std::string_view remark = "");
  void nest(Place place, std::function<void()> on_return);
  void add_to_sequence(std::string access);

  Bench& bench_;
  std::string lines_;
  std::vector<Place> nesting_;
  bool is_tangled_ = false;
  std::unordered_map<uint64_t, uint8_t> known_; ///< what the C has in its memory
  uint64_t loads_ = 0;
  uint64_t device_address_ = 0; ///< the virtual one of the access in hand
  std::set<uint64_t> device_pages_, blocks_;
  struct Sequence {
    std::string entry;
    std::vector<std::pair<std::string, uint64_t>> accesses; ///< with how often in a row
  };
  std::map<uint64_t, Sequence> sequences_; ///< by activation
};

} // namespace clew::drivers
