// The classes of expressions, and their operators.
#include "bindings/claripy/parts.h"
#include "bindings/module.h"

#include <vector>

namespace clew::python {
namespace {

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  std::destroy_at(&reinterpret_cast<AstObject*>(self)->ast);
  PyObject_Free(self);
  Py_DECREF(type);
}

using Operator = std::optional<Ast> (*)(Op, nb::handle, nb::handle);

PyObject* call(Operator perform, Op op, PyObject* a, PyObject* b) {
  return guarded([&] {
    std::optional<Ast> result = perform(op, a, b);
    return result ? to_python(std::move(*result)) : nb::borrow(Py_NotImplemented);
  });
}

template <Operator perform, Op op>
PyObject* binary(PyObject* a, PyObject* b) {
  return call(perform, op, a, b);
}

template <Operator perform>
PyObject* compare(PyObject* a, PyObject* b, int relation) {
  if (relation == Py_GT || relation == Py_GE) std::swap(a, b);
  const bool is_strict = relation == Py_LT || relation == Py_GT;
  return call(perform,
              relation == Py_EQ   ? Op::Eq
              : relation == Py_NE ? Op::Ne
              : is_strict         ? Op::Ult
                                  : Op::Ule,
              a, b);
}

std::optional<Ast> operate_on_conditions(Op op, nb::handle a, nb::handle b) {
  const auto is_condition = [](nb::handle object) {
    const Ast* ast = as_ast(object);
    return ast ? ast->sort != Sort::FP : PyLong_Check(object.ptr());
  };
  if (op == Op::Ult || op == Op::Ule || !is_condition(a) || !is_condition(b)) return std::nullopt;
  return boolean(apply(operation(op, 1), to_condition(a), to_condition(b)));
}

PyObject* invert(PyObject* self) {
  return guarded([&] { return to_python({ast_of(self).sort, ~ast_of(self).bits}); });
}

PyObject* negate(PyObject* self) {
  return guarded([&] {
    const auto& [sort, bits] = ast_of(self);
    return to_python(sort == Sort::FP ? fp(bits.value() ^ sign_bit(bits.width())) : bv(-bits));
  });
}

PyObject* magnitude(PyObject* self) {
  const Value bits = ast_of(self).bits.value();
  return guarded([&] { return to_python(fp(bits & ~sign_bit(bits.width()))); });
}

PyObject* itself(PyObject* self) { return Py_NewRef(self); }

PyObject* subscript(PyObject* self, PyObject* key) {
  return guarded([&] {
    const BitVector& bits = ast_of(self).bits;
    const auto position = [&](PyObject* index, int64_t otherwise) -> int64_t {
      if (index == Py_None && key != Py_None) return otherwise;
      const int64_t given = PyLong_AsLongLong(index);
      if (given == -1 && PyErr_Occurred()) throw nb::python_error();
      return given < 0 ? given + bits.width() : given;
    };
    if (!PySlice_Check(key)) return to_python(bv(bits_between(bits, position(key, 0), position(key, 0))));
    const auto* slice = reinterpret_cast<PySliceObject*>(key);
    if (slice->step != Py_None) fail(errors.operation, "a slice of a bit-vector has no step");
    return to_python(
        bv(bits_between(bits, position(slice->start, int64_t{bits.width()} - 1), position(slice->stop, 0))));
  });
}

Py_ssize_t length(PyObject* self) { return ast_of(self).bits.width(); }

int truth(PyObject* self) {
  const Value condition = ast_of(self).bits.value();
  if (condition.is_concrete()) return condition.is(1);
  PyErr_SetString(errors.operation,
                  "a symbolic condition is neither true nor false; ask a solver, or combine "
                  "conditions with claripy.And, Or and Not");
  return -1;
}

Py_hash_t hash(PyObject* self) {
  const auto& [sort, bits] = ast_of(self);
  uint64_t mixed = mix(static_cast<uint64_t>(sort), bits.width());
  for (const Value limb : bits.limbs())
    mixed = mix(mixed, limb.is_symbolic() ? limb.term()->hash : limb.number());
  return static_cast<Py_hash_t>(mixed >> 1);
}

PyObject* represent(PyObject* self) {
  return guarded([&] {
    const std::string text = shown(ast_of(self));
    return nb::str(text.data(), text.size());
  });
}

template <class Function>
PyType_Slot slot(int name, Function* function) {
  return {name, reinterpret_cast<void*>(function)};
}

PyTypeObject* define(nb::module_& module, const char* path, PyTypeObject* base, bool is_final,
                     const char* doc, std::vector<PyType_Slot> slots = {}) {
  slots.insert(slots.end(), {slot(Py_tp_dealloc, destroy),
                             slot(Py_tp_hash, hash),
                             slot(Py_tp_repr, represent),
                             slot(Py_mp_length, length),
                             {Py_tp_doc, const_cast<char*>(doc)},
                             {}});
  const unsigned flags = Py_TPFLAGS_DISALLOW_INSTANTIATION | (is_final ? 0 : Py_TPFLAGS_BASETYPE);
  PyType_Spec spec{path, sizeof(AstObject), 0, flags, slots.data()};
  nb::object type = checked(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base)));
  module.attr(type.attr("__name__")) = type;
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

} // namespace

