#include "analysis/conditions/expression.h"

#include <fmt/core.h>

namespace clew {

Value Expression::evaluate(Machine& machine, const Places& places) const {
  std::vector<Value> values(nodes.size());
  const auto value_of = [&](const Node& node) -> Value {
    const auto operand = [&](unsigned index) {
      return index < info(node.operation.op).arity ? values[node.operands[index]] : Value();
    };
    switch (node.kind) {
    case Node::Kind::Constant: return {node.number, node.width};
    case Node::Kind::Register: return node.source.read(machine);
    case Node::Kind::Operation: return apply(node.operation, operand(0), operand(1), operand(2));
    case Node::Kind::Load: return machine.load(values[node.operands[0]], node.width / 8);
    case Node::Kind::Variable: break;
    }
    return machine.load(machine.word(places.find_data(fmt::format("{:#x}", node.number), machine)),
                        node.width / 8);
  };
  for (size_t i = 0; i < nodes.size(); ++i) values[i] = value_of(nodes[i]);
  return values[root];
}

} // namespace clew
