#include "term/value.h"

#include "op/evaluate.h"
#include "term/store.h"

namespace clew {

Term Value::term_in(TermStore& store) const { return symbolic_ ? term() : store.constant(payload_, width_); }

Value apply(Operation operation, Value a, Value b, Value c) {
  const Value symbolic = a.is_symbolic() ? a : b.is_symbolic() ? b : c;
  if (symbolic.is_concrete())
    return {evaluate(operation, a.number(), b.number(), c.number()), operation.width};
  TermStore& store = symbolic.term()->store();
  const unsigned arity = info(operation.op).arity;
  const Term first = a.term_in(store);
  const Term second = arity > 1 ? b.term_in(store) : nullptr;
  return store.apply(operation, first, second, arity > 2 ? c.term_in(store) : nullptr);
}

Value apply_lanes(Op op, unsigned lane_width, Value a, Value b, Value c) {
  const unsigned arity = info(op).arity;
  const auto lane_at = [&](unsigned at) {
    const Value x = extract(a, at, lane_width);
    const Value y = arity > 1 ? extract(b, at, lane_width) : Value();
    const Value z = arity > 2 ? extract(c, at, lane_width) : Value();
    if (op == Op::Ite) return ite(ne(x, 0), y, z);
    return resize_signed(apply(operation(op, lane_width), x, y, z), lane_width);
  };
  Value result = lane_at(0);
  for (unsigned at = lane_width; at < 64; at += lane_width) result = concat(lane_at(at), result);
  return result;
}

Value lookup(std::span<const uint64_t> entries, unsigned width, Value index) {
  if (index.is_symbolic()) return index.term()->store().lookup(entries, width, index.term());
  return {index.number() < entries.size() ? entries[index.number()] : 0, width};
}

} // namespace clew
