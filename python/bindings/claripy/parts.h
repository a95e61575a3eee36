// What the files of this folder share.
#pragma once

#include "bindings/ast.h"

#include <optional>

namespace clew::python {

/// Expressions are plain Python objects, not nanobind's: an operator then costs little more than its term.
struct AstObject {
  PyObject head;
  Ast ast;
};

struct AstTypes {
  PyTypeObject *base, *bits, *bv, *boolean, *fp;
};
extern AstTypes ast_types;

/// Of an object that is known to be an expression.
inline const Ast& ast_of(PyObject* object) { return reinterpret_cast<AstObject*>(object)->ast; }
/// Raises `ClaripyTypeError` unless the object is an expression, and of the sort if one is given.
const Ast& expect(nb::handle object, std::optional<Sort> sort = {});

inline Ast bv(BitVector bits) { return {Sort::BV, std::move(bits)}; }
inline Ast boolean(Value condition) { return {Sort::Bool, condition}; }
inline Ast fp(Value bits) { return {Sort::FP, bits}; }

struct Symbol {
  std::string name;
  Sort sort;
  BitVector bits;
};
/// The symbol that the variable is part of; null for one that the engine made.
const Symbol* symbol_of(VariableId variable);
/// The lowest bit of its symbol that the variable stands for.
unsigned offset_in_symbol(VariableId variable);
/// That of its symbol, if it has one.
std::string name_of_variable(VariableId variable);
/// From a str, or from bytes in UTF-8.
std::string symbol_name(nb::handle name);

/// Python's operators. Each gives nothing if the operands are not of kinds that it takes.
std::optional<Ast> operate(Op op, nb::handle a, nb::handle b);
std::optional<Ast> operate_on_floats(Op op, nb::handle a, nb::handle b);
/// The same on bit-vectors, with an error in place of nothing.
Ast combine(Op op, nb::handle a, nb::handle b);
BitVector bits_between(const BitVector& bits, int64_t high, int64_t low);

/// An FP, or a Python number as one of `width` bits.
Value to_float(nb::handle object, unsigned width);
nb::object float_sort(unsigned width);
nb::object rounding_of(Value mode);

struct Structure {
  std::string_view op;
  nb::tuple args;
};
Structure structure_of(const Ast& ast);
bool is_leaf(std::string_view op);
std::string shown(const Ast& ast);

template <class Function, class... Extra>
void def_method(PyTypeObject* type, const char* name, Function&& function, const Extra&... extra) {
  nb::cpp_function_def(std::forward<Function>(function), nb::scope(nb::handle(type)), nb::name(name),
                       nb::is_method(), extra...);
}

template <class Function>
void def_property(PyTypeObject* type, const char* name, Function&& getter, const char* doc) {
  nb::handle(type).attr(name) =
      nb::handle(&PyProperty_Type)(nb::cpp_function(std::forward<Function>(getter)), nb::arg("doc") = doc);
}

void bind_bit_vectors(nb::module_& module);
void bind_floats(nb::module_& module);
void bind_inspection(nb::module_& module);
void bind_constraints(nb::module_& module);

} // namespace clew::python
