// Symbols, values over them, and sets of their assignments.
//
// A value is a BDD for each bit. A BDD cannot relate two wide symbols without growing exponentially, so the
// result of such an operation is a new symbol with a definition. Sets stay BDDs, and the term solver is asked
// only about those that depend on a defined symbol.
#pragma once

#include "net/sefl/expr.h"
#include "net/sets/bdd.h"
#include "net/sets/interner.h"
#include "net/sets/set_text.h"

#include <map>

namespace clew::net {

/// The most significant first.
using Bits = std::vector<Bdd>;
/// Equal for equal bits.
using Word = uint32_t;
/// A truth value for each variable.
using Assignment = std::vector<bool>;

struct Symbol {
  struct Definition {
    ExprNode::Kind kind;
    Word a, b;
  };
  std::string name;
  Notation notation = Notation::Decimal;
  uint32_t first = 0; ///< the variable of its most significant bit
  unsigned width = 0;
  Word word = 0;
  bool is_input = false; ///< a field of an entering packet, rather than a box's choice
  std::optional<Definition> definition;
};

class Space {
public:
  Space(const StopFlag& stop, uint64_t most_bytes);

  /// The same for the same name and width. An example gives it a value close to `usual`.
  Word symbol(const std::string& name, unsigned width, Notation notation, bool is_input, Wide usual = 0);
  Word number(Wide value, unsigned width);
  Word word(const Bits& bits) { return words_.add(bits); }
  const Bits& bits(Word word) const { return words_[word]; }
  std::optional<Wide> as_number(Word word) const;

  /// For `Add` to `Xor`, `Equal` and `Less`.
  Word apply(ExprNode::Kind kind, Word a, Word b);
  Bdd equal(Word a, Word b) { return a == b ? Bdd::All : bits(apply(ExprNode::Kind::Equal, a, b))[0]; }
  Bdd masked(Word value, Wide wanted, Wide mask);
  Bdd between(Word value, Wide least, Wide most);

  bool is_possible(Bdd set) { return set != Bdd::Empty && (!has_definitions_ || solve(set, nullptr)); }
  bool meet(Bdd a, Bdd b) { return has_definitions_ ? is_possible(bdds.both(a, b)) : bdds.meet(a, b); }
  /// A member of `set`, which must be possible.
  Assignment example(Bdd set);
  Wide value_of(Word word, const Assignment& assignment) const;

  bool has_definitions() const { return has_definitions_; }
  uint32_t variables() const { return usual_.size(); }
  const std::deque<Symbol>& symbols() const { return symbols_; }

  SetText describe(Bdd set);
  /// Such as `10.0.0.1`, `ip.src` or `ip.ttl - 2`.
  std::string describe(Word word, Notation notation);

  Bdds bdds;

private:
  struct Decider;
  Symbol& add_symbol(std::string name, unsigned width, Wide usual);
  const Symbol& symbol_of(uint32_t variable) const { return symbols_[owners_[variable]]; }
  Bits compute(ExprNode::Kind kind, const Bits& a, const Bits& b);
  bool is_hard(ExprNode::Kind kind, const Bits& a, const Bits& b) const;
  bool solve(Bdd set, Assignment* example);
  Assignment nearest_usual(Bdd set) const;
  void complete_definitions(Assignment& assignment);
  void add_rows(Bdd set, SetRow& row, SetText& text);

  const StopFlag& stop_;
  Interner<Bdd> words_;
  std::deque<Symbol> symbols_;
  std::vector<uint32_t> owners_; ///< of each variable, in `symbols_`
  Assignment usual_;
  std::map<std::pair<std::string, unsigned>, Word> named_;
  std::map<std::tuple<ExprNode::Kind, Word, Word>, Word> results_;
  bool has_definitions_ = false;
  std::shared_ptr<Decider> decider_;
};

} // namespace clew::net
