#pragma once

#include "analysis/select/setting.h"

namespace clew {

/// The state's component.
struct PluginData {
  std::vector<std::any> slots;  ///< by plugin
  std::vector<std::any> merged; ///< those of the state that has just been merged into this one
  uint64_t last_visit = 0;      ///< a hash of when and where the last `at` was
  std::vector<uint64_t> told;   ///< the numbers of those that have had that visit

  auto fields() { return std::tie(last_visit, told); }
  bool merge(const PluginData& other, Value /*guard*/) { return merged = other.slots, true; }
};

std::any& slot_of(State& state, size_t plugin);

/// A machine's state, as one plugin sees it in one event.
class MachinePath final : public Path {
public:
  /// What the event lets it change.
  enum class Freedom : uint8_t { None, Values, Control };

  MachinePath(const Setting& setting, Machine& machine, size_t plugin, uint64_t pc, Freedom freedom)
      : setting_(setting), machine_(machine), plugin_(plugin), pc_(pc), freedom_(freedom) {}

  Sample sample(Value value) const {
    return {machine_.state().path.model().evaluate(value), value.is_symbolic()};
  }

  uint64_t pc() const override { return machine_.arch().code_address(pc_); }
  uint64_t instructions() const override { return machine_.state().instructions; }
  std::string describe(uint64_t address) const override;
  std::string function(uint64_t address) const override;
  uint64_t address_of(std::string_view place) const override;
  Sample reg(std::string_view name) const override {
    return sample(machine_.registers().get(register_named(name)));
  }
  Sample argument(unsigned index) const override;
  std::string read(uint64_t address, size_t size) const override;
  std::string input(std::string_view name) const override;
  std::any& slot() override { return slot_of(machine_.state(), plugin_); }
  void make_symbolic(uint64_t address, size_t size, std::string_view name) override;
  void inject(std::string_view reg, int64_t low, int64_t high) override;
  void skip(int64_t low, int64_t high) override;
  void end(std::string_view reason) override;

private:
  Slot register_named(std::string_view name) const;
  void check_memory(uint64_t address, size_t size) const;
  void begin_change(std::string_view method, Freedom needed);
  Occasion next_occasion();
  Value inject_number(const std::string& name, std::string_view verb, int64_t low, int64_t high);
  std::string plugin_name() const;

  const Setting& setting_;
  Machine& machine_;
  size_t plugin_;
  uint64_t pc_;
  Freedom freedom_;
};

} // namespace clew
