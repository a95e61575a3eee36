#include "analysis/trace/recorder.h"

#include "analysis/runtime_code.h"
#include "base/error.h"
#include "base/text.h"

#include <filesystem>

namespace clew::tracing {
namespace {

/// A thread's component.
struct ThreadNumber {
  uint32_t number = 0;
  auto fields() { return std::tie(number); }
};

/// The state's component.
struct ThreadCount {
  uint32_t count = 0;
  auto fields() { return std::tie(count); }
};

Transfer end_of(const ir::Block& block) {
  Transfer end = Transfer::Onward;
  for (const ir::Instruction& exit : block.code) {
    if (exit.code != ir::Code::Exit && exit.code != ir::Code::ExitIf) continue;
    if (exit.jump() == ir::Jump::Call) return Transfer::Call;
    if (exit.jump() == ir::Jump::Return) return Transfer::Return;
    if (exit.jump() != ir::Jump::Plain) continue;
    if (exit.code == ir::Code::ExitIf || block.code[exit.a].code != ir::Code::Constant)
      end = Transfer::Branch;
    else if (block.code[exit.a].number() != block.address + block.bytes.size())
      end = std::max(end, Transfer::Jump);
  }
  return end;
}

bool is_named(const Module& module, const std::string& name) {
  const auto same = [&](std::string_view known) {
    const auto is_alike = [](unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); };
    return std::ranges::equal(known.substr(0, name.size()), name, is_alike) &&
           (known.size() == name.size() || known[name.size()] == '.');
  };
  return same(module.name) || same(std::filesystem::path(module.image->name()).filename().string()) ||
         module.image->name() == name;
}

} // namespace

bool is_stub(const ir::Block& block) {
  const ir::Instruction& exit = block.code.back();
  return block.guest_instructions <= 6 && exit.jump() == ir::Jump::Plain &&
         block.code[exit.a].code != ir::Code::Constant;
}

uint32_t thread_number(const State& state) { return state.thread().components.find<ThreadNumber>()->number; }

std::vector<uint32_t> other_threads(const State& state) {
  std::vector<uint32_t> numbers;
  for (const Thread& thread : state.process().threads)
    if (const ThreadNumber* known = thread.components.find<ThreadNumber>();
        known && &thread != &state.thread())
      numbers.push_back(known->number);
  return numbers;
}

Recorder::Recorder(const Engine& engine, Scope scope) : engine_(engine), scope_(std::move(scope)) {
  code_.arch = &engine.platform->arch();
  code_.name_of = [this](uint32_t number) {
    const TracePiece& piece = code_.pieces[number];
    if (piece.module == TracePiece::no_module) return std::string();
    const std::string name = engine_.places.name_of({piece.pc, modules_[piece.module]});
    return name.find("+0x") == std::string::npos ? name : "";
  };
}

void Recorder::take(std::span<const uint32_t> pieces) {
  if (!sink || !is_first_process_) return;
  sink(thread_, pieces);
  if (!skips_repeats) return;
  passed_on_.resize(code_.pieces.size());
  for (const uint32_t piece : pieces) passed_on_[piece] = true;
}

void Recorder::on_enter(Machine& machine) {
  machine_ = &machine;
  State& state = machine.state();
  if (!state.thread().components.find<ThreadNumber>())
    state.thread().components.edit<ThreadNumber>().number = state.components.edit<ThreadCount>().count++;
  thread_ = thread_number(state);
  is_first_process_ = state.current_process == 0;
  has_left_out_process_ = has_left_out_process_ || !is_first_process_;
}

void Recorder::check_modules() const {
  for (const std::string& name : scope_.modules) {
    if (std::ranges::any_of(modules_, [&](const Module& module) { return is_named(module, name); })) continue;
    std::string list;
    for (const Module& module : modules_) list += (list.empty() ? "" : ", ") + escaped(module.name);
    throw UserError("no code of a module {} has run, only of {}", escaped(name), list);
  }
}

Location Recorder::locate(uint64_t address) const {
  const auto found =
      std::find_if(modules_.rbegin(), modules_.rend(), [&](const Module& one) { return one.holds(address); });
  return {address, found == modules_.rend() ? std::nullopt : std::optional(*found)};
}

uint64_t Recorder::shown(const Location& location) const {
  const std::optional<Module>& module = location.module;
  const bool is_subject =
      module && (scope_.modules.empty() ? module->is_program : is_named(*module, scope_.modules[0]));
  return code_.arch->code_address(is_subject ? engine_.places.shown(location) : location.address);
}

bool Recorder::is_wanted(const Location& location) const {
  const std::optional<Module>& module = location.module;
  if (!scope_.ranges.empty() && std::ranges::none_of(scope_.ranges, [&](const AddressRange& range) {
        return range.holds(shown(location));
      }))
    return false;
  if (!scope_.modules.empty())
    return module && std::ranges::any_of(scope_.modules,
                                         [&](const std::string& name) { return is_named(*module, name); });
  if (!scope_.is_own_code) return true;
  if (!module || is_runtime(*module) || is_instrumentation(location)) return false;
  if (!module->is_program) return true;
  if (location.address < end_of_start_up(*module)) return false;
  const std::optional<AddressRange> library = linked_library(*module);
  return !library || !library->holds(location.address);
}

