// Turns a table into one set for each action, so that paths grow with actions and not with rows.
#pragma once

#include "net/engine/evaluator.h"

namespace clew::net {

/// What a table does in the stores that agree on the fields that it reads.
struct Classes {
  struct Class {
    const Instruction* action;
    Bdd set;
  };
  /// The line of the row that takes this packet.
  Source source_for(const Space& space, const Assignment& packet) const;

  const Instruction* table = nullptr;
  std::vector<Class> classes; ///< disjoint; `table` itself stands for a bad read
  std::vector<Bdd> matches;   ///< of each rule
  Word key = 0;               ///< of a lookup
  uint32_t problem = 0;
  Slots counts;
};

class Tables {
public:
  /// Without `keeps_drops`, the packets that match no row are left out if they are only dropped.
  Tables(Space& space, const Network& network, bool keeps_drops)
      : space_(space), network_(network), keeps_drops_(keeps_drops) {}

  /// `table` is `Rules` or `Lookup`.
  const Classes& classify(const Instruction& table, const Slots& slots, BoxId box);

private:
  struct Known {
    std::vector<Field> reads;
    bool makes_symbols = false;
    std::map<std::vector<Word>, const Classes*> results;
  };
  void split_rules(Classes& result, const Slots& slots, BoxId box);
  void split_prefixes(Classes& result, const Slots& slots, BoxId box);

  Space& space_;
  const Network& network_;
  bool keeps_drops_;
  std::unordered_map<const Instruction*, Known> known_;
  std::deque<Classes> results_;
};

/// Whether the code does nothing but drop or lose the packet.
bool only_drops(const Instruction* code);

} // namespace clew::net