AstTypes ast_types;

void bind_claripy(nb::module_& module) {
  auto& types = ast_types;
  types.base = define(module, "clew.claripy.Base", nullptr, false, "An immutable expression.");
  types.bits = define(module, "clew.claripy.Bits", types.base, false, "A bit-vector or a float.");
  types.bv = define(
      module, "clew.claripy.BV", types.bits, true,
      "A bit-vector. Its comparisons, / and % are unsigned, and >> keeps the sign.",
      {slot(Py_nb_add, binary<operate, Op::Add>), slot(Py_nb_subtract, binary<operate, Op::Sub>),
       slot(Py_nb_multiply, binary<operate, Op::Mul>), slot(Py_nb_true_divide, binary<operate, Op::UDiv>),
       slot(Py_nb_floor_divide, binary<operate, Op::UDiv>), slot(Py_nb_remainder, binary<operate, Op::URem>),
       slot(Py_nb_and, binary<operate, Op::And>), slot(Py_nb_or, binary<operate, Op::Or>),
       slot(Py_nb_xor, binary<operate, Op::Xor>), slot(Py_nb_lshift, binary<operate, Op::Shl>),
       slot(Py_nb_rshift, binary<operate, Op::AShr>), slot(Py_nb_invert, invert),
       slot(Py_nb_negative, negate), slot(Py_nb_positive, itself), slot(Py_mp_subscript, subscript),
       slot(Py_tp_richcompare, compare<operate>)});
  types.boolean = define(module, "clew.claripy.Bool", types.base, true, "A condition.",
                         {slot(Py_nb_and, binary<operate_on_conditions, Op::And>),
                          slot(Py_nb_or, binary<operate_on_conditions, Op::Or>),
                          slot(Py_nb_xor, binary<operate_on_conditions, Op::Xor>), slot(Py_nb_invert, invert),
                          slot(Py_nb_bool, truth), slot(Py_tp_richcompare, compare<operate_on_conditions>)});
  types.fp =
      define(module, "clew.claripy.FP", types.bits, true, "An IEEE 754 number of 32 or 64 bits.",
             {slot(Py_nb_add, binary<operate_on_floats, Op::FloatAdd>),
              slot(Py_nb_subtract, binary<operate_on_floats, Op::FloatSub>),
              slot(Py_nb_multiply, binary<operate_on_floats, Op::FloatMul>),
              slot(Py_nb_true_divide, binary<operate_on_floats, Op::FloatDiv>), slot(Py_nb_negative, negate),
              slot(Py_nb_absolute, magnitude), slot(Py_tp_richcompare, compare<operate_on_floats>)});
  bind_floats(module);
  bind_bit_vectors(module);
  bind_inspection(module);
  bind_constraints(module);
  // Otherwise assigning to `__class__` could give an object the operators of another sort.
  for (PyTypeObject* type : {types.base, types.bits, types.bv, types.boolean, types.fp})
    type->tp_flags |= Py_TPFLAGS_IMMUTABLETYPE;
}

} // namespace clew::python
