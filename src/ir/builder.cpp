#include "ir/builder.h"

#include "ir/prune.h"
#include "ir/simplify.h"
#include "op/evaluate.h"

namespace clew::ir {
namespace {

Instruction with_operands(Instruction instruction, Expr a, Expr b = {}, Expr c = {}) {
  instruction.operand_width = a.width;
  instruction.arity = c.builder != nullptr ? 3 : b.builder != nullptr ? 2 : 1;
  instruction.a = a.ref;
  instruction.b = b.ref;
  instruction.c = c.ref;
  return instruction;
}

/// An operand that is not there counts as the constant 0.
std::optional<uint64_t> number_of(Expr operand) { return operand.builder != nullptr ? operand.known() : 0; }

} // namespace

Expr Expr::bits(unsigned low_bit, unsigned count) const {
  return count == width ? *this : builder->apply(operation(Op::Extract, width, count, low_bit), *this);
}

Expr Expr::zero_extend(unsigned to) const {
  return to <= width ? low(to) : builder->apply(operation(Op::ZeroExtend, width, to), *this);
}

Expr Expr::sign_extend(unsigned to) const {
  return to <= width ? low(to) : builder->apply(operation(Op::SignExtend, width, to), *this);
}

Builder::Builder(std::vector<uint8_t> slot_widths, const SlotSet& flags)
    : slot_widths_(std::move(slot_widths)), flags_(flags) {}

void Builder::start_block(std::span<const uint64_t> slots) {
  entry_ = slots;
  code_.clear();
  valued_ = written_ = pending_ = assumed_ = assumed_flags_ = {};
}

void Builder::start_instruction(unsigned offset) {
  instruction_start_ = code_.size();
  committed_ = false;
  atomic_ = true;
  append({.code = Code::Mark, .detail = static_cast<uint16_t>(offset)});
}

void Builder::end_instruction() { commit(); }

void Builder::abandon_instruction() {
  code_.resize(instruction_start_);
  pending_ = {};
}

void Builder::finish(Block& block) {
  const bool reads_flags = prune(code_, flags_, scratch_, block);
  if (reads_flags) assumed_ = assumed_ | assumed_flags_;
  assumed_.for_each([&](Slot slot) { block.assumptions.push_back({slot, entry_[slot]}); });
  summarise(block);
}

Expr Builder::append(const Instruction& instruction) {
  code_.push_back(instruction);
  return {this, static_cast<Ref>(code_.size() - 1), instruction.width};
}

Expr Builder::shared(const Instruction& instruction) {
  uint32_t head = 0;
  std::memcpy(&head, &instruction, sizeof head);
  const uint64_t hash = (instruction.number() * 0xd6e8feb86659fd93 + head) * 0x9e3779b97f4a7c15;
  Ref& place = recent_[hash >> 52];
  if (place >= code_.size() || std::memcmp(&code_[place], &instruction, sizeof instruction) != 0)
    place = append(instruction).ref;
  return {this, place, instruction.width};
}

Expr Builder::constant(uint64_t number, unsigned width) {
  return shared(Instruction::constant(number & low_mask(width), width));
}

Expr Builder::apply(Operation operation, Expr a, Expr b, Expr c) {
  if (const auto first = a.known()) {
    if (const auto second = number_of(b), third = number_of(c); second && third)
      return constant(evaluate(operation, *first, *second, *third), operation.width);
    if (info(operation.op).commutative) std::swap(a, b);
  }
  if (const Expr simpler = simplify(operation, a, b, c); simpler.builder != nullptr) return simpler;
  const Instruction made{
      .code = static_cast<Code>(operation.op), .width = operation.width, .detail = operation.low_bit};
  return shared(with_operands(made, a, b, c));
}

Expr Builder::lanes(Op op, unsigned lane_width, Expr a, Expr b, Expr c) {
  const bool compares = info(op).shape == Shape::Compare;
  if (lane_width == 64) {
    if (op == Op::Ite) return apply(operation(op, 1, 64), a.sign(), b, c);
    return apply(operation(op, 64), a, b, c).sign_extend(64);
  }
  if (const auto first = a.known(), second = number_of(b), third = number_of(c); first && second && third)
    return constant(evaluate_lanes(op, lane_width, *first, *second, *third), 64);
  // Code clears or fills a vector by comparing it with itself, whatever it held.
  if ((compares || op == Op::Sub) && a.ref == b.ref)
    return constant(evaluate_lanes(op, lane_width, 0, 0, 0), 64);
  Instruction made =
      with_operands({.code = Code::Lanes, .width = 64, .detail = static_cast<uint16_t>(op)}, a, b, c);
  made.operand_width = lane_width;
  return shared(made);
}

Expr Builder::get(Slot slot) {
  if (!valued_.contains(slot)) {
    valued_.insert(slot);
    values_[slot] = append({.code = Code::Get, .width = slot_widths_[slot], .detail = slot}).ref;
  }
  return at(values_[slot]);
}

void Builder::put(Slot slot, Expr value) {
  // The flags are written together, so that the earlier ones die together.
  if (valued_.contains(slot) && values_[slot] == value.ref && !flags_.contains(slot)) return;
  if (!pending_.contains(slot))
    earlier_values_[slot] = valued_.contains(slot) ? std::optional(values_[slot]) : std::nullopt;
  values_[slot] = value.ref;
  valued_.insert(slot);
  written_.insert(slot);
  pending_.insert(slot);
}

void Builder::commit() {
  pending_.for_each([&](Slot slot) {
    append(
        with_operands({.code = Code::Put, .width = slot_widths_[slot], .detail = slot}, at(values_[slot])));
    committed_ = true;
  });
  pending_ = {};
}

std::optional<uint64_t> Builder::assume(Slot slot) {
  if (written_.contains(slot)) return get(slot).known();
  assumed_.insert(slot);
  return entry_[slot];
}

std::optional<uint64_t> Builder::assume_flag(Slot slot) {
  if (written_.contains(slot)) return get(slot).known();
  assumed_flags_.insert(slot);
  return entry_[slot];
}

Expr Builder::from_flags(Expr value) {
  if (pending_.intersects(flags_)) return value;
  return append(flag_use(value.ref, value.width));
}

bool Builder::is_unchanged_flag(Slot slot, Expr value) const {
  const Instruction& origin = code_[value.ref];
  return is_flag_use(origin) && flags_.contains(slot) && valued_.contains(slot) && origin.a == values_[slot];
}

Expr Builder::decided(Expr condition) {
  if (condition.known()) return condition;
  note_stop();
  return append(with_operands({.code = Code::Decide, .width = 1}, condition));
}

Expr Builder::load(Expr address, unsigned width) {
  note_stop();
  return append(with_operands({.code = Code::Load, .width = static_cast<uint8_t>(width)}, address));
}

void Builder::store(Expr address, Expr value) {
  note_stop();
  append(with_operands({.code = Code::Store, .width = value.width}, address, value));
}

Expr Builder::ticks() { return append({.code = Code::Ticks, .width = 64}); }

void Builder::exit_if(Expr condition, Expr target, Jump jump) {
  if (condition.known() == 0) return;
  if (has_no_effect(jump))
    note_stop();
  else
    commit();
  append(with_operands({.code = Code::ExitIf, .detail = static_cast<uint16_t>(jump)}, condition, target));
}

void Builder::exit_early(Expr condition, Expr target, Jump jump) {
  if (condition.known() == 0) return;
  condition = decided(condition);
  pending_.for_each([&](Slot slot) {
    const Instruction access{.code = Code::Get, .width = slot_widths_[slot], .detail = slot};
    if (!earlier_values_[slot]) earlier_values_[slot] = append(access).ref;
    const Expr value =
        apply(operation(Op::Ite, 1, access.width), condition, at(values_[slot]), at(*earlier_values_[slot]));
    append(with_operands({.code = Code::Put, .width = access.width, .detail = slot}, value));
  });
  append(with_operands({.code = Code::ExitIf, .detail = static_cast<uint16_t>(jump)}, condition, target));
}

void Builder::exit(Expr target, Jump jump) {
  if (has_no_effect(jump)) pending_ = {};
  commit();
  append(with_operands({.code = Code::Exit, .detail = static_cast<uint16_t>(jump)}, target));
}

} // namespace clew::ir
