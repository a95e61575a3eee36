#include "cpu/monitors.h"

#include <algorithm>

namespace clew {
namespace {

class Monitors final : public Monitor {
public:
  Monitors(Machine& machine, std::vector<std::unique_ptr<Monitor>> all)
      : machine_(machine), all_(std::move(all)), marks_(all_.size()) {
    keeps_terms = std::ranges::any_of(all_, [](const auto& one) { return one->keeps_terms; });
  }

  size_t admit(const ir::Block& block) override {
    size_t least = 0;
    for (const auto& one : all_)
      if (const size_t size = one->admit(block); size != 0 && (least == 0 || size < least)) least = size;
    return least;
  }

  const uint8_t* on_block(const ir::Block& block, Arrival arrival) override {
    const uint8_t* marks = nullptr;
    for (size_t i = 0; i < all_.size() && !machine_.state().ending; ++i) {
      marks_[i] = all_[i]->on_block(block, arrival);
      if (marks && marks_[i])
        std::transform(marks, marks + block.code.size(), marks_[i], either_.begin(), std::bit_or());
      if (marks_[i]) marks = marks ? either_.data() : marks_[i];
    }
    return marks;
  }

  void on_marked(unsigned place, const Interpreter& operands) override {
    for (size_t i = 0; i < all_.size() && !machine_.state().ending; ++i)
      if (marks_[i] && marks_[i][place] != 0) all_[i]->on_marked(place, operands);
  }

  bool may_compile(const ir::Block& block) override {
    return std::ranges::all_of(all_, [&](const auto& one) { return one->may_compile(block); });
  }
  void on_departure(const Departure& departure) override { tell(&Monitor::on_departure, departure); }
  void on_system_call() override { tell(&Monitor::on_system_call); }
  void on_host_write(Value address, Value size) override { tell(&Monitor::on_host_write, address, size); }
  void on_fault(MemoryFault fault) override { tell(&Monitor::on_fault, fault); }
  void on_fork(const Decision& decision, State& other) override { tell(&Monitor::on_fork, decision, other); }
  void on_forced(const Decision& decision) override { tell(&Monitor::on_forced, decision); }
  void after_host() override {
    for (const auto& one : all_) one->after_host();
  }

private:
  void tell(auto event, auto&... arguments) {
    for (const auto& one : all_)
      if (!machine_.state().ending) (*one.*event)(arguments...);
  }

  Machine& machine_;
  std::vector<std::unique_ptr<Monitor>> all_;
  std::vector<const uint8_t*> marks_; ///< of each, for the running block
  std::array<uint8_t, ir::max_instructions> either_{};
};

} // namespace

std::unique_ptr<Monitor> joined(Machine& machine, std::vector<std::unique_ptr<Monitor>> monitors) {
  std::erase(monitors, nullptr);
  if (monitors.size() > 1) return std::make_unique<Monitors>(machine, std::move(monitors));
  return monitors.empty() ? nullptr : std::move(monitors[0]);
}

} // namespace clew
