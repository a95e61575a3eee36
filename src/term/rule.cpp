#include "term/rule.h"

#include <array>

namespace clew {

const std::vector<Rule>& all_rules() {
  static const std::vector<Rule> rules = [] {
    std::vector<Rule> all;
    for (const auto family : {arithmetic_rules, bitwise_rules, comparison_rules, equation_rules, width_rules,
                              swap_rules, float_rules, nan_rules})
      for (Rule& rule : family()) all.push_back(std::move(rule));
    return all;
  }();
  return rules;
}

std::span<const Rule* const> rules_for(Op op) {
  static const auto by_op = [] {
    std::array<std::vector<const Rule*>, std::size(op_table)> index;
    for (const Rule& rule : all_rules())
      for (const Op target : rule.ops) index[static_cast<size_t>(target)].push_back(&rule);
    return index;
  }();
  return by_op[static_cast<size_t>(op)];
}

} // namespace clew
