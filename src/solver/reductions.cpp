#include "solver/reductions.h"

#include "op/evaluate.h"
#include "term/rule.h"

#include <functional>
#include <map>

namespace clew {
namespace {

using enum Op;

/// The bits of a value that must be 0, and those that must be 1.
struct Demand {
  uint64_t zeros = 0, ones = 0;

  template <class Move>
  Demand moved(Move&& move) const {
    return {move(zeros), move(ones)};
  }
};

class Splitter {
public:
  std::optional<std::vector<Value>> split(Term term, uint64_t number) {
    require(term, {~number, number});
    std::vector<std::pair<Value, Demand>> parts;
    // Going from later terms to earlier ones gathers all demands on a term before it is visited.
    while (!pending_.empty()) {
      const auto [part, demand] = std::prev(pending_.end())->second;
      pending_.erase(std::prev(pending_.end()));
      if (!pass_on(Part(part), demand)) parts.emplace_back(part, demand);
    }
    if (!has_split_) return std::nullopt;
    std::vector<Value> conditions{Value::truth(is_possible_)};
    for (const auto& [part, demand] : parts) {
      // With the bits that it has anyway, a part is often wanted whole.
      const Facts facts = part.facts();
      conditions.push_back(
          eq(part & (demand.zeros | demand.ones | facts.zeros | facts.ones), demand.ones | facts.ones));
    }
    return conditions;
  }

private:
  void require(Value value, Demand demand) {
    const Facts facts = value.facts();
    demand = demand.moved([&](uint64_t bits) { return bits & low_mask(value.width()); });
    is_possible_ = is_possible_ && ((demand.zeros & facts.ones) | (demand.ones & facts.zeros)) == 0;
    if (value.is_concrete() || ((demand.zeros & ~facts.zeros) | (demand.ones & ~facts.ones)) == 0) return;
    auto& [term, gathered] = pending_[value.term()->index];
    term = value.term();
    gathered.zeros |= demand.zeros & ~facts.zeros;
    gathered.ones |= demand.ones & ~facts.ones;
    is_possible_ = is_possible_ && (gathered.zeros & gathered.ones) == 0;
  }

  /// Puts the demand in terms of the operands, if that can be done exactly. It names no bit that is known.
  bool pass_on(Part x, Demand demand) {
    if (x.term()->kind != NodeKind::Apply) return false;
    const auto from_first = [&](auto&& move) { return require(x[0], demand.moved(move)), true; };
    const bool is_by_number = x.term()->arity == 2 && x[1].is_concrete();
    const uint64_t number = is_by_number ? x[1].number() : 0;
    switch (x.operation().op) {
    case Or:
    case And:
      if (is_by_number) return from_first(std::identity());
      if ((x.is(Or) ? demand.ones : demand.zeros) != 0) return false;
      has_split_ = true;
      return require(x[1], demand), from_first(std::identity());
    case Not: return require(x[0], {demand.ones, demand.zeros}), true;
    case Concat:
      return require(x[1], demand), from_first([&](uint64_t bits) { return bits >> x[1].width(); });
    case Extract: return from_first([&](uint64_t bits) { return bits << x.low_bit(); });
    case ZeroExtend: return from_first(std::identity());
    case ByteSwap: return from_first([&](uint64_t bits) { return evaluate(x.operation(), bits); });
    case Shl: return is_by_number && from_first([&](uint64_t bits) { return bits >> number; });
    case LShr: return is_by_number && from_first([&](uint64_t bits) { return bits << number; });
    default: return false;
    }
  }

  std::map<uint32_t, std::pair<Term, Demand>> pending_;
  bool has_split_ = false, is_possible_ = true;
};

} // namespace

std::optional<std::vector<Value>> split_reduction(Term term, uint64_t number) {
  const bool may_be_one = term->is(Or) || term->is(And) || term->is(Extract);
  return may_be_one ? Splitter().split(term, number) : std::nullopt;
}

} // namespace clew
