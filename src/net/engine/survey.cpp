#include "net/engine/survey.h"

#include "net/engine/store.h"
#include "net/sefl/fields.h"

#include <unordered_set>

namespace clew::net {
namespace {

using Kind = ExprNode::Kind;

bool reads_ttl(const ExprNode& node) {
  return node.kind == Kind::Read && node.width == 8 && is_ttl(node.field.name);
}

/// The number that the instruction requires a TTL to be above.
std::optional<Wide> ttl_floor(const Instruction& instruction) {
  if (instruction.kind != Instruction::Kind::Constrain) return {};
  const Expr& test = instruction.values[0];
  if (test->kind != Kind::Less || test->operands[0]->kind != Kind::Number || !reads_ttl(*test->operands[1]))
    return {};
  return test->operands[0]->number;
}

/// Whether the block checks a TTL and then lowers it by one, which therefore never wraps.
bool is_expiry(const Instruction& block, size_t at) {
  if (block.kind != Instruction::Kind::Block || at + 1 >= block.parts.size()) return false;
  const Instruction &check = *block.parts[at], &change = *block.parts[at + 1];
  return ttl_floor(check) && lowers_ttl(change) && change.values[0]->operands[1]->number == 1 &&
         check.values[0]->operands[1]->field == change.fields[0];
}

bool goes_beyond_rewriting(const Instruction& code) {
  using enum Instruction::Kind;
  if (code.kind == Assign) {
    const Field& field = code.fields[0];
    return field.space == Field::Space::Header
               ? field == eth::type || field == ip::version || field == ip::ihl
               : field != vlan;
  }
  return code.kind == Allocate || code.kind == Deallocate || code.kind == CreateTag ||
         code.kind == DestroyTag || code.kind == For || code.kind == Jump || code.kind == Remember;
}

} // namespace

void visit_fields(const Expr& expr, const std::function<void(const ExprNode&)>& visit) {
  if (expr->field.width != 0) visit(*expr);
  for (const Expr& operand : expr->operands) visit_fields(operand, visit);
}

bool lowers_ttl(const Instruction& instruction) {
  if (instruction.kind != Instruction::Kind::Assign) return false;
  const Expr& value = instruction.values[0];
  return value->kind == Kind::Subtract && value->operands[1]->kind == Kind::Number &&
         reads_ttl(*value->operands[0]) && value->operands[0]->field == instruction.fields[0];
}

Survey::Survey(const Network& network) {
  std::unordered_set<const void*> seen;
  std::vector<const Instruction*> work;
  const auto meet = [&](const Code& code) {
    if (code && (code.use_count() == 1 || seen.insert(code.get()).second)) work.push_back(code.get());
  };
  const std::function<void(const ExprNode&)> note = [&](const ExprNode& leaf) {
    reads_ipv6 |= leaf.field == ip6::src || leaf.field == ip6::dst;
    ttl_only_expires &= !reads_ttl(leaf);
    is_stateless &= leaf.kind != Kind::Symbol;
  };
  const auto visit = [&](const Instruction& code) {
    for (size_t i = 0; i < code.parts.size(); ++i)
      if (is_expiry(code, i))
        ++i;
      else
        meet(code.parts[i]);
    for (const Rule& rule : code.rules) meet(rule.action), visit_fields(rule.condition, note);
    for (const Expr& expr : code.keys) visit_fields(expr, note);
    for (const Expr& expr : code.values) visit_fields(expr, note);
    for (const Field& field : code.fields) ttl_only_expires &= field.width != 8 || !is_ttl(field.name);
    only_rewrites &= !goes_beyond_rewriting(code);
    is_stateless &=
        code.kind != Instruction::Kind::Allocate && code.kind != Instruction::Kind::Remember && !code.body;
    if (code.body) ttl_only_expires = false;
    if (!code.table) return;
    visit_fields(code.table->key, note);
    for (const Code& action : code.table->actions) meet(action);
  };
  meet(network.prepare);
  for (const bool is_output : {true, false}) {
    for (const Port& port : network.ports) meet(is_output ? port.output : port.input);
    while (!work.empty()) {
      const Instruction& code = *work.back();
      work.pop_back();
      outputs_forward |= is_output && (code.port != no_port || code.body);
      visit(code);
    }
  }
}

void Survey::add(const Expr& condition, bool is_on_entry) {
  visit_fields(condition, [&](const ExprNode& leaf) {
    for (const Field& field : {ip6::src, ip6::dst, ip::version, eth::type}) reads_ipv6 |= leaf.field == field;
    ttl_only_expires &= is_on_entry || !reads_ttl(leaf);
  });
}

} // namespace clew::net
