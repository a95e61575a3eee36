// What the files of this folder share.
#pragma once

#include "bindings/ast.h"

namespace clew::python {

/// Expressions are plain Python objects, not nanobind's: an operator then costs little more than its term.
struct AstObject {
  PyObject head;
  Ast ast;
};

struct AstTypes {
  PyTypeObject *base, *bits, *of_sort[3];
};
extern AstTypes ast_types;

/// Of an object that is known to be an expression.
inline const Ast& ast_of(PyObject* object) { return reinterpret_cast<AstObject*>(object)->ast; }

struct Symbol {
  std::string name;
  Sort sort;
  BitVector bits;
};
/// The symbol that the variable is part of; null for one that the engine made.
const Symbol* symbol_of(VariableId variable);

void bind_types(nb::module_& module);

} // namespace clew::python