bool Recorder::is_instrumentation(const Location& location) const {
  if (sanitizer_code_.holds(location.address)) return true;
  if (!location.module || !location.module->is_program) return false;
  const std::optional<Symbol> function =
      location.module->image->symbol_at(location.address - location.module->bias);
  return function && std::ranges::any_of(std::array{"__afl_", "__cmplog_", "_ZN6fuzzer", "__sanitizer",
                                                    "__asan", "__lsan", "__ubsan", "__interceptor_"},
                                         [&](const char* part) {
                                           return function->name.find(part) != std::string_view::npos;
                                         });
}

/// Not all of AddressSanitizer's functions show it by their names, but they lie together.
void Recorder::look_for_sanitizer(const Module& module) {
  const Image& image = *module.image;
  const std::vector<Symbol> shadow = image.symbols_named("__asan_shadow_memory_dynamic_address");
  if (shadow.empty()) return;
  shadow_variable_ = module.bias + shadow[0].address;
  uint64_t first = image.layout().start, end = image.layout().end;
  if (module.is_program) {
    std::swap(first, end);
    // Cold and start-up code, which comes before the entry, is mixed with the program's.
    for (const Symbol& symbol : image.symbols())
      if (symbol.kind == Symbol::Kind::Function && symbol.address > image.layout().entry &&
          (symbol.name.starts_with("_ZN6__asan") || symbol.name.starts_with("__interceptor_")))
        first = std::min(first, symbol.address), end = std::max(end, symbol.address + symbol.size);
  }
  if (first < end) sanitizer_code_ = {module.bias + first, end - first};
}

uint32_t Recorder::module_number(uint64_t address) {
  const auto holds = [&](const Module& module) { return module.holds(address); };
  const size_t count = machine_->memory().mappings().all().size();
  if (std::exchange(mapping_count_, count) != count || std::ranges::none_of(mapped_, holds))
    mapped_ = engine_.platform->modules(machine_->state());
  const auto found = std::ranges::find_if(mapped_, holds);
  if (found == mapped_.end() || !engine_.platform->is_mapped(machine_->state(), address))
    return TracePiece::no_module;
  for (uint32_t number = 0; number < modules_.size(); ++number)
    if (modules_[number].image == found->image && modules_[number].bias == found->bias) return number;
  modules_.push_back(*found);
  look_for_sanitizer(*found);
  const ImageLayout& layout = found->image->layout();
  code_.modules.push_back({found->image->name(), found->bias + page_of(layout.start),
                           found->bias + layout.end, found->bias + layout.entry});
  return modules_.size() - 1;
}

/// Keeps the stretch from the first instruction in a range to the last.
void Recorder::cut_to_ranges(TracePiece& piece) const {
  const auto is_in = [&](uint16_t offset) { return is_wanted(locate(piece.pc + offset)); };
  std::vector<uint16_t>& offsets = piece.offsets;
  piece.is_wanted = std::ranges::any_of(offsets, is_in);
  if (!piece.is_wanted) return;
  for (; !is_in(offsets.back()); offsets.pop_back()) {
    piece.bytes.resize(offsets.back());
    piece.end = Transfer::Onward;
  }
  offsets.erase(offsets.begin(), std::ranges::find_if(offsets, is_in));
  const uint16_t skipped = offsets[0];
  for (uint16_t& offset : offsets) offset -= skipped;
  piece.bytes.erase(0, skipped);
  piece.pc += skipped;
  piece.address += skipped;
}

void Recorder::define(uint64_t address, const ir::Block* block, unsigned instructions) {
  TracePiece piece{.pc = address, .module = module_number(address), .end = Transfer::Return};
  Location location{address};
  if (piece.module != TracePiece::no_module) location.module = modules_[piece.module];
  piece.address = shown(location);
  piece.is_wanted = is_wanted(location);
  if (block) {
    for (const ir::Instruction& mark : block->code)
      if (mark.code == ir::Code::Mark) piece.offsets.push_back(mark.detail);
    const bool is_whole = instructions >= piece.offsets.size();
    piece.bytes = is_whole ? block->bytes : block->bytes.substr(0, piece.offsets[instructions]);
    piece.is_stub = is_stub(*block);
    piece.end = is_whole ? end_of(*block) : Transfer::Onward;
    if (!is_whole) piece.offsets.resize(instructions);
    if (!scope_.ranges.empty()) cut_to_ranges(piece);
  }
  wanted_.push_back(piece.is_wanted);
  code_.pieces.push_back(std::move(piece));
}

} // namespace clew::tracing
