// Turns a table into one set for each action, so that paths grow with actions and not with rows.
#pragma once

#include "net/engine/evaluator.h"

namespace clew::net {

struct Mode {
  bool keeps_drops = false; ///< packets that are dropped or lost are results too
  bool keeps_trail = false; ///< paths record their decisions, and so are never merged
  bool freezes_ttl = false;
  /// Tables let a packet through if they would for some values of this variable and the later ones.
  uint32_t first_ignored = Bdds::no_variable;
  bool only_links = false; ///< what leaves the network is of no interest; see `Survey::outputs_forward`
};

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
};

class Tables {
public:
  /// The packets whose end the mode has no interest in are in no class.
  Tables(Space& space, const Network& network, const Mode& mode)
      : space_(space), network_(network), mode_(mode) {}

  /// `table` is `Rules` or `Lookup`.
  const Classes& classify(const Instruction& table, const Slots& slots, Visit& visit);

private:
  struct Known {
    std::vector<Field> reads;
    bool makes_symbols = false;
    std::map<std::vector<Word>, const Classes*> results;
  };
  bool is_of_no_interest(const Instruction* code) const;
  void split_rules(Classes& result, const Slots& slots, Visit& visit);
  void split_prefixes(Classes& result, const Slots& slots, Visit& visit);

  Space& space_;
  const Network& network_;
  const Mode& mode_;
  std::unordered_map<const Instruction*, Known> known_;
  std::deque<Classes> results_;
};

} // namespace clew::net
