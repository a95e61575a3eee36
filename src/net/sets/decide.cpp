// Asks the term solver about sets that depend on defined symbols.
#include "net/sets/space.h"
#include "solver/solver.h"
#include "term/store.h"

namespace clew::net {

using Kind = ExprNode::Kind;

struct Space::Decider {
  Decider(Space& owner, const StopFlag& stop) : space(owner), solver(store, {}, stop) {}

  /// A defined variable stands for its definition, so a model always agrees with it.
  Value variable(uint32_t number) {
    if (const auto found = variables.find(number); found != variables.end()) return found->second;
    const Symbol& symbol = space.symbol_of(number);
    if (!symbol.definition) return variables[number] = store.variable(number, 1);
    const auto [kind, a, b] = *symbol.definition;
    Value carry = Value::truth(kind == Kind::Subtract || kind == Kind::Equal);
    for (size_t i = space.bits(a).size(); i-- > 0;) {
      const Value x = term(space.bits(a)[i]);
      const Value y = term(kind == Kind::Subtract ? ~space.bits(b)[i] : space.bits(b)[i]);
      if (kind == Kind::Equal || kind == Kind::Less) {
        carry = ite(x ^ y, kind == Kind::Less ? y : Value::truth(false), carry);
        continue;
      }
      variables[symbol.first + i] = kind == Kind::And ? x & y : kind == Kind::Or ? x | y : x ^ y ^ carry;
      if (kind != Kind::Xor) carry = ite(x ^ y, carry, x);
    }
    if (kind == Kind::Equal || kind == Kind::Less) variables[number] = carry;
    return variables[number];
  }

  Value term(Bdd set) {
    if (is_constant(set)) return Value::truth(set == Bdd::All);
    if (const auto found = terms.find(set); found != terms.end()) return found->second;
    const Bdds& bdds = space.bdds;
    const Value result = ite(variable(bdds.top(set)), term(bdds.high(set)), term(bdds.low(set)));
    return terms[set] = result;
  }

  /// The variables of `set`, and of the definitions that it depends on.
  Assignment relevant_to(Bdd set) const {
    Assignment relevant(space.variables());
    space.bdds.mark_support(set, relevant);
    for (uint32_t number = relevant.size(); number-- > 0;)
      if (const auto& definition = space.symbol_of(number).definition; definition && relevant[number])
        for (const Word operand : {definition->a, definition->b})
          for (const Bdd bit : space.bits(operand)) space.bdds.mark_support(bit, relevant);
    return relevant;
  }

  /// Gives each symbol in turn its value in `wanted` if it can have that, or else one that differs in the
  /// last bits.
  void approach(PathCondition& path, const Assignment& wanted, const Assignment& relevant) {
    constexpr uint64_t conflicts = 1000;
    for (const Symbol& symbol : space.symbols_) {
      if (symbol.definition) continue;
      for (const unsigned spared : {0U, 2U}) {
        Value agrees = Value::truth(true);
        for (uint32_t number = symbol.first; number + spared < symbol.first + symbol.width; ++number)
          if (relevant[number]) agrees = agrees & (wanted[number] ? variable(number) : ~variable(number));
        if (solver.assume(path, agrees, conflicts) == Verdict::Sat) break;
      }
    }
  }

  /// Whether `set` has a member. With `example`, changes that to one near it.
  bool find(Bdd set, Assignment* example) {
    PathCondition path;
    const Verdict verdict = solver.assume(path, term(set));
    if (verdict == Verdict::Unknown) throw Stopped(space.stop_.cause());
    if (verdict == Verdict::Unsat || !example) return verdict == Verdict::Sat;
    const Assignment relevant = relevant_to(set);
    approach(path, *example, relevant);
    for (uint32_t number = 0; number < relevant.size(); ++number)
      if (relevant[number]) (*example)[number] = path.model().get(number) != 0;
    space.complete_definitions(*example);
    return true;
  }

  /// The one way through `set` that `assignment` takes.
  Bdd branch(Bdd set, const Assignment& assignment) {
    if (is_constant(set)) return set;
    Bdds& bdds = space.bdds;
    const uint32_t number = bdds.top(set);
    return assignment[number] ? bdds.make(number, Bdd::Empty, branch(bdds.high(set), assignment))
                              : bdds.make(number, branch(bdds.low(set), assignment), Bdd::Empty);
  }

  Space& space;
  TermStore store;
  Solver solver;
  std::unordered_map<uint32_t, Value> variables;
  std::unordered_map<Bdd, Value> terms;
  std::unordered_map<Bdd, bool> verdicts;
};

bool Space::solve(Bdd set, Assignment* example) {
  if (!decider_) decider_ = std::make_shared<Decider>(*this, stop_);
  if (const auto known = decider_->verdicts.find(set); !example && known != decider_->verdicts.end())
    return known->second;
  const Assignment guess = nearest_usual(set);
  Assignment assignment = guess;
  complete_definitions(assignment);
  if (example) *example = assignment;
  // One branch is a far smaller question than a whole table, and usually has an answer.
  const bool is_found =
      bdds.holds(set, assignment) ||
      ((!example || bdds.is_huge(set)) && decider_->find(decider_->branch(set, guess), example)) ||
      decider_->find(set, example);
  return decider_->verdicts[set] = is_found;
}

} // namespace clew::net
