#include "solver/float/gates.h"

#include "solver/float/encoding.h"
#include "term/floats.h"

namespace clew {
namespace {

class Gates final : public Netlist {
public:
  explicit Gates(Words& words) : words_(words) {}

  Wire add(Bits bits) {
    const unsigned width = bits.size();
    wires_.push_back(std::move(bits));
    return {this, wires_.size() - 1, width};
  }
  const Bits& bits_of(Wire wire) const { return wires_[wire.id]; }

  Wire number(uint64_t bits, unsigned width) override { return add(Words::number(bits, width)); }
  Wire apply(Operation operation, Wire a, Wire b, Wire c) override {
    return add(words_.apply(operation, bits_of(a), bits_of(b), bits_of(c)));
  }

private:
  Words& words_;
  std::vector<Bits> wires_;
};

} // namespace

Bits float_gates(Words& words, Term term, const Bits& a, const Bits& b, const Bits& c) {
  if (is_opaque(term->operation.op)) return words.inputs(term->width());
  Gates gates(words);
  const Wire operands[] = {gates.add(a), gates.add(b), gates.add(c)};
  return gates.bits_of(encode_float(term, {operands, term->arity}));
}

uint64_t float_gate_count(Operation operation) {
  using enum Op;
  const std::optional<FloatFormat> format = result_format(operation);
  // The two parts of an 80-bit result share their gates.
  if (format == extended && operation.width != 64) return 0;
  const uint64_t bits = format ? format->precision : 16;
  switch (operation.op) {
  case FloatMul:
  case FloatDiv:
  case FloatSqrt:
  case FloatMulAdd:
  case ExtendedMul:
  case ExtendedDiv:
  case ExtendedSqrt: return bits * (3 * bits + 40);
  default: return bits * 40;
  }
}

} // namespace clew
