#include "analysis/explain/dependence.h"

#include "os/input/inputs.h"
#include "term/rule.h"

#include <map>

namespace clew {
namespace {

constexpr uint64_t all_bits = ~uint64_t{0};

uint64_t up_to_lowest_one(uint64_t number) { return number ^ (number - 1); }

/// The bits of an operand that the `wanted` bits of `term` come from under the model.
uint64_t wanted_of(Part term, unsigned operand, uint64_t wanted, const Model& model, bool searches) {
  if (term.is_lookup()) return all_bits;
  const bool is_by_number = term.term()->arity == 2 && term[1].is_concrete();
  const uint64_t number = is_by_number ? term[1].number() : 0;
  switch (term.operation().op) {
  case Op::Ite: return operand == 0 ? 1 : (operand == 1) == (model.evaluate(term[0]) != 0) ? wanted : 0;
  case Op::Extract: return wanted << term.low_bit();
  case Op::Concat: return operand == 0 ? wanted >> term[1].width() : wanted;
  case Op::And: return is_by_number ? wanted & number : wanted;
  case Op::Or:
  case Op::Xor:
  case Op::Not:
  case Op::ZeroExtend: return wanted;
  case Op::Add:
  case Op::Sub:
  case Op::Mul: return low_mask(std::bit_width(wanted));
  case Op::Shl: return is_by_number && number < 64 ? wanted >> number : all_bits;
  case Op::LShr: return is_by_number && number < 64 ? wanted << number : all_bits;
  case Op::TrailingZeros: return up_to_lowest_one(model.evaluate(term[0]));
  case Op::Eq:
  case Op::Ne:
    return searches && is_by_number ? up_to_lowest_one(model.evaluate(term[0]) ^ number) : all_bits;
  case Op::SignBits: {
    uint64_t tops = 0;
    for (unsigned byte = 0; byte < 8; ++byte) tops |= (wanted >> byte & 1) << (8 * byte + 7);
    return tops;
  }
  default: return all_bits;
  }
}

} // namespace

std::vector<Term> Dependence::variables_of(std::span<const Term> terms, bool searches) {
  visited_.clear();
  std::vector<Term> variables;
  std::vector<std::pair<Term, uint64_t>> pending;
  for (const Term term : terms) pending.emplace_back(term, all_bits);
  while (!pending.empty()) {
    auto [term, wanted] = pending.back();
    pending.pop_back();
    wanted &= low_mask(term->width()) & ~(term->facts.zeros | term->facts.ones);
    if (wanted != 0 && term->sole_variable) term = term->sole_variable, wanted = all_bits;
    const uint64_t before = visited_.has(term) ? visited_[term] : 0;
    if ((wanted & ~before) == 0) continue;
    visited_.set(term, before | wanted);
    if (term->is_variable()) variables.push_back(term);
    for (unsigned i = 0; i < term->arity; ++i)
      pending.emplace_back(term->operands[i], wanted_of(Part(term), i, wanted, model_, searches));
  }
  return variables;
}

std::vector<Explanation::Reading> Dependence::readings(std::span<const Term> terms, bool searches) {
  std::map<std::pair<InputId::Kind, uint32_t>, std::vector<uint32_t>> offsets;
  for (const Term variable : variables_of(terms, searches))
    if (const std::optional<InputOffset> at = offset_of(variable))
      offsets[{at->id.kind, at->id.index}].push_back(at->offset);
  std::vector<Explanation::Reading> readings;
  for (auto& [key, list] : offsets) {
    const InputId id{key.first, key.second};
    const Input* text = find_input(answer_, id);
    const NumberInput* numbers = nullptr;
    for_each_numbers(answer_, [&](InputId listed, const NumberInput& input) {
      numbers = listed == id && !input.values.empty() ? &input : numbers;
    });
    Explanation::Reading& reading =
        readings.emplace_back(Explanation::Reading{input_key(answer_, id), input_name(answer_, id)});
    std::ranges::sort(list);
    list.erase(std::unique(list.begin(), list.end()), list.end());
    for (const uint32_t offset : list) {
      if (reading.spans.empty() || reading.spans.back().last + 1 != offset)
        reading.spans.push_back({offset, offset});
      reading.spans.back().last = offset;
      if (numbers)
        reading.numbers.push_back(numbers->values.at(offset).value);
      else
        reading.bytes += text->bytes.at(offset);
    }
  }
  return readings;
}

} // namespace clew
