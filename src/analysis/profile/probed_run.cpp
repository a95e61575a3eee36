#include "analysis/profile/probed_run.h"

#include "analysis/profile/hit_tables.h"
#include "analysis/profile/ledger.h"

#include <ranges>
#include <sys/mman.h>

namespace clew::profiling {
namespace {

using Miss = HitTables::Miss;

std::span<Miss> take_all(HitTables::Log& log) { return {log.misses, std::exchange(log.next, log.misses)}; }

bool fits(const Hardware& hardware) {
  const auto lines = [](CacheShape shape) { return shape.size / shape.line; };
  for (const CacheShape& shape : {hardware.i1, hardware.d1})
    if (shape.line < sizeof(HitTables::Cache::Entry) || shape.line > std::min(hardware.page_size, 4096U))
      return false;
  // A reference may be made again after a retreat, and must then find all that it has touched.
  if (std::min({lines(hardware.i1), lines(hardware.d1), lines(hardware.tlb())}) < 8) return false;
  // `Caches` takes memory only for the sets that are used.
  constexpr uint64_t most_outer_lines = 1 << 22;
  return std::max({lines(hardware.i1), lines(hardware.d1), lines(hardware.tlb())}) <=
             HitTables::Cache::most_keys &&
         std::max({lines(hardware.l2.value_or(hardware.ll)), lines(hardware.l3.value_or(hardware.ll)),
                   lines(hardware.ll)}) <= most_outer_lines;
}

} // namespace

std::unique_ptr<ProbedRun> ProbedRun::create(const Hardware& hardware, Ledger& ledger) {
  if (!fits(hardware)) return nullptr;
  void* const low = mmap(nullptr, sizeof(HitTables), PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT | MAP_POPULATE, -1, 0);
  return low == MAP_FAILED ? nullptr : std::make_unique<ProbedRun>(hardware, ledger, new (low) HitTables);
}

void ProbedRun::Unmap::operator()(HitTables* tables) const { munmap(tables, sizeof *tables); }

ProbedRun::ProbedRun(const Hardware& hardware, Ledger& ledger, HitTables* tables)
    : ledger_(ledger), tables_(tables) {
  set_up(tables->code.lines, hardware.i1);
  set_up(tables->data.lines, hardware.d1);
  for (HitTables::Side* side : {&tables->code, &tables->data}) set_up(side->pages, hardware.tlb());
  tables->refer = refer_at<true>;
  tables->refer_to_page = refer_at<false>;
  tables->context = this;
  for (const auto& [shape, event] :
       {std::pair(hardware.l2, Event::I2mr), {hardware.l3, Event::I3mr}, {hardware.ll, Event::ILmr}})
    if (shape) outer_.emplace_back(*shape), levels_.push_back(event);
}

void ProbedRun::define(const Piece& piece) {
  std::vector<Probe>& probes = pieces_.emplace_back(Probes{.instructions = piece.instructions()}).probes;
  probes.reserve(piece.references.size());
  for (const Reference reference : piece.references) probes.push_back({reference});
  int times[2] = {};
  for (Probe& probe : probes | std::views::reverse) {
    int& time = times[probe.reference.use == Use::Fetch ? 0 : 1];
    probe.time = std::exchange(time, time - HitTables::ticks_per_probe);
  }
}

template <bool WithLines>
void ProbedRun::refer_at(void* self, Probe* probe, uint64_t address, int64_t clock) {
  ProbedRun& run = *static_cast<ProbedRun*>(self);
  if (!run.counts_) return;
  HitTables& tables = *run.tables_;
  HitTables::Side& side = probe->reference.use == Use::Fetch ? tables.code : tables.data;
  const auto use = [&](HitTables::Cache& cache, HitTables::Log& log, uint64_t& count,
                       void (ProbedRun::*drain)()) {
    if (!misses(cache, address, address + probe->reference.reach, clock + probe->time)) return;
    if (log.next == std::end(log.misses)) (run.*drain)();
    ++count;
    *log.next++ = {address, probe};
  };
  if (WithLines) use(side.lines, tables.line_misses, probe->line_misses, &ProbedRun::drain_lines);
  use(side.pages, tables.page_misses, probe->page_misses, &ProbedRun::drain_pages);
}

void ProbedRun::refer(Probe& probe, uint64_t address) {
  refer_at<true>(this, &probe, address, (tables_->clock += HitTables::ticks_per_probe) - probe.time);
}

void ProbedRun::drain_lines() {
  std::span<Miss> missed = take_all(tables_->line_misses);
  for (size_t level = 0; level < outer_.size(); ++level)
    for (const Miss& one : missed = outer_[level].refer(missed)) ++one.probe->outer_misses[level];
}

/// Returns whether this is the first time.
inline bool ProbedRun::touch(uint64_t page) {
  return std::exchange(recent_pages_[page % recent_pages_.size()], page + 1) != page + 1 &&
         pages_.insert(page).second;
}

void ProbedRun::drain_pages() {
  const int bits = tables_->data.pages.key_bits;
  for (const auto [address, probe] : take_all(tables_->page_misses)) {
    const uint64_t first = address >> bits, last = (address + probe->reference.reach) >> bits;
    const bool is_new = touch(first);
    if ((last != first && touch(last)) || is_new) ++probe->page_faults;
  }
}

void ProbedRun::start() {
  counts_ = true;
  for (Probes& piece : pieces_)
    for (Probe& probe : piece.probes) probe = {probe.reference, probe.time};
}

void ProbedRun::stop() {
  counts_ = false;
  drain_lines();
  drain_pages();
  for (HitTables::Side* side : {&tables_->code, &tables_->data}) close(side->lines), close(side->pages);
  for (uint32_t number = 0; number < pieces_.size(); ++number) {
    const auto& [probes, instructions] = pieces_[number];
    for (unsigned i = 0; i < instructions; ++i) ledger_.costs(number, i)[Event::Ir] += probes[0].runs;
    for (const Probe& probe : probes) {
      Costs& costs = ledger_.costs(number, probe.reference.instruction);
      const auto use = static_cast<int>(probe.reference.use);
      const bool is_fetch = probe.reference.use == Use::Fetch;
      if (!is_fetch) costs.counts[use] += (probe.reference.is_optional ? probe : probes[0]).runs;
      costs[is_fetch ? Event::ITLBm : Event::DTLBm] += probe.page_misses;
      costs[Event::PageFaults] += probe.page_faults;
      costs.counts[static_cast<int>(Event::I1mr) + use] += probe.line_misses;
      for (size_t level = 0; level < levels_.size(); ++level)
        costs.counts[static_cast<int>(levels_[level]) + use] += probe.outer_misses[level];
    }
  }
}

} // namespace clew::profiling
