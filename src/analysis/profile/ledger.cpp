#include "analysis/profile/ledger.h"

#include "analysis/source_files.h"
#include "base/text.h"
#include "loader/disassembly.h"
#include "loader/function_starts.h"

#include <fmt/format.h>
#include <numeric>
#include <set>

namespace clew::profiling {
namespace {

const Image* image_of(const Location& location) { return location.module ? location.module->image : nullptr; }

void add_source(HotCode::Function& function, const std::string& path, const std::string& program) {
  constexpr size_t longest_line = 200;
  const std::shared_ptr<const Blob> file = open_source(path, program);
  const std::vector<std::string_view> text = source_lines(file.get());
  for (HotCode::Line& line : function.lines)
    if (line.file == escaped(path) && line.line - size_t{1} < text.size())
      line.source = readable(text[line.line - 1].substr(0, longest_line), "  ");
}

} // namespace

Location Ledger::locate(Machine& machine, uint64_t address) {
  if (machine.state().process().is_foreign || machine.state().current_process != 0) return {address};
  const size_t count = machine.memory().mappings().all().size();
  // A whole machine's mappings never change, though its modules do.
  if (machine.memory().paging()) return engine_.platform->locate(machine.state(), address);
  if (std::exchange(mapping_count_, count) != count) modules_ = engine_.platform->modules(machine.state());
  const auto found =
      std::ranges::find_if(modules_, [&](const Module& module) { return module.holds(address); });
  return {address, found == modules_.end() ? std::nullopt : std::optional(*found)};
}

void Ledger::define(Machine& machine, const Piece& piece) {
  pieces_.push_back({static_cast<uint32_t>(places_.size()), static_cast<uint32_t>(piece.instructions()),
                     piece.address, piece.address + piece.offsets.back(), piece.end});
  Location location = locate(machine, piece.address);
  for (const uint16_t offset : std::span(piece.offsets).first(piece.instructions())) {
    location.address = piece.address + offset;
    const auto [known, is_new] = entry_at_.try_emplace(location.address);
    if (is_new || image_of(entries_[known->second].location) != image_of(location)) {
      known->second = entries_.size();
      entries_.push_back({location, piece.block, offset});
    }
    places_.push_back(known->second);
  }
}

void Ledger::add_runs(uint32_t number, const Piece& piece, uint64_t runs) {
  for (unsigned i = 0; i < piece.instructions(); ++i) costs(number, i)[Event::Ir] += runs;
  for (const Reference reference : piece.references)
    if (reference.use != Use::Fetch)
      costs(number, reference.instruction)[reference.use == Use::Read ? Event::Dr : Event::Dw] += runs;
}

Costs Ledger::total() const {
  Costs sum;
  for (const Entry& entry : entries_) sum += entry.costs;
  return sum;
}

/// Where there is no symbol, or only a label before it, a function is called by its address.
std::string Ledger::name_function(Entry& entry) {
  const Image* const image = image_of(entry.location);
  if (!image) return "???";
  const auto [known, is_new] = function_starts_.try_emplace(image);
  if (is_new) known->second = function_starts(*image);
  const uint64_t address = entry.location.address - entry.location.module->bias;
  const auto after = std::ranges::upper_bound(known->second, address);
  const uint64_t start = after == known->second.begin() ? 0 : after[-1];
  const std::optional<Symbol> symbol = image->symbol_at(address);
  std::string name = engine_.places.function_of(entry.location);
  const bool is_label = symbol && symbol->size == 0 && name == symbol->name && start > symbol->address;
  if (!name.empty() && !is_label) return entry.is_inside = symbol && symbol->address != address, name;
  if (start == 0) return "??? in " + escaped(entry.location.module->name);
  entry.is_inside = start != address;
  return fmt::format("{:#x}", engine_.places.shown(entry.location) - (address - start));
}

uint32_t Ledger::function_of(uint32_t number) {
  Entry& entry = entries_[number];
  if (entry.function) return *entry.function;
  const Image* const image = image_of(entry.location);
  const std::string name = name_function(entry), module = image ? escaped(image->name()) : "???";
  const auto [known, is_new] = function_named_.try_emplace({name, module}, functions_.size());
  if (is_new) functions_.push_back({name, module});
  return entry.function.emplace(known->second);
}

void Ledger::unwind(Stack& stack, size_t depth, const Costs& total) {
  for (; stack.frames.size() > depth; stack.frames.pop_back()) {
    const Frame& frame = stack.frames.back();
    HotCode::Call& call = calls_[uint64_t{frame.site} << 32 | frame.callee];
    call.line = frame.site;
    call.function = frame.callee;
    ++call.count;
    // An inner call of a recursion is a part of the outermost already.
    if (--stack.activations[frame.callee] == 0) (call.costs += total) -= frame.before;
  }
}

void Ledger::leave_calls(uint32_t thread, const Costs& total) {
  if (thread >= stacks_.size()) return;
  unwind(stacks_[thread], 0, total);
  stacks_[thread].last.reset();
}

/// An exception or a long jump comes down inside a function that has made one of the open calls.
bool Ledger::lands(Stack& stack, uint32_t entry, const Costs& total) {
  const uint32_t function = function_of(entry);
  for (size_t depth = stack.frames.size(); entries_[entry].is_inside && depth-- > 0;)
    if (const Frame& frame = stack.frames[depth]; !frame.is_jump && function_of(frame.site) == function)
      return unwind(stack, depth, total), true;
  return false;
}

void Ledger::enter(uint32_t piece, uint32_t thread, const Costs& total) {
  if (thread >= stacks_.size()) stacks_.resize(thread + 1);
  Stack& stack = stacks_[thread];
  const std::optional<uint32_t> last = std::exchange(stack.last, piece);
  if (!last) return;
  const Stretch &from = pieces_[*last], &to = pieces_[piece];
  std::vector<Frame>& frames = stack.frames;
  if (from.jump == ir::Jump::Return) {
    for (size_t depth = frames.size(); depth-- > 0;)
      if (!frames[depth].is_jump && frames[depth].return_address == to.address)
        return unwind(stack, depth, total);
    if (to.count != 0 && lands(stack, places_[to.first], total)) return;
    // The outermost call that counts has no frame.
    if (std::ranges::all_of(frames, &Frame::is_jump)) unwind(stack, 0, total);
    return;
  }
  if (from.count == 0 || to.count == 0) return;
  const uint32_t site = places_[from.first + from.count - 1], callee = function_of(places_[to.first]);
  const bool is_call = from.jump == ir::Jump::Call && to.address != from.end;
  if (!is_call && callee == function_of(site)) return;
  // A jump to another function is a call, unless it goes back to one that has jumped here.
  for (size_t depth = frames.size(); !is_call && depth-- > 0 && frames[depth].is_jump;)
    if (function_of(frames[depth].site) == callee) return unwind(stack, depth, total);
  if (!is_call && lands(stack, places_[to.first], total)) return;
  stack.activations.resize(functions_.size());
  ++stack.activations[callee];
  frames.push_back({site, callee, from.end, !is_call, total});
}

void Ledger::add_text(HotCode::Line& line, const Entry& entry) const {
  constexpr size_t longest_instruction = 16;
  const Arch& arch = engine_.platform->arch();
  const std::string_view bytes =
      std::string_view(entry.block->bytes).substr(entry.offset, longest_instruction);
  const std::vector<Disassembled> listing =
      disassemble(arch, line.address | (entry.block->address & arch.mode_bit()),
                  {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  if (!listing.empty()) line.instruction = escaped(listing[0].text);
}

HotCode Ledger::hot_code(Metric metric, const Costs& total, const std::string& program) {
  for (Stack& stack : stacks_) unwind(stack, 0, total);
  std::vector<uint32_t> run;
  for (uint32_t number = 0; number < entries_.size(); ++number) {
    if (entries_[number].costs[Event::Ir] == 0) continue;
    run.push_back(number);
    const uint32_t function = function_of(number);
    functions_[function].costs += entries_[number].costs;
  }
  std::vector<size_t> order(functions_.size()), ranks(order.size()), line_of(entries_.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t function) {
    return std::pair(functions_[function].costs[metric], functions_[function].costs[Event::Ir]);
  });
  HotCode hot;
  for (const size_t function : order) {
    ranks[function] = hot.functions.size();
    hot.functions.push_back(functions_[function]);
  }
  if (!with_details_) return hot;

  std::ranges::sort(run, {}, [&](uint32_t number) { return entries_[number].location.address; });
  std::set<std::pair<size_t, std::string>> sources;
  for (const uint32_t number : run) {
    const Entry& entry = entries_[number];
    const size_t rank = ranks[function_of(number)];
    line_of[number] = hot.functions[rank].lines.size();
    HotCode::Line& line = hot.functions[rank].lines.emplace_back(
        HotCode::Line{.address = engine_.places.shown(entry.location), .costs = entry.costs});
    if (rank < HotCode::most_listed) add_text(line, entry);
    if (const std::optional<SourceLine> source = engine_.places.line_of(entry.location)) {
      line.file = escaped(source->file);
      line.line = source->line;
      if (rank < HotCode::most_listed) sources.emplace(rank, source->file);
    }
  }
  for (const auto& [rank, path] : sources) add_source(hot.functions[rank], path, program);
  // While one thread is in a call, the total also grows by what others do.
  if (stacks_.size() > 1) return hot;
  for (const auto& [key, call] : std::map(calls_.begin(), calls_.end()))
    hot.functions[ranks[function_of(call.line)]].calls.push_back(
        {line_of[call.line], ranks[call.function], call.count, call.costs});
  return hot;
}

} // namespace clew::profiling
