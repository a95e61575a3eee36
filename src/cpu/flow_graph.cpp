// Each function is run on constants until they settle. That gives the targets of calls through tables of
// addresses, and the addresses that position-independent code puts together, on any architecture.
#include "cpu/flow_graph.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

constexpr uint64_t made_up_caller = made_up_stack + (1 << 24);

void insert(std::vector<uint64_t>& list, uint64_t number) {
  if (std::ranges::count(list, number) == 0) list.push_back(number);
}

} // namespace

FlowGraph::FlowGraph(Translator& translator, AddressSpace memory, uint64_t start, uint64_t end)
    : arch_(translator.arch()), code_(translator, nullptr), memory_(std::move(memory)), start_(start),
      end_(end) {}

void FlowGraph::name_functions(std::span<const uint64_t> entries) {
  named_.insert(entries.begin(), entries.end());
  unreached_.assign(named_.rbegin(), named_.rend());
}

void FlowGraph::add_root(uint64_t entry) { add_function(entry, {}); }

void FlowGraph::add_function(uint64_t entry, const Constants& of_caller) {
  if (holds(entry) && functions_.insert(entry).second) pending_.push_back({entry, of_caller});
}

const FlowBlock* FlowGraph::block_holding(uint64_t pc) const {
  auto after = blocks_.upper_bound(pc);
  return after != blocks_.begin() && pc < (--after)->second.end() ? &after->second : nullptr;
}

void FlowGraph::for_each_stretch(const std::function<void(uint64_t, std::string_view)>& visit) const {
  // Past its file, a mapping holds nothing that the compiler has put there.
  for (const Mapping& mapping : memory_.mappings().overlapping(start_, end_)) {
    if (!(mapping.protection & Read) || (!mapping.file && !memory_.is_written(mapping.start))) continue;
    std::string bytes(mapping.end - mapping.start, '\0');
    bytes.resize(memory_.read_bytes(mapping.start, {reinterpret_cast<uint8_t*>(bytes.data()), bytes.size()}));
    visit(mapping.start, bytes);
  }
}

void FlowGraph::for_each_pointer(const std::function<void(uint64_t, uint64_t)>& visit) const {
  const unsigned size = arch_.word_bytes();
  for_each_stretch([&](uint64_t address, std::string_view bytes) {
    for (size_t offset = 0; offset + size <= bytes.size(); offset += size) {
      uint64_t word = 0;
      std::memcpy(&word, bytes.data() + offset, size);
      if (arch_.big_endian) word = __builtin_bswap64(word) >> (64 - arch_.word_bits);
      if (holds(word)) visit(address + offset, word);
    }
  });
}

const ir::Block* FlowGraph::lift(uint64_t pc, const Constants& constants) {
  std::vector<uint64_t> slots;
  slots.reserve(arch_.slots.size());
  for (const SlotInfo& slot : arch_.slots) slots.push_back(slot.initial);
  for (const auto& [place, number] : constants)
    if (place < slots.size()) slots[place] = number;
  return code_.lift(memory_, pc, slots, Translator::window);
}

/// Many linkers put constants beside the code, so being executable is not enough.
bool FlowGraph::may_be_function(uint64_t address) {
  if (named_.contains(address) || functions_.contains(address)) return true;
  std::array<uint8_t, 6> first{};
  const uint64_t start = arch_.code_address(address);
  const bool is_x86 = arch_.id == ArchId::Amd64 || arch_.id == ArchId::X86;
  if ((!is_x86 && start % 2 != 0) || memory_.accessible(start, first.size(), Execute) < first.size() ||
      block_holding(address))
    return false;
  const ir::Block* block = lift(address, {});
  if (!block || block->code.back().jump() >= ir::Jump::Breakpoint) return false;
  memory_.read_bytes(start, first);
  // Pushes are letters to x86, whose text has had pages of its own for long.
  return is_x86 || !std::ranges::all_of(
                       first, [](uint8_t byte) { return byte == '\n' || (byte >= ' ' && byte < 0x7f); });
}

/// False if there is none left.
bool FlowGraph::begin_function() {
  while (pending_.empty() || pending_.front().is_guess) {
    if (!pending_.empty()) {
      Function& guess = pending_.front();
      guess.is_guess = false;
      const bool is_code = may_be_function(guess.entry);
      if (is_code) pointed_to_.insert(guess.entry);
      if (!is_code || !functions_.insert(guess.entry).second) pending_.pop_front();
    } else if (!unreached_.empty()) {
      add_function(unreached_.back(), last_globals_);
      unreached_.pop_back();
    } else if (!std::exchange(has_scanned_data_, true)) {
      for_each_pointer([&](uint64_t address, uint64_t pointer) {
        // The headers at the start hold addresses of all kinds.
        constexpr uint64_t headers = 0x400;
        if (address >= start_ + headers) pending_.push_back({pointer, last_globals_, true});
      });
    } else {
      return false;
    }
  }
  auto [entry, constants, is_guess] = std::move(pending_.front());
  pending_.pop_front();
  for (auto next = constants.begin(); next != constants.end();) {
    const bool is_global = next->first < arch_.slots.size() && next->second >= start_ &&
                           std::ranges::count(arch_.calls.scratch, next->first) == 0;
    next = is_global ? std::next(next) : constants.erase(next);
  }
  if (!constants.empty()) last_globals_ = constants;
  constants[arch_.stack_pointer] = made_up_stack;
  if (arch_.calls.link) constants[*arch_.calls.link] = made_up_caller;
  if (arch_.calls.own_address) constants[*arch_.calls.own_address] = entry;
  function_ = entry;
  arrivals_ = {{entry, {std::move(constants), entry}}};
  open_ = {entry};
  return true;
}

