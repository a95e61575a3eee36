// The back end for x86-64 hosts: it owns the generated code, links its blocks and serves its misses.
#include "cpu/jit/jit.h"

#include "cpu/access_tape.h"
#include "cpu/jit/block_compiler.h"
#include "cpu/jit/prober.h"

#include <algorithm>
#include <sys/mman.h>

namespace clew {
namespace {

using namespace jit;

constexpr size_t code_size = 64 << 20;
/// More than the largest block takes.
constexpr size_t code_reserve = 1 << 20;
/// After this many retreats from accesses in two pages, a block looks each one up alone.
constexpr uint8_t most_splits = 8;

struct Unmap {
  size_t size;
  void operator()(void* start) const { munmap(start, size); }
};
using Region = std::unique_ptr<void, Unmap>;

Region map_region(size_t size, int protection, int flags) {
  void* const start =
      mmap(nullptr, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | flags, -1, 0);
  return {start == MAP_FAILED ? nullptr : start, {size}};
}

class HostJit final : public Jit {
public:
  HostJit(const Arch& arch, CodeCache& cache, Tlb& tlb, uint64_t memory_limit, Tape* tape, Region code,
          Region data)
      : cache_(cache), tlb_(tlb), memory_limit_(memory_limit), tape_(tape), code_region_(std::move(code)),
        data_region_(std::move(data)), data_(*static_cast<Data*>(data_region_.get())),
        code_({static_cast<uint8_t*>(code_region_.get()), code_size}, data_, arch, &HostJit::on_miss, this) {
    forget_target(0);
    if (hits_) Prober::emit_routines(code_, *hits_);
  }

  void compile(Site& site, Translation& translation, AddressSpace& memory, Registers& registers) override;
  Outcome run(Site& site, Translation& translation, Registers& registers, AddressSpace& memory,
              uint64_t budget) override;
  void flush() override;

private:
  /// The code for one guest address.
  struct Entry {
    const uint8_t* code = nullptr;
    std::vector<uint8_t*> waiting; ///< jumps to aim at the next translation that is compiled
  };

  static bool on_miss(void* self, uint32_t exit, uint64_t address) {
    return static_cast<HostJit*>(self)->serve_miss(exit, address);
  }
  bool serve_miss(uint32_t exit, uint64_t address);
  bool flags_die_after(const ir::Block& block, Registers& registers, unsigned depth);
  CompiledBlock emit(Translation& translation, Registers& registers);
  /// No address in that entry of the table can match.
  void forget_target(uint64_t address) { data_.targets[address % Data::target_count].guest = address + 1; }
  bool remember_target(uint64_t address);
  void unload_tape(const ExitPoint& exit);
  int64_t start_clock(int64_t budget);
  void stop_clock(const ExitPoint& exit);

