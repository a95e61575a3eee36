// The classes of expressions.
#include "bindings/claripy/parts.h"
#include "bindings/module.h"

namespace clew::python {
namespace {

void destroy(PyObject* self) {
  PyTypeObject* type = Py_TYPE(self);
  std::destroy_at(&reinterpret_cast<AstObject*>(self)->ast);
  PyObject_Free(self);
  Py_DECREF(type);
}

PyTypeObject* define(nb::module_& module, const char* path, PyTypeObject* base, unsigned flags) {
  PyType_Slot slots[] = {{Py_tp_dealloc, reinterpret_cast<void*>(destroy)}, {}};
  PyType_Spec spec{path, sizeof(AstObject), 0, unsigned(flags | Py_TPFLAGS_DISALLOW_INSTANTIATION), slots};
  nb::object type = checked(PyType_FromSpecWithBases(&spec, reinterpret_cast<PyObject*>(base)));
  module.attr(type.attr("__name__")) = type;
  return reinterpret_cast<PyTypeObject*>(type.release().ptr());
}

} // namespace

AstTypes ast_types;

void bind_claripy(nb::module_& module) {
  ast_types.base = define(module, "clew.claripy.Base", nullptr, Py_TPFLAGS_BASETYPE);
  ast_types.bits = define(module, "clew.claripy.Bits", ast_types.base, Py_TPFLAGS_BASETYPE);
  ast_types.of_sort[0] = define(module, "clew.claripy.BV", ast_types.bits, 0);
  ast_types.of_sort[1] = define(module, "clew.claripy.Bool", ast_types.base, 0);
  ast_types.of_sort[2] = define(module, "clew.claripy.FP", ast_types.bits, 0);
}

} // namespace clew::python
