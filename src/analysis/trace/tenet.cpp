#include "analysis/trace/tenet.h"

#include "base/error.h"

#include <charconv>

namespace clew::tracing {
namespace {

/// Tenet's parser takes quadratic time on a long one.
constexpr size_t longest_access = 64;

void append_hex(std::string& text, uint64_t number) {
  std::array<char, 16> digits;
  text += "=0x";
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, 16).ptr);
}

} // namespace

void TenetMonitor::check(const Arch& arch) {
  if (arch.id != ArchId::Amd64 && arch.id != ArchId::X86)
    throw UserError("Tenet reads only traces of x86 and x86-64, and this program is for {}", arch.name);
}

TenetMonitor::TenetMonitor(Machine& machine, const Recorder& recorder, std::function<TenetFile*()> current)
    : machine_(machine), recorder_(recorder), current_(std::move(current)) {
  const Arch& arch = machine.arch();
  for (const std::string name :
       {"ax", "bx", "cx", "dx", "bp", "sp", "si", "di", "8", "9", "10", "11", "12", "13", "14", "15"})
    if (const auto slot =
            std::ranges::find(arch.slots, (arch.word_bits == 64 ? "r" : "e") + name, &SlotInfo::name);
        slot != arch.slots.end())
      slots_.push_back(slot - arch.slots.begin());
}

const uint8_t* TenetMonitor::on_block(const ir::Block& block, Arrival /*arrival*/) {
  file_ = current_();
  if (!file_) return nullptr;
  // A store into its own block starts afresh, with no departure in between.
  repeats_ = std::exchange(block_, &block) != nullptr && block.guest_instructions == 1;
  std::vector<uint8_t>& marks = marks_[&block];
  if (marks.empty())
    for (const ir::Instruction& at : block.code)
      marks.push_back(at.code == ir::Code::Mark || at.code == ir::Code::Load || at.code == ir::Code::Store);
  return marks.data();
}

void TenetMonitor::on_marked(unsigned place, const Interpreter& operands) {
  const ir::Instruction& at = block_->code[place];
  if (at.code == ir::Code::Mark) return add_line(block_->address + at.detail);
  const uint64_t address = operands.value(at.a).number();
  if (at.code == ir::Code::Load) return add_memory(",mr", address, at.width / 8);
  const auto bytes = std::bit_cast<std::array<uint8_t, 8>>(operands.value(at.b).number());
  if (machine_.memory().accessible(address, at.width / 8, Write) == at.width / 8)
    add_access(",mw", address, std::span(bytes).first(at.width / 8));
}

void TenetMonitor::on_departure(const Departure& /*departure*/) { block_ = nullptr; }

void TenetMonitor::add_line(uint64_t address) {
  const Location location = recorder_.locate(address);
  if (std::exchange(repeats_, false) || !recorder_.is_wanted(location)) return;
  const bool is_first = file_->registers.empty();
  file_->registers.resize(slots_.size());
  line_.clear();
  for (size_t i = 0; i < slots_.size(); ++i) {
    const uint64_t value = machine_.registers().words()[slots_[i]];
    if (std::exchange(file_->registers[i], value) == value && !is_first) continue;
    append_hex(line_ += machine_.arch().slots[slots_[i]].name, value);
    line_ += ',';
  }
  append_hex(line_ += machine_.arch().word_bits == 64 ? "rip" : "eip", recorder_.shown(location));
  if (!is_first) line_ += file_->accesses;
  file_->accesses.clear();
  file_->out.put(line_ += '\n');
}

void TenetMonitor::add_access(std::string_view kind, uint64_t address, std::span<const uint8_t> bytes) {
  // What code outside the scope writes stays, so that memory is true; but a line must end some time.
  constexpr size_t longest_line = 16 << 20;
  std::string& text = file_->accesses;
  if (text.size() > longest_line) return;
  append_hex(text += kind, address);
  text += ':';
  for (const uint8_t byte : bytes)
    for (const int digit : {byte >> 4, byte & 15}) text += "0123456789abcdef"[digit];
}

void TenetMonitor::add_memory(std::string_view kind, uint64_t address, uint64_t size) {
  const uint64_t end = address + machine_.memory().accessible(address, size, Read);
  for (std::array<uint8_t, longest_access> bytes; address < end; address += bytes.size()) {
    const auto part = std::span(bytes).first(std::min<uint64_t>(bytes.size(), end - address));
    machine_.memory().read_bytes(address, part);
    add_access(kind, address, part);
  }
}

void TenetMonitor::on_host_write(Value address, Value size) {
  host_writes_.push_back({address.number(), size.number()});
}

void TenetMonitor::after_host() {
  const std::vector<AddressRange> writes = std::exchange(host_writes_, {});
  file_ = writes.empty() ? nullptr : current_();
  if (file_)
    for (const AddressRange& range : writes) add_memory(",mw", range.start, range.size);
}

} // namespace clew::tracing