bool FlowGraph::grow(size_t blocks) {
  for (const size_t before = blocks_.size(); blocks_.size() - before < blocks;) {
    if (open_.empty() && !begin_function()) return true;
    visit(open_.extract(open_.begin()).value());
  }
  return false;
}

void FlowGraph::follow(FlowBlock& block, uint64_t target, const Constants& constants) {
  if (!holds(target)) return void(block.escapes = true);
  insert(block.successors, target);
  if (target != function_ && (named_.contains(target) || functions_.contains(target)))
    return add_function(target, constants);
  if (const auto known = blocks_.find(target); known != blocks_.end() && known->second.function != function_)
    return;
  const auto [arrival, is_new] = arrivals_.try_emplace(target, Arrival{constants, block.code->address});
  if (is_new || keep_common(arrival->second.constants, constants)) open_.insert(target);
}

void FlowGraph::follow_call(FlowBlock& block, BlockExit exit) {
  // Code that wants its own address calls the next instruction.
  if (exit.target == block.end()) return follow(block, block.end(), exit.constants);
  block.calls = true;
  block.callee = exit.target;
  Constants& after = exit.constants;
  bool has_returned = false;
  if (exit.target && holds(*exit.target)) {
    add_function(*exit.target, after);
    // A thunk gives the caller's address, and a stub may save a register in the caller's frame.
    if (const ir::Block* first = lift(*exit.target, after)) {
      BlockExit left = std::move(effects_of(*first, after, memory_, arch_).exits.back());
      has_returned = left.jump == ir::Jump::Return;
      if (has_returned)
        after = std::move(left.constants);
      else
        after.insert(left.constants.lower_bound(max_slots), left.constants.end());
    }
  }
  if (!has_returned) {
    for (const Slot slot : arch_.calls.scratch) after.erase(slot);
    after.erase(arch_.calls.result);
    if (const auto top = after.find(arch_.stack_pointer); top != after.end() && !arch_.calls.link)
      top->second += arch_.word_bytes();
  }
  // The next function follows a call that does not return.
  if (!named_.contains(block.end()) && !functions_.contains(block.end())) follow(block, block.end(), after);
}

/// The targets of a jump through a table, found by running it, and the block before that checks the index,
/// on small numbers.
std::set<uint64_t> FlowGraph::probe_table(const FlowBlock& block, const FlowBlock* guard) {
  constexpr uint64_t most_cases = 256, furthest = 1 << 16;
  const ir::Block& first = *(guard ? guard : &block)->code;
  std::set<uint64_t> lowest_cases = {0}, targets;
  for (const ir::Instruction& at : first.code)
    if (at.code == ir::Code::Constant && at.width >= 16)
      if (const uint64_t size = std::abs(to_signed(at.number(), at.width));
          size > most_cases / 2 && size < furthest)
        lowest_cases.insert(size);
  for (const uint64_t lowest : lowest_cases)
    for (uint64_t index = lowest; index < lowest + most_cases; ++index) {
      const auto run = [&](const ir::Block& code, const Constants& constants) {
        return std::move(effects_of(code, constants, memory_, arch_, index).exits.back());
      };
      BlockExit exit = run(first, arrivals_.at(first.address).constants);
      if (guard && exit.target != block.code->address) continue;
      if (guard) exit = run(*block.code, exit.constants);
      const uint64_t target = exit.target.value_or(0);
      const bool is_case = holds(target) && target / 2 != index / 2 &&
                           target - block.end() + furthest < 2 * furthest &&
                           memory_.accessible(target, 1, Execute) != 0;
      // Nothing has checked the index, and the table is over.
      if (!is_case) break;
      targets.insert(target);
    }
  return targets;
}

void FlowGraph::visit(uint64_t pc) {
  const Arrival arrival = arrivals_.at(pc);
  const ir::Block* code = lift(pc, arrival.constants);
  if (!code) return;
  FlowBlock& block = blocks_[pc];
  block.code = code;
  block.function = function_;
  BlockEffects effects = effects_of(*code, arrival.constants, memory_, arch_);
  for (const uint64_t address : effects.read)
    if (holds(address)) insert(block.references, address);
  for (const uint64_t number : effects.produced) {
    if (!holds(number) || std::ranges::count(block.references, number) != 0) continue;
    block.references.push_back(number);
    const BlockExit& last = effects.exits.back();
    // Some architectures build an address from its page.
    if (number != block.end() && number != last.target && offset_in_page(number) != 0)
      pending_.push_back({number, last.constants, true});
  }
  for (BlockExit& exit : effects.exits) {
    if (exit.jump >= ir::Jump::Breakpoint) continue;
    // The lifter takes RISC-V's stubs for calls, and any s390x jump to a register for a return.
    const auto link = arch_.calls.link ? exit.constants.find(*arch_.calls.link) : exit.constants.end();
    const bool links = !arch_.calls.link || (link != exit.constants.end() && link->second == block.end());
    const bool is_return = exit.jump == ir::Jump::Return;
    if (exit.jump == ir::Jump::Call && links) {
      follow_call(block, std::move(exit));
    } else if (is_return && arch_.id != ArchId::S390x) {
      block.returns = true;
    } else if (exit.target && exit.target != made_up_caller) {
      follow(block, *exit.target, exit.constants);
    } else {
      std::set<uint64_t> targets;
      if (!exit.target && arrival.from != pc) targets = probe_table(block, &blocks_.at(arrival.from));
      if (!exit.target && targets.empty()) targets = probe_table(block, nullptr);
      if (targets.empty()) (is_return || exit.target ? block.returns : block.escapes) = true;
      for (const uint64_t target : targets) follow(block, target, exit.constants);
    }
  }
}

} // namespace clew
