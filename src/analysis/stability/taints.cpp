#include "analysis/stability/taints.h"

#include "term/variable_ranges.h"
#include "term/variables.h"

namespace clew::tracing {
namespace {

using Kind = Cause::Kind;
constexpr VariableId first_id = first_variable(VariableRange::UnstableValue);

/// Nothing is mapped so near to 0, on either side.
bool is_small(Value number) { return (number + 0x10000).number() < 0x20000; }

Cells shifted(const Cells& cells, int bytes, unsigned width) {
  Cells moved{};
  for (int to = std::max(bytes, 0); to < static_cast<int>(width / 8) && to - bytes < 8; ++to)
    moved[to] = cells[to - bytes];
  return moved;
}

} // namespace

Taints::Taints(Origins& origins, const MachineSetup& setup, std::function<uint32_t(uint64_t)> region_at)
    : origins_(origins), word_bits_(setup.translator.arch().word_bits), region_at_(std::move(region_at)),
      solver_(terms_, setup.solver, setup.stop) {
  regions_[mixed] = {origins.only({.kind = Kind::Address, .name = "a distance between objects"}), 2};
}

/// After that, values have only their origins, and a branch on one counts as able to change.
bool Taints::has_room() const { return terms_.requests() < 1'500'000 && taints_.size() < 2'000'000; }

uint32_t Taints::add_region(const Region& region) {
  if (region.is_heap_block) regions_[heap_gap] = {region.origin, region.alignment_bits};

  regions_.push_back(region);
  return regions_.size() - 1;
}

uint32_t Taints::shared(OriginSet origins, uint32_t region, Taint::Mark mark) {
  if (origins == 0 && region == 0 && mark == Taint::Mark::None) return 0;
  const uint64_t key = uint64_t{region} << 32 | origins << 3 | static_cast<unsigned>(mark);
  const auto [entry, is_new] = shared_.try_emplace(key, taints_.size());
  if (is_new) taints_.push_back({.origins = origins, .region = region, .mark = mark});
  return entry->second;
}

Value Taints::variable(OriginSet origins, unsigned width) {
  variable_origins_.push_back(origins);
  return terms_.variable(first_id + variable_origins_.size() - 1, width);
}

uint32_t Taints::fresh(OriginSet origins, unsigned width, unsigned bits,
                       const std::function<Value(Value)>& shape) {
  if (!origins_.is_open(origins) || !has_room()) return shared(origins);
  taints_.push_back({.origins = origins,
                     .term = shape ? resize(shape(variable(origins, bits)), width) : Value(),
                     .width = static_cast<uint8_t>(width)});
  return taints_.size() - 1;
}

OriginSet Taints::origins_of(const Cells& cells) {
  OriginSet all = 0;
  for (const Cell cell : cells) all = origins_.join(all, (*this)[cell].origins);
  return all;
}

/// The `width` bits of a taint from the cell's byte on, which are `number` in this run.
Value Taints::part_of(Cell first, unsigned width, Value number) {
  Taint& taint = taints_[first >> 3];
  if (!origins_.is_open(taint.origins) || !has_room()) return number;
  const unsigned low_bit = 8 * (first & 7);
  if (low_bit + width > taint.width) return variable(taint.origins, width);
  if (taint.term.is_concrete()) taint.term = variable(taint.origins, taint.width);
  return extract(taint.term, low_bit, width);
}

void Taints::use_as_number(Operand& operand, unsigned low_bit) {
  constexpr unsigned moving_bits = 24;
  const uint32_t number = std::exchange(operand.region, 0);
  if (number == 0) return;
  const Region& region = regions_[number];
  if (low_bit + operand.value.width() <= region.alignment_bits) return;
  operand.origins = origins_.join(operand.origins, region.origin);
  if (!has_room() || region.origin == 0) return;
  Value& shift = region_shifts_[number];
  if (shift.is_concrete() || number <= heap_gap)
    shift = resize(variable(region.origin, moving_bits), 64) << region.alignment_bits;
  operand.value = operand.value + extract(shift, low_bit, operand.value.width());
}

Taints::Operand Taints::operand_of(const Input& input, bool is_own) {
  const Cells& cells = *input.cells;
  if (is_clean(cells)) return {input.number};
  const unsigned width = input.number.width(), size = (width + 7) / 8;
  Operand whole;
  for (unsigned start = 0, end = 0; start < size; start = end) {
    const Cell first = cells[start];
    for (++end; end < size && cells[end] == (first == 0 ? 0 : first + end - start);) ++end;
    const unsigned bits = std::min(8 * end, width) - 8 * start;
    Operand part{extract(input.number, 8 * start, bits), (*this)[first].origins, (*this)[first].region};
    if (!is_own) part.origins = origins_.without(part.origins, Kind::Uninitialized);
    if (part.origins != 0) part.value = part_of(first, bits, part.value);
    // The low part of a pointer may still cancel, with the zeros that extend it.
    const bool is_low_part =
        start == 0 && (first & 7) == 0 && bits >= 32 &&
        std::all_of(cells.begin() + end, cells.end(), [](Cell cell) { return cell == 0; });
    if (!is_low_part && is_own) use_as_number(part, 8 * (first & 7));
    whole = {start == 0 ? part.value : concat(part.value, whole.value),
             origins_.join(whole.origins, part.origins), is_low_part ? part.region : whole.region};
  }
  return whole;
}

/// Nothing unless the operation only moves or clears whole bytes.
std::optional<Cells> Taints::move_bytes(const ir::Instruction& at, std::span<const Input> inputs) {
  const Cells& a = *inputs[0].cells;
  if (at.code == ir::Code::Ite && is_clean(a)) return *inputs[inputs[0].number.is(1) ? 1 : 2].cells;
  if (at.width % 8 != 0 || at.operand_width % 8 != 0) return std::nullopt;
  if (at.code == ir::Code::ZeroExtend) return a;
  if (at.code == ir::Code::Extract && at.detail % 8 == 0) return shifted(a, -at.detail / 8, at.width);
  if (at.code == ir::Code::ByteSwap) {
    Cells swapped = a;
    std::reverse(swapped.begin(), swapped.begin() + at.width / 8);
    return swapped;
  }
  if (inputs.size() != 2) return std::nullopt;
  const Cells& b = *inputs[1].cells;
  if (at.code == ir::Code::Concat) {
    const unsigned low_size = inputs[1].number.width() / 8;
    Cells joined = shifted(a, static_cast<int>(low_size), at.width);
    std::copy_n(b.begin(), low_size, joined.begin());
    return joined;
  }
  if (const uint64_t amount = inputs[1].number.number();
      (at.code == ir::Code::Shl || at.code == ir::Code::LShr) && is_clean(b) && amount % 8 == 0 &&
      amount < 64)
    return shifted(a, static_cast<int>(amount / 8) * (at.code == ir::Code::Shl ? 1 : -1), at.width);
  if (at.code != ir::Code::And && at.code != ir::Code::Or) return std::nullopt;
  // A pointer that is rounded down stays one.
  if (at.code == ir::Code::And && (*this)[a[0]].region != 0 && is_small(inputs[1].number) &&
      !inputs[1].number.is(0xff))
    return std::nullopt;
  const uint8_t neutral = at.code == ir::Code::And ? 0xff : 0;
  Cells result{};
  for (unsigned i = 0; i < at.width / 8; ++i) {
    if (a[i] == 0 && b[i] == 0) continue;
    if (a[i] != 0 && b[i] != 0) return std::nullopt;
    const uint8_t fixed = inputs[a[i] == 0 ? 0 : 1].number.number() >> 8 * i;
    if (fixed != 0 && fixed != 0xff) return std::nullopt;
    if (fixed == neutral) result[i] = a[i] | b[i];
  }
  return result;
}

uint32_t Taints::region_of_sum(Op op, std::span<const Operand> operands, Value result) {
  const uint32_t a = operands[0].region, b = op == Op::Not ? 0 : operands[1].region;
  const bool is_simple = op == Op::Add ? a == 0 || b == 0 : op == Op::Sub && b == 0;
  if (is_simple && (a | b) > heap_gap) return a | b;
  if (op == Op::Sub && a > heap_gap && b > heap_gap)
    return a == b ? 0 : regions_[a].is_heap_block && regions_[b].is_heap_block ? heap_gap : mixed;
  if (is_simple) return a | b;
  // Compilers reorder sums, so the pointers in this one may have cancelled.
  if (const uint32_t region = result.width() == word_bits_ ? region_at_(result.number()) : 0) return region;
  return a != 0 && b != 0 && (result + (1 << 24)).number() < 1 << 25 ? 0 : mixed;
}

/// Two blocks may lie in either order, but in the same one for all comparisons, so they never overlap.
void Taints::let_change_places(std::span<Operand> operands, std::span<const Input> inputs) {
  Operand& first = operands[0];
  const uint32_t a = first.region, b = operands[1].region;
  const OriginSet origins = origins_.join(regions_[a].origin, regions_[b].origin);
  first.origins = origins_.join(first.origins, origins);
  if (!has_room()) return;
  Value& are_swapped = are_swapped_[std::minmax(a, b)];
  if (are_swapped.is_concrete()) are_swapped = variable(origins, 1);
  const Value other = inputs[1].number;
  first.value =
      ite(are_swapped, inputs[0].number.number() < other.number() ? other + 1 : other - 1, first.value);
}

/// Where the outcome depends on where things lie. Modules, the heap and the stack keep their order.
OriginSet Taints::compare_pointers(Op op, std::span<Operand> operands, std::span<const Input> inputs) {
  const uint32_t a = operands[0].region, b = operands[1].region;
  const bool is_equality = op == Op::Eq || op == Op::Ne;
  if (a == heap_gap || b == heap_gap) {
    // Without its sign, a distance is compared with a size to see whether two blocks overlap.
    constexpr uint64_t largest_size = 1 << 30;
    const uint64_t limit = inputs[a == heap_gap ? 1 : 0].number.number();
    const bool is_overlap =
        is_equality ? limit == 0 : (op == Op::Ult || op == Op::Ule) && a != b && limit < largest_size;
    return is_overlap ? 0 : regions_[heap_gap].origin;
  }
  if (a == mixed || b == mixed || a == b) return 0;
  if (a != 0 && b != 0) {
    const Region &first = regions_[a], &second = regions_[b];
    if (!first.is_heap_block || !second.is_heap_block) return 0;
    if (first.is_freed || second.is_freed) return origins_.join(first.origin, second.origin);
    if (!is_equality) let_change_places(operands, inputs);
    return 0;
  }
  const Value other = inputs[a == 0 ? 0 : 1].number;
  if (other.width() != word_bits_ || (!is_equality && !is_small(other) && region_at_(other.number()) == 0))
    use_as_number(operands[a == 0 ? 1 : 0]);
  return 0;
}

/// Turns the pointers that the operation uses as numbers into terms.
uint32_t Taints::region_of_result(const ir::Instruction& at, std::span<Operand> operands,
                                  std::span<const Input> inputs, Value result, bool is_own) {
  const Op op = at.operation().op;
  if (at.code != ir::Code::Lanes) {
    if (op == Op::Add || op == Op::Sub || op == Op::Not) return region_of_sum(op, operands, result);
    if (op == Op::Ite) return operands[inputs[0].number.is(1) ? 1 : 2].region;
    for (size_t i = 0; i < 2 && (op == Op::And || op == Op::Or || op == Op::Xor); ++i) {
      // Tags and rounding change only the low bits.
      const Value mask = op == Op::And ? ~inputs[1 - i].number : inputs[1 - i].number;
      if (operands[1 - i].region != 0 || mask.number() >= 0x10000) continue;
      // What the program has aligned itself, it may go on to check.
      if (uint8_t& bits = regions_[operands[i].region].alignment_bits; op == Op::And && is_own)
        bits = std::max<uint8_t>(bits, std::countr_one(mask.number()));
      return operands[i].region;
    }
  } else if (at.operand_width == 64 && (Op(at.detail) == Op::Add || Op(at.detail) == Op::Sub)) {
    return region_of_sum(Op(at.detail), operands, result);
  }
  if (is_own)
    for (Operand& operand : operands) use_as_number(operand);
  return 0;
}

Cells Taints::apply(const ir::Instruction& at, std::span<const Input> inputs, uint64_t result, bool is_own) {
  constexpr unsigned tallest = 48;
  if (const std::optional<Cells> moved = move_bytes(at, inputs)) return *moved;
  std::array<Operand, 3> all;
  const std::span<Operand> operands(all.data(), inputs.size());
  bool has_pointer = false;
  for (size_t i = 0; i < inputs.size(); ++i) {
    operands[i] = operand_of(inputs[i], is_own);
    has_pointer = has_pointer || operands[i].region != 0;
  }
  OriginSet origins = 0;
  uint32_t region = 0;
  if (has_pointer && at.is_operation() && info(at.operation().op).shape == Shape::Compare)
    origins = is_own ? compare_pointers(at.operation().op, operands, inputs) : 0;
  else if (has_pointer)
    region = region_of_result(at, operands, inputs, Value(result, at.width), is_own);
  const bool is_opaque = origins != 0;
  for (const Operand& operand : operands) origins = origins_.join(origins, operand.origins);
  if (!origins_.is_open(origins) || !has_room()) return cells_of(shared(origins, region), at.width);

  Value term;
  if (!is_opaque) {
    term = at.code == ir::Code::Lanes ? apply_lanes(static_cast<Op>(at.detail), at.operand_width,
                                                    all[0].value, all[1].value, all[2].value)
                                      : clew::apply(at.operation(), all[0].value, all[1].value, all[2].value);
    if (term.is_concrete()) return cells_of(shared(origins_.closed(origins), region), at.width);
    if (term.term()->height > tallest) term = {};
  }
  taints_.push_back({origins, region, term, at.width});
  return cells_of(taints_.size() - 1, at.width);
}

Cells Taints::through(const Cells& address, const Cells& loaded, unsigned width, bool is_own) {
  if (is_clean(address)) return loaded;
  // Where the C library's buffers stand says nothing about what they hold.
  const OriginSet of_address =
      is_own ? origins_of(address) : origins_.without(origins_of(address), Kind::State);
  if (of_address == 0) return loaded;
  const OriginSet origins = origins_.join(of_address, origins_of(loaded));
  const Taint first = (*this)[loaded[0]];
  const uint32_t region = width == word_bits_ ? first.region : 0;
  // Through a pointer that stays as it is, a value keeps its term.
  if (!origins_.is_open(of_address) && first.term.is_symbolic() && first.width == width &&
      loaded == cells_of(loaded[0] >> 3, width) && has_room()) {
    taints_.push_back({origins, region, first.term, first.width});
    return cells_of(taints_.size() - 1, width);
  }
  if (region == 0) return cells_of(fresh(origins, width), width);
  Cells cells = loaded;
  for (unsigned byte = 0; 8 * byte < width; ++byte)
    cells[byte] = shared(origins, region) << 3 | (cells[byte] & 7);
  return cells;
}

Cells Taints::placed(const Cells& address, Cells stored, unsigned width) {
  // Only where it lies varies, so it is a cause where runs part, and puts no other branch at risk.
  const OriginSet of_address =
      is_clean(address) ? 0 : origins_.settled(origins_.without(origins_of(address), Kind::Environment));
  for (unsigned byte = 0; of_address != 0 && 8 * byte < width; ++byte)
    if (const Taint old = (*this)[stored[byte]]; !origins_.is_open(old.origins))
      stored[byte] =
          shared(origins_.join(old.origins, of_address), old.region, old.mark) << 3 | (stored[byte] & 7);
  return stored;
}

OriginSet Taints::can_change(const Input& input) {
  constexpr uint64_t most_conflicts = 3000;
  const Operand operand = operand_of(input, true);
  if (!origins_.is_open(operand.origins)) return 0;
  if (operand.value.is_concrete()) return has_room() ? 0 : operand.origins;
  PathCondition path;
  if (solver_.assume(path, ne(operand.value, input.number), most_conflicts) == Verdict::Unsat) return 0;
  OriginSet found = 0;
  for (const Term one : variables_of(std::array{operand.value.term()}))
    found = origins_.join(found, variable_origins_[one->variable - first_id]);
  return found;
}

} // namespace clew::tracing
