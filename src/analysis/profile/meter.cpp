#include "analysis/profile/meter.h"

#include "analysis/profile/ledger.h"

namespace clew::profiling {
namespace {

uint64_t address_at(const uint32_t* words) {
  uint64_t address = 0;
  std::memcpy(&address, words, sizeof address);
  return address;
}

/// `Summary::counts` has instructions, reads and writes in this many bits each.
constexpr unsigned count_bits = 21;

void add_counts(Costs& costs, uint64_t counts) {
  for (const Event event : {Event::Ir, Event::Dr, Event::Dw})
    costs[event] += counts >> count_bits * static_cast<int>(event) & low_mask(count_bits);
}

} // namespace

Meter::Meter(Machine& machine, Setup setup)
    : machine_(machine), setup_(std::move(setup)), caches_(setup_.hardware),
      record_(2 * ir::max_instructions + 1) {
  if (setup_.probes) probed_ = ProbedRun::create(setup_.hardware, *setup_.ledger);
  if (probed_) hits = &probed_->tables();
}

void Meter::define(uint64_t address, const ir::Block* block, unsigned instructions) {
  const Arch& arch = machine_.arch();
  Piece& piece =
      pieces_.emplace_back(arch.code_address(address), block, instructions, caches_.finest_line_bits());
  if (arch.id == ArchId::Mips32 || arch.id == ArchId::Mips64) piece.part_delay_slots();
  if (setup_.ledger) setup_.ledger->define(machine_, piece);
  if (probed_) return probed_->define(piece);
  Summary summary{.counts = piece.instructions(),
                  .first_access = static_cast<uint32_t>(accesses_.size()),
                  .words = static_cast<uint16_t>(piece.words)};
  for (const Reference reference : piece.references) {
    if (reference.use == Use::Fetch) continue;
    accesses_.push_back(reference);
    ++summary.accesses;
    summary.counts += uint64_t{1} << count_bits * static_cast<int>(reference.use);
  }
  summaries_.push_back(summary);
}

void Meter::close_ledger() {
  if (probed_) {
    probed_->set_counting(false);
    machine_.state().components.edit<Account>().costs = setup_.ledger->total();
    return;
  }
  for (uint32_t piece = 0; piece < pieces_.size(); ++piece)
    setup_.ledger->add_runs(piece, pieces_[piece], summaries_[piece].runs);
}

void Meter::forget_contents() {
  caches_.forget();
  ++fetch_changes_;
}

void Meter::on_enter(Machine& machine) {
  if (!setup_.ledger) forget_contents();
  if (machine.state().current_process != 0 && !setup_.region.is_partial())
    machine.report({Caveat::Kind::Assumption, "what child processes do is not counted", ""});
  if (setup_.on_turn) setup_.on_turn(machine);
}

void Meter::refer(Account& account, uint32_t piece, Reference reference, uint64_t address) {
  Costs* const own = setup_.ledger ? &setup_.ledger->costs(piece, reference.instruction) : nullptr;
  if (address == no_address) {
    const Event counted = reference.use == Use::Read ? Event::Dr : Event::Dw;
    --account.costs[counted];
    if (own) --(*own)[counted];
    return;
  }
  for (uint32_t events = caches_.refer(account.contents, reference.use, address, address + reference.reach);
       events != 0; events &= events - 1) {
    ++account.costs.counts[std::countr_zero(events)];
    if (own) ++own->counts[std::countr_zero(events)];
  }
}

/// Code and data share the outer caches, so the order of their references matters there.
void Meter::charge_in_order(Account& account, const uint32_t* record) {
  const Piece& piece = pieces_[*record];
  if (std::exchange(summaries_[*record].fetched_at, fetch_changes_) == 0 && setup_.on_new_piece)
    setup_.on_new_piece(machine_, piece);
  for (const Reference reference : piece.references) {
    const bool is_fetch = reference.use == Use::Fetch;
    const uint64_t first = is_fetch ? piece.address + reference.place : address_at(record + reference.place),
                   last = first + reference.reach;
    if (caches_.newest_lines(reference.use).holds(first, last) &&
        caches_.newest_pages(reference.use).holds(first, last))
      continue;
    fetch_changes_ += is_fetch;
    refer(account, *record, reference, first);
  }
}

void Meter::charge_records(Account& account, std::span<const uint32_t> words) {
  const Caches::Newest lines = caches_.newest_lines(Use::Read), pages = caches_.newest_pages(Use::Read);
  Summary* const summaries = summaries_.data();
  const Reference* const accesses = accesses_.data();
  uint64_t counts = 0;
  for (const uint32_t *record = words.data(), *const end = record + words.size(); record != end;) {
    Summary& summary = summaries[*record];
    ++summary.runs;
    counts += summary.counts;
    if (summary.fetched_at != fetch_changes_) [[unlikely]] {
      charge_in_order(account, record);
    } else {
      for (const Reference& reference : std::span(accesses + summary.first_access, summary.accesses)) {
        const uint64_t first = address_at(record + reference.place), last = first + reference.reach;
        if (!lines.holds(first, last) || !pages.holds(first, first)) [[unlikely]]
          refer(account, *record, reference, first);
      }
    }
    record += summary.words;
  }
  add_counts(account.costs, counts);
}

void Meter::on_retreat(const ir::Block& block, unsigned instructions) {
  --probed_->probes(piece_of(block, block.guest_instructions))[0].runs;
  if (instructions != 0) ++probed_->probes(piece_of(block, instructions))[0].runs;
}

/// Does for an interpreted piece what probing code does.
void Meter::probe(const uint32_t* record) {
  const std::span<Probe> all = probed_->probes(*record);
  for (Probe& one : all) {
    const Reference reference = one.reference;
    const uint64_t address = reference.use == Use::Fetch ? pieces_[*record].address + reference.place
                                                         : address_at(record + reference.place);
    if (address == no_address) continue;
    one.runs += &one == all.data() || reference.is_optional;
    probed_->refer(one, address);
  }
}

void Meter::charge(State& state, std::span<const uint32_t> words) {
  Account& account = state.components.edit<Account>();
  const bool follows_calls = setup_.ledger && setup_.ledger->follows_calls();
  if (!setup_.keeps_footprint && !follows_calls) return charge_records(account, words);
  for (Footprint& footprint = account.footprint; !words.empty();) {
    const Piece& piece = pieces_[words[0]];
    if (follows_calls) setup_.ledger->enter(words[0], state.current_thread, account.costs);
    footprint.branches = footprint.branches * piece.scale + piece.sum;
    for (size_t place = 1; place < piece.words; place += 2)
      footprint.addresses = footprint.addresses * hash_factor + mix(address_at(&words[place]), 0);
    charge_records(account, words.first(piece.words));
    words = words.subspan(piece.words);
  }
}

void Meter::take_records(std::span<const uint32_t> words) {
  State& state = machine_.state();
  if (setup_.region.counts(state))
    charge(state, words);
  else if (const Account* account = setup_.ledger ? state.components.find<Account>() : nullptr)
    setup_.ledger->leave_calls(state.current_thread, account->costs);
}

void Meter::take(std::span<const uint32_t> pieces) {
  const auto record_of = [this](uint32_t piece) {
    record_[0] = piece;
    return std::span(record_).first(pieces_[piece].words);
  };
  // A state that has forked off inside the block has run its start.
  if (pieces_[pieces[0]].block && block_)
    for (const std::unique_ptr<State>& fork : std::span(machine_.forks()).subspan(forks_before_)) {
      if (fork->instructions == instructions_before_) continue;
      charge(*fork, record_of(piece_of(*block_, fork->instructions - instructions_before_)));
      forget_contents();
    }
  if (!probed_) return take_records(record_of(pieces[0]));
  if (block_) probe(record_of(pieces[0]).data());
}

bool Meter::may_compile(const ir::Block& /*block*/) {
  if (probed_) probed_->set_counting(setup_.region.counts(machine_.state()));
  return true;
}

const uint8_t* Meter::on_block(const ir::Block& block, Arrival /*arrival*/) {
  block_ = setup_.region.counts(machine_.state()) ? &block : nullptr;
  if (probed_) probed_->set_counting(block_ != nullptr);
  if (!block_) return nullptr;
  instructions_before_ = machine_.state().instructions;
  forks_before_ = machine_.forks().size();
  recorded_ = 1;
  std::fill_n(record_.begin(), 2 * block.code.size() + 1, static_cast<uint32_t>(no_address));
  std::vector<uint8_t>& marks = marks_[&block];
  if (marks.empty())
    for (const ir::Instruction& at : block.code)
      marks.push_back(is_access(at) ||
                      (setup_.on_symbolic && (at.code == ir::Code::Decide || at.code > ir::Code::Mark)));
  return marks.data();
}

/// Returns the address that counts.
uint64_t Meter::settle(Value address, unsigned size) {
  address = machine_.simplify(address);
  if (address.is_concrete()) return address.number();
  const Stride reach = machine_.solver().bounds(machine_.state().path, address);
  const auto spans = [&](unsigned bits) {
    return reach.first >> bits != reach.last >> bits ||
           (reach.first + size - 1) >> bits != (reach.last + size - 1) >> bits;
  };
  if (const unsigned bits = caches_.finest_line_bits(); spans(bits) && setup_.splits_addresses) {
    machine_.concretize(address >> bits);
    machine_.concretize((address + (size - 1)) >> bits);
  } else if (spans(bits)) {
    setup_.on_inexact(machine_, spans(caches_.page_bits()));
  }
  return machine_.state().path.model().evaluate(address);
}

void Meter::on_marked(unsigned place, const Interpreter& operands) {
  const ir::Instruction& at = block_->code[place];
  const Value used = operands.value(at.a);
  if (used.is_symbolic() && setup_.on_symbolic)
    setup_.on_symbolic(machine_, is_access(at) ? Leak::Kind::Address : Leak::Kind::Branch, used);
  if (!is_access(at)) return;
  const uint64_t address = used.is_concrete() ? used.number() : settle(used, at.width / 8);
  std::memcpy(&record_[recorded_], &address, sizeof address);
  recorded_ += 2;
}

void Meter::on_departure(const Departure& departure) {
  system_call_.reset();
  if (departure.jump <= ir::Jump::Return || !setup_.region.counts(machine_.state())) return;
  system_call_ = departure.instruction;
  forks_before_ = machine_.forks().size();
}

/// A state that has forked off inside a system call runs that instruction again.
void Meter::after_host() {
  const std::optional<uint64_t> instruction = std::exchange(system_call_, {});
  if (!instruction) return;
  for (const std::unique_ptr<State>& fork : std::span(machine_.forks()).subspan(forks_before_))
    if (!fork->ending && fork->thread().pc == *instruction)
      --fork->components.edit<Account>().costs[Event::Ir];
}

} // namespace clew::profiling