  CodeCache& cache_;
  Tlb& tlb_;
  uint64_t memory_limit_;
  Tape* tape_;
  AccessTape* access_tape_ = dynamic_cast<AccessTape*>(tape_);
  HitTables* hits_ = access_tape_ ? access_tape_->hits : nullptr;
  Region code_region_, data_region_;
  Data& data_;
  Assembler code_;
  std::vector<ExitPoint> exits_;
  std::unordered_map<uint64_t, Entry> entries_;
  bool guards_slots_ = false; ///< only once there has been a symbolic register
  AddressSpace* memory_ = nullptr;
  bool must_recompile_ = false; ///< the block that has just retreated
};

void HostJit::flush() {
  code_.reset_to_routines();
  exits_.clear();
  for (const auto& [address, entry] : entries_) forget_target(address);
  entries_.clear();
  cache_.forget_compiled();
}

/// Whether all code that can follow the block overwrites the flags before it reads them.
bool HostJit::flags_die_after(const ir::Block& block, Registers& registers, unsigned depth) {
  const SlotSet& flags = code_.arch.flags;
  return std::ranges::all_of(block.code, [&](const ir::Instruction& exit) {
    if (exit.code != ir::Code::Exit && (exit.code != ir::Code::ExitIf || exit.jump() > ir::Jump::Breakpoint))
      return true;
    const ir::Instruction& target = block.code[exit.code == ir::Code::Exit ? exit.a : exit.b];
    if (depth == 0 || exit.jump() > ir::Jump::Return || target.code != ir::Code::Constant) return false;
    Site& site = cache_.site(target.number());
    // A hook may read them.
    if (!site.hooks.empty()) return false;
    // With paging, another page can change while this one stays.
    const bool is_paged = memory_->paging().has_value();
    if (is_paged && page_of(site.address) != page_of(block.address)) return false;
    auto found = std::ranges::find_if(
        site.translations, [&](const Translation& known) { return cache_.is_in_force(known, *memory_); });
    if (found == site.translations.end()) {
      if (!registers.symbolic().empty() || !cache_.translate(site, *memory_, registers.words())) return false;
      found = site.translations.begin();
    }
    Translation& next = *found;
    if (next.versions[1] != 0) return false;
    next.relied_on = true;
    return !next.block->reads.intersects(flags) &&
           ((flags - next.block->kills).empty() || flags_die_after(*next.block, registers, depth - 1));
  });
}

CompiledBlock HostJit::emit(Translation& translation, Registers& registers) {
  const ir::Block& block = *translation.block;
  constexpr unsigned lookahead = 3;
  const bool flags_die = block.writes.intersects(code_.arch.flags) &&
                         cache_.is_in_force(translation, *memory_) &&
                         flags_die_after(block, registers, lookahead);
  const Plan plan(block, code_.arch.flags, flags_die, translation.split_groups < most_splits, access_tape_);
  auto piece = tape_ ? std::optional(tape_->piece_of(block, block.guest_instructions)) : std::nullopt;
  if (piece && !tape_->needs(*piece)) piece = Tape::unheard;
  CompiledBlock compiled = compile_block(code_, plan, translation, tlb_, guards_slots_, piece, exits_);
  for (const auto [target, jump] : compiled.links) {
    Entry& entry = entries_[target];
    entry.code ? Assembler::aim(jump, entry.code) : entry.waiting.push_back(jump);
  }
  translation.relied_on = true;
  return compiled;
}

void HostJit::compile(Site& site, Translation& translation, AddressSpace& memory, Registers& registers) {
  const ir::Block& block = *translation.block;
  if (std::ranges::count(block.code, ir::Code::Ticks, &ir::Instruction::code) != 0) return;
  if (code_.getSize() > code_size - code_reserve) flush();
  memory_ = &memory;
  const CompiledBlock compiled = emit(translation, registers);
  translation.compiled = compiled.body;
  // Hooks run only when the machine itself comes to their site.
  if (!site.hooks.empty()) return;
  Entry& entry = entries_[site.address];
  for (uint8_t* jump : std::exchange(entry.waiting, {})) Assembler::aim(jump, compiled.entry);
  for (const Link& mismatch : compiled.mismatches) entry.waiting.push_back(mismatch.jump);
  if (!entry.code) entry.code = compiled.entry;
}

bool HostJit::serve_miss(uint32_t exit, uint64_t address) {
  const ExitPoint& point = exits_[exit];
  Translation& translation = *point.translation;
  const uint64_t page = page_of(address);
  if (page != page_of(address + point.span - 1)) {
    must_recompile_ = point.is_shared && ++translation.split_groups == most_splits;
    return false;
  }
  const uint32_t moves = memory_->page_moves();
  if (!memory_->enter_in_tlb(page, point.writes ? Write : Read, true)) return false;
  if (tlb_.entry(page).read_tag != page && !translation.checks_shadow) {
    must_recompile_ = translation.checks_shadow = true;
    return false;
  }
  // The block may still hold the address of the page as it was before it was copied.
  const bool was_copied = memory_->page_moves() != moves;
  return !was_copied || (!point.has_open_groups && cache_.is_current(*memory_) &&
                         memory_->resident_bytes() <= memory_limit_);
}

bool HostJit::remember_target(uint64_t address) {
  const auto found = entries_.find(address);
  if (found == entries_.end() || !found->second.code) return false;
  data_.targets[address % Data::target_count] = {address, found->second.code};
  return true;
}

/// Leaves only the budget in `Data::budget`.
void HostJit::unload_tape(const ExitPoint& exit) {
  const size_t count =
      (static_cast<uint32_t>(data_.budget) - reinterpret_cast<uintptr_t>(data_.pieces)) / sizeof(uint32_t);
  data_.budget >>= 32;
  // The last block has not run to its end if there is a refund.
  size_t taken = count - exit.taped;
  if (const ir::Block* block = exit.translation ? exit.translation->block : nullptr;
      block && block->guest_instructions > exit.refund) {
    const unsigned instructions = block->guest_instructions - exit.refund;
    data_.pieces[taken] = tape_->piece_of(*block, instructions);
    taken += access_tape_ ? AccessTape::words_of(*block, instructions) : 1;
  }
  access_tape_ ? access_tape_->take_records({data_.pieces, taken}) : tape_->take({data_.pieces, taken});
}

int64_t HostJit::start_clock(int64_t budget) {
  hits_->deadline = hits_->clock + budget * HitTables::ticks_per_instruction;
  return hits_->clock;
}

/// Leaves the budget in `Data::budget`.
void HostJit::stop_clock(const ExitPoint& exit) {
  hits_->clock = data_.budget;
  data_.budget = (hits_->deadline - hits_->clock) / HitTables::ticks_per_instruction;
  if (const Translation* left = exit.translation)
    access_tape_->on_retreat(*left->block, left->block->guest_instructions - exit.refund);
}

Jit::Outcome HostJit::run(Site& site, Translation& translation, Registers& registers, AddressSpace& memory,
                          uint64_t budget) {
  if (!guards_slots_ && !registers.symbolic().empty()) {
    guards_slots_ = true;
    flush();
    compile(site, translation, memory, registers);
  }
  memory_ = &memory;
  data_.symbolic = registers.symbolic();
  if (tape_ && !hits_) budget = std::min(budget, Data::longest_taped_run);
  // With this much to spare, the first block always runs.
  const auto granted = static_cast<int64_t>(budget + translation.block->guest_instructions);
  data_.budget = hits_   ? start_clock(granted)
                 : tape_ ? granted << 32 | reinterpret_cast<intptr_t>(data_.pieces)
                         : granted;
  const ExitPoint* exit = &exits_[code_.run(translation.compiled, registers.words().data())];
  while (exit->kind == ExitPoint::Kind::Indirect && exit->jump <= ir::Jump::Return &&
         remember_target(data_.target))
    exit =
        &exits_[code_.run(data_.targets[data_.target % Data::target_count].host, registers.words().data())];
  if (tape_) hits_ ? stop_clock(*exit) : unload_tape(*exit);

  const Outcome outcome{exit->kind == ExitPoint::Kind::Indirect ? data_.target : exit->pc, exit->jump,
                        exit->instruction, static_cast<uint64_t>(granted - data_.budget - exit->refund),
                        exit->translation};
  if (std::exchange(must_recompile_, false)) {
    if (code_.getSize() > code_size - code_reserve || !cache_.is_current(memory)) return flush(), outcome;
    // Jumps to the old code go on to the new.
    constexpr uint8_t jump_opcode = 0xe9, jump_size = 5;
    uint8_t* const old = std::exchange(outcome.retreated->compiled, emit(*outcome.retreated, registers).body);
    *old = jump_opcode;
    Assembler::aim(old + jump_size, outcome.retreated->compiled);
  }
  return outcome;
}

} // namespace

std::unique_ptr<Jit> Jit::create(const Arch& arch, CodeCache& code, Tlb& tlb, uint64_t memory_limit,
                                 Tape* tape) {
  Region text = map_region(code_size, PROT_READ | PROT_WRITE | PROT_EXEC, 0),
         data = map_region(sizeof(Data), PROT_READ | PROT_WRITE, MAP_32BIT);
  if (!text || !data || reinterpret_cast<uintptr_t>(&tlb.code_entry(0)) > INT32_MAX) return nullptr;
  return std::make_unique<HostJit>(arch, code, tlb, memory_limit, tape, std::move(text), std::move(data));
}

} // namespace clew
