#pragma once

#include "analysis/drivers/bench.h"
#include "os/machine/pc.h"

namespace clew::drivers {

/// Slot 30 of bus 0, where the symbolic PCI device appears.
inline constexpr uint16_t device_function = 30 << 3;

/// A device that may answer anything, and the map of the registers that the driver uses.
class Hardware final : public pc::Extension {
public:
  explicit Hardware(Bench& bench) : bench_(bench) {}

  /// From now on the path's PCI bus has such a device.
  void plug(const PciIdentity& identity, const std::array<Bar, 6>& bars);

  std::optional<Value> read(Machine& machine, pc::Space space, uint64_t address, unsigned size) override;
  bool write(Machine& machine, pc::Space space, uint64_t address, Value value) override;
  void on_idle(Machine& machine) override;

  /// The driver is about to load from memory that it shares with the device.
  void refresh(uint64_t address, unsigned size, uint64_t offset);
  /// The path has forked over `condition`.
  void on_fork(Value condition);
  /// Adds to the digest of what a polling driver does between two reads.
  void note_effect(uint64_t hash) const { bench_.path().device.effects += hash; }
  uint64_t hash_of_registers() const;

  std::vector<Register> registers() const;

private:
  struct Place {
    std::string space;
    bool is_port = false;
    uint64_t offset = 0;
  };
  std::optional<Place> place_of(pc::Space space, uint64_t address) const;
  Value read_header(uint64_t offset, unsigned size);
  void write_header(uint64_t offset, Value value);
  Label label_of(const Place& place);
  Register& register_at(const Place& place, unsigned size);
  Value answer(Label label, unsigned bits, uint64_t identity);
  void check_progress(Poll& poll, uint64_t context, Label label, uint64_t value);

  Bench& bench_;
  std::map<std::pair<Label, unsigned>, Register> registers_; ///< by label and bits
  std::map<uint64_t, unsigned> long_polls_;                  ///< how many paths have gone on with each
  std::set<std::pair<uint64_t, Label>> measured_;            ///< the branches whose bits are known
};

} // namespace clew::drivers
