// The functions and methods that make bit-vectors and conditions.
#include "bindings/claripy/parts.h"

#include <algorithm>
#include <nanobind/stl/optional.h>

namespace clew::python {
namespace {

using namespace nb::literals;

bool has_sort(nb::handle object, Sort sort) {
  const Ast* ast = as_ast(object);
  return ast && ast->sort == sort;
}

bool is_text(nb::handle object) {
  return PyBytes_Check(object.ptr()) || PyUnicode_Check(object.ptr()) || PyByteArray_Check(object.ptr());
}

/// Nothing for what takes the width of the other operands: an int or a Bool.
std::optional<unsigned> own_width(nb::handle object) {
  if (const Ast* ast = as_ast(object); ast && ast->sort == Sort::BV) return ast->bits.width();
  if (is_text(object)) return to_bits(object).width();
  return std::nullopt;
}

BitVector operand(nb::handle object, unsigned width) {
  if (const Ast* ast = as_ast(object); ast && ast->sort != Sort::BV)
    return resize(expect(object, Sort::Bool).bits, width);
  BitVector bits = width == 0 && PyLong_Check(object.ptr()) ? BitVector() : to_bits(object, width);
  if (bits.width() != width)
    fail(errors.operation, "operands of {} and {} bits do not fit together", width, bits.width());
  return bits;
}

/// Two ints are as wide as the greater needs.
unsigned common_width(nb::handle a, nb::handle b) {
  if (const auto width = own_width(a)) return *width;
  if (const auto width = own_width(b)) return *width;
  unsigned width = 1;
  for (const nb::handle number : {a, b}) {
    if (!PyLong_Check(number.ptr()) || number < nb::int_(0))
      fail(errors.type, "the operands have no width; make one of them a BV");
    width = std::max(width, checked_width(nb::cast<int64_t>(number.attr("bit_length")())));
  }
  return width;
}

Ast applied(Op op, const BitVector& a, const BitVector& b) {
  if ((op == Op::UDiv || op == Op::SDiv) && b == BitVector(0, b.width()))
    fail(errors.zero_division, "division by zero");
  return {info(op).shape == Shape::Compare ? Sort::Bool : Sort::BV, apply(op, a, b)};
}

Ast fold(Op op, const nb::args& operands) {
  const auto sized = std::find_if(operands.begin(), operands.end(), own_width);
  if (sized == operands.end()) fail(errors.type, "the operands have no width; make one of them a BV");
  const unsigned width = own_width(*sized).value_or(0);
  BitVector result = operand(operands[0], width);
  for (size_t index = 1; index < operands.size(); ++index)
    result = apply(op, result, operand(operands[index], width));
  return bv(std::move(result));
}

Ast connect(Op op, const nb::args& operands) {
  if (std::any_of(operands.begin(), operands.end(), own_width)) return fold(op, operands);
  Value result = Value::truth(op == Op::And);
  for (const nb::handle condition : operands)
    result = apply(operation(op, 1), result, to_condition(condition));
  return boolean(result);
}

Ast choose(nb::handle condition, nb::handle then, nb::handle otherwise) {
  const Value holds = to_condition(condition);
  const auto is_boolean = [](nb::handle object) {
    return has_sort(object, Sort::Bool) || PyBool_Check(object.ptr());
  };
  if (is_boolean(then) && is_boolean(otherwise))
    return boolean(ite(holds, to_condition(then), to_condition(otherwise)));
  if (has_sort(then, Sort::FP) || has_sort(otherwise, Sort::FP)) {
    const unsigned width = expect(has_sort(then, Sort::FP) ? then : otherwise).bits.width();
    return fp(ite(holds, to_float(then, width), to_float(otherwise, width)));
  }
  const unsigned width = common_width(then, otherwise);
  return bv(ite(holds, operand(then, width), operand(otherwise, width)));
}

/// An int among the parts is as wide as the first part that has a width.
Ast concatenate(const nb::args& parts) {
  const auto sized = std::find_if(parts.begin(), parts.end(), own_width);
  if (sized == parts.end()) fail(errors.type, "Concat needs a bit-vector");
  BitVector whole;
  for (size_t index = parts.size(); index-- > 0;) {
    const nb::handle part = parts[index];
    whole.append(has_sort(part, Sort::BV) || is_text(part) ? to_bits(part)
                                                           : operand(part, own_width(*sized).value_or(0)));
    checked_width(whole.width());
  }
  return bv(std::move(whole));
}

const BitVector& bits_of(nb::handle object) { return expect(object, Sort::BV).bits; }

template <BitVector (*widen)(const BitVector&, unsigned)>
Ast extended(nb::handle object, int64_t extra) {
  return bv(widen(bits_of(object), checked_width(bits_of(object).width() + checked_width(extra))));
}

Ast reversed(nb::handle object) {
  const BitVector& bits = bits_of(object);
  if (bits.width() % 8 != 0)
    fail(errors.operation, "{} bits are not whole bytes, so they cannot be reversed", bits.width());
  return bv(reverse_bytes(bits));
}

Ast bytes_at(nb::handle object, int64_t index, int64_t size) {
  const int64_t width = bits_of(object).width(), count = (width + 7) / 8;
  if (index < 0 || index >= count) fail(PyExc_ValueError, "there is no byte {} among {}", index, count);
  if (size < 0 || size > count - index)
    fail(errors.bounds, "there are no {} bytes from byte {} among {}", size, index, count);
  const int64_t low = 8 * (count - index - size);
  return bv(resize(extract(bits_of(object), low, std::min(8 * size, width - low)), 8 * size));
}

nb::list chop(nb::handle object, int64_t width) {
  const BitVector& bits = bits_of(object);
  if (width <= 0 || bits.width() % width != 0)
    fail(PyExc_ValueError, "{} bits cannot be chopped into parts of {}", bits.width(), width);
  nb::list parts;
  for (int64_t at = bits.width(); at != 0; at -= width)
    parts.append(to_python(bv(extract(bits, at - width, width))));
  return parts;
}

Ast rotate_right(nb::handle a, nb::handle b) {
  const unsigned width = common_width(a, b);
  const BitVector whole(width, width);
  return applied(Op::RotateLeft, operand(a, width),
                 apply(Op::Sub, whole, apply(Op::URem, operand(b, width), whole)));
}

nb::object constant(nb::handle value, std::optional<int64_t> size) {
  if (is_text(value)) return to_python(bv(to_bits(value)));
  if (!PyLong_Check(value.ptr()))
    fail(errors.type, "BVV takes an int, bytes or a str, not {}", Py_TYPE(value.ptr())->tp_name);
  if (!size) fail(PyExc_ValueError, "BVV needs the size of an int");
  return to_python(bv(operand(value, checked_width(*size))));
}

void bind_binary_functions(nb::module_& module) {
  struct Row {
    const char* name;
    Op op;
    const char* doc;
    bool swaps = false;
  };
  for (const Row& row :
       std::initializer_list<Row>{{"UDiv", Op::UDiv, "The unsigned quotient."},
                                  {"SDiv", Op::SDiv, "The signed quotient, rounded toward zero."},
                                  {"UMod", Op::URem, "The unsigned remainder."},
                                  {"SMod", Op::SRem, "The remainder that has the sign of the dividend."},
                                  {"ShL", Op::Shl, "Shifts left."},
                                  {"LShR", Op::LShr, "Shifts right, filling with zeros."},
                                  {"AShR", Op::AShr, "Shifts right, filling with the sign."},
                                  {"RotateLeft", Op::RotateLeft, "Rotates toward the high bits."},
                                  {"Eq_", Op::Eq, "Equal."},
                                  {"Neq", Op::Ne, "Not equal."},
                                  {"ULT", Op::Ult, "Less, unsigned."},
                                  {"ULE", Op::Ule, "Less or equal, unsigned."},
                                  {"UGT", Op::Ult, "Greater, unsigned.", true},
                                  {"UGE", Op::Ule, "Greater or equal, unsigned.", true},
                                  {"SLT", Op::Slt, "Less, signed."},
                                  {"SLE", Op::Sle, "Less or equal, signed."},
                                  {"SGT", Op::Slt, "Greater, signed.", true},
                                  {"SGE", Op::Sle, "Greater or equal, signed.", true}}) {
    const auto function = [op = row.op, swaps = row.swaps](nb::handle a, nb::handle b) {
      return swaps ? combine(op, b, a) : combine(op, a, b);
    };
    module.def(row.name, function, row.doc);
    def_method(ast_types.bv, row.name, function, row.doc);
  }
  module.def("RotateRight", rotate_right, "Rotates toward the low bits.");
  for (const Row& row : {Row{"Add", Op::Add, "The sum."}, Row{"Sub", Op::Sub, "The first less the others."},
                         Row{"Mul", Op::Mul, "The product."}})
    module.def(
        row.name, [op = row.op](const nb::args& operands) { return fold(op, operands); }, row.doc);
  for (const Row& row :
       {Row{"And", Op::And, "All conditions hold. On bit-vectors it is bitwise."},
        Row{"Or", Op::Or, "Some condition holds. On bit-vectors it is bitwise."},
        Row{"xor", Op::Xor, "An odd number of conditions hold. On bit-vectors it is bitwise."}})
    module.def(
        row.name, [op = row.op](const nb::args& operands) { return connect(op, operands); }, row.doc);
}

} // namespace

std::optional<Ast> operate(Op op, nb::handle a, nb::handle b) {
  const Ast *left = as_ast(a), *right = as_ast(b);
  if (left && left->sort == Sort::BV) {
    const BitVector& bits = left->bits;
    if (right && right->sort == Sort::BV && right->bits.width() == bits.width())
      return applied(op, bits, right->bits);
    if (PyLong_CheckExact(b.ptr()) && bits.limbs().size() == 1)
      return applied(op, bits, Value(PyLong_AsUnsignedLongLongMask(b.ptr()), bits.width()));
  }
  const auto fits = [](nb::handle object, const Ast* ast) {
    return ast ? ast->sort != Sort::FP : PyLong_Check(object.ptr()) || is_text(object);
  };
  return fits(a, left) && fits(b, right) ? std::optional(combine(op, a, b)) : std::nullopt;
}

Ast combine(Op op, nb::handle a, nb::handle b) {
  const unsigned width = common_width(a, b);
  return applied(op, operand(a, width), operand(b, width));
}

BitVector bits_between(const BitVector& bits, int64_t high, int64_t low) {
  if (low < 0 || high < low || high >= bits.width())
    fail(errors.bounds, "there are no bits from {} down to {} among {}", high, low, bits.width());
  return extract(bits, low, high - low + 1);
}

void bind_bit_vectors(nb::module_& module) {
  module.def(
      "BVV", constant, "value"_a, "size"_a = nb::none(),
      "A constant: an int that wraps to `size` bits, or bytes with the first as the most significant.");
  module.def(
      "BVS",
      [](nb::handle name, int64_t size, nb::handle is_explicit) {
        return bv(
            make_symbol(symbol_name(name), checked_width(size), Sort::BV, bool(nb::bool_(is_explicit))));
      },
      "name"_a, "size"_a, "explicit_name"_a.none() = false,
      "A new symbol of `size` bits. With `explicit_name`, one name is always the same symbol.");
  module.def(
      "BoolV", [](nb::handle value) { return boolean(Value::truth(to_condition(value).is(1))); }, "value"_a,
      "A constant condition.");
  module.def(
      "BoolS",
      [](nb::handle name, nb::handle is_explicit) {
        return Ast{Sort::Bool, make_symbol(symbol_name(name), 1, Sort::Bool, bool(nb::bool_(is_explicit)))};
      },
      "name"_a, "explicit_name"_a.none() = false, "A new symbolic condition.");
  bind_binary_functions(module);
  module.def(
      "Not", [](nb::handle a) { return has_sort(a, Sort::BV) ? bv(~bits_of(a)) : boolean(~to_condition(a)); },
      "The opposite condition. On a bit-vector it is bitwise.");
  module.def("If", choose, "The second operand if the first holds, and otherwise the third.");
  module.def("Reverse", reversed, "The bytes in the opposite order.");
  module.def("Concat", concatenate, "The operands joined, the first as the most significant.");
  module.def(
      "Extract",
      [](int64_t high, int64_t low, nb::handle a) { return bv(bits_between(bits_of(a), high, low)); },
      "The bits from the first position down to the second. Bit 0 is the least significant.");
  module.def(
      "ZeroExt", [](int64_t extra, nb::handle a) { return extended<resize>(a, extra); },
      "With that many zero bits above.");
  module.def(
      "SignExt", [](int64_t extra, nb::handle a) { return extended<resize_signed>(a, extra); },
      "With that many copies of the sign above.");

  PyTypeObject* type = ast_types.bv;
  def_property(type, "reversed", reversed, "The bytes in the opposite order.");
  def_method(
      type, "concat",
      [](nb::handle self, const nb::args& rest) {
        return concatenate(nb::borrow<nb::args>(nb::make_tuple(self) + rest));
      },
      "With the operands joined below.");
  def_method(
      type, "Extract",
      [](nb::handle self, int64_t high, int64_t low) { return bv(bits_between(bits_of(self), high, low)); },
      "The same as self[high:low].");
  def_method(type, "zero_extend", extended<resize>, "amount"_a, "With that many zero bits above.");
  def_method(type, "sign_extend", extended<resize_signed>, "amount"_a,
             "With that many copies of the sign above.");
  def_method(
      type, "get_byte", [](nb::handle self, int64_t index) { return bytes_at(self, index, 1); }, "index"_a,
      "One byte; byte 0 is the most significant.");
  def_method(type, "get_bytes", bytes_at, "index"_a, "size"_a,
             "Several bytes; byte 0 is the most significant.");
  def_method(type, "chop", chop, "bits"_a = 1, "Parts of equal width, the most significant first.");
}

} // namespace clew::python
