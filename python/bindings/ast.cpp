#include "bindings/claripy/parts.h"
#include "term/relocator.h"
#include "term/store.h"

#include <bit>

namespace clew::python {
namespace {

bool lies_in(const TermStore& store, const BitVector& bits) {
  for (const Value limb : bits.limbs())
    if (limb.is_symbolic() && &limb.term()->store() != &store) return false;
  return true;
}

BitVector bits_of_int(nb::handle number, unsigned width) {
  if (width <= 64) return {PyLong_AsUnsignedLongLongMask(number.ptr()), width};
  // A subclass may have other operators.
  const nb::object plain = checked(PyNumber_Index(number.ptr())), one = nb::int_(1);
  const nb::object wrapped = plain & ((one << nb::int_(width)) - one);
  return resize(to_bits(wrapped.attr("to_bytes")((width + 7) / 8, "big")), width);
}

} // namespace

unsigned checked_width(int64_t width) {
  if (width < 0 || width > widest)
    fail(PyExc_ValueError, "a width must be from 0 to {}, not {}", widest, width);
  return width;
}

TermStore& python_terms() {
  static TermStore& store = *new TermStore;
  return store;
}

BitVector copied_to(TermStore& store, const BitVector& bits) {
  if (lies_in(store, bits)) return bits;
  Relocator relocator(store);
  return bits.map([&](Value limb) {
    relocator.move(limb);
    return limb;
  });
}

nb::object to_python(Ast ast) {
  checked_width(ast.bits.width());
  if (!lies_in(python_terms(), ast.bits)) ast.bits = copied_to(python_terms(), ast.bits);
  PyTypeObject* type = ast.sort == Sort::BV     ? ast_types.bv
                       : ast.sort == Sort::Bool ? ast_types.boolean
                                                : ast_types.fp;
  AstObject* object = PyObject_New(AstObject, type);
  if (object) new (&object->ast) Ast(std::move(ast));
  return checked(reinterpret_cast<PyObject*>(object));
}

const Ast* as_ast(nb::handle object) {
  const PyTypeObject* type = Py_TYPE(object.ptr());
  return type == ast_types.bv || type == ast_types.boolean || type == ast_types.fp ? &ast_of(object.ptr())
                                                                                   : nullptr;
}

const Ast& expect(nb::handle object, std::optional<Sort> sort) {
  constexpr const char* names[] = {"a BV", "a Bool", "an FP"};
  const Ast* ast = as_ast(object);
  if (!ast || ast->sort != sort.value_or(ast->sort))
    fail(errors.type, "expected {}, not {}", sort ? names[static_cast<size_t>(*sort)] : "an expression",
         Py_TYPE(object.ptr())->tp_name);
  return *ast;
}

BitVector to_bits(nb::handle object, unsigned int_width) {
  PyObject* raw = object.ptr();
  if (const Ast* ast = as_ast(object)) return ast->bits;
  if (PyLong_Check(raw)) {
    if (int_width == 0) fail(errors.type, "an int has no width here; make it a BVV");
    return bits_of_int(object, int_width);
  }
  if (!PyUnicode_Check(raw) && !PyBytes_Check(raw) && !PyByteArray_Check(raw))
    fail(errors.type, "expected a bit-vector, an int or bytes, not {}", Py_TYPE(raw)->tp_name);
  const nb::object bytes =
      checked(PyUnicode_Check(raw) ? PyUnicode_AsUTF8String(raw) : PyBytes_FromObject(raw));
  const size_t size = checked_width(8 * PyBytes_GET_SIZE(bytes.ptr())) / 8;
  return BitVector::of_bytes({PyBytes_AS_STRING(bytes.ptr()), size});
}

Value to_condition(nb::handle object) {
  const Ast* ast = as_ast(object);
  if (ast && ast->sort == Sort::Bool) return ast->bits.value();
  if (ast && ast->sort == Sort::BV) return ~eq(ast->bits, BitVector(0, ast->bits.width()));
  if (!PyLong_Check(object.ptr()))
    fail(errors.type, "expected a condition, not {}", Py_TYPE(object.ptr())->tp_name);
  return Value::truth(static_cast<bool>(nb::bool_(object)));
}

nb::object to_int(const BitVector& bits, bool is_signed) {
  if (bits.limbs().size() == 1) {
    const uint64_t number = bits.value().number();
    return is_signed ? nb::int_(to_signed(number, bits.width())) : nb::int_(number);
  }
  const std::string bytes = (is_signed ? resize_signed(bits, align_up(bits.width(), 8)) : bits).bytes();
  const nb::handle int_type(&PyLong_Type);
  return int_type.attr("from_bytes")(nb::bytes(bytes.data(), bytes.size()), "big",
                                     nb::arg("signed") = is_signed);
}

nb::object to_number(const Ast& ast) {
  if (ast.sort == Sort::BV) return to_int(ast.bits);
  const uint64_t number = ast.bits.value().number();
  if (ast.sort == Sort::Bool) return nb::bool_(number != 0);
  if (ast.bits.width() == 64) return nb::float_(std::bit_cast<double>(number));
  return nb::float_(static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(number))));
}

} // namespace clew::python
