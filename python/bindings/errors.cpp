#include "bindings/errors.h"

#include "base/error.h"
#include "bindings/module.h"
#include "solver/queries.h"

namespace clew::python {

ErrorTypes errors;

void set_python_error() {
  const auto set = [](PyObject* type, const std::exception& error) {
    PyErr_Format(type, "%s", error.what());
  };
  try {
    throw;
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const UserError& error) {
    set(errors.clew, error);
  } catch (const Undecided& error) {
    // If Ctrl-C stopped the solver, that is the error to raise.
    if (PyErr_CheckSignals() == 0) set(errors.undecided, error);
  } catch (const std::bad_alloc&) {
    PyErr_NoMemory();
  } catch (const std::exception& error) {
    set(PyExc_RuntimeError, error);
  }
}

void bind_errors(nb::module_& module) {
  const auto define = [&](std::string_view home, const char* name, nb::handle bases, const char* doc) {
    const std::string path = fmt::format("{}.{}", home, name);
    nb::object type = checked(PyErr_NewExceptionWithDoc(path.c_str(), doc, bases.ptr(), nullptr));
    module.attr(name) = type;
    return type.release().ptr();
  };
  const auto of_claripy = [&](const char* name, nb::handle bases, const char* doc) {
    return define("clew.claripy.errors", name, bases, doc);
  };
  errors.clew =
      define("clew", "Error", PyExc_Exception, "A bad option or file. The message names the cause.");
  errors.claripy = of_claripy("ClaripyError", PyExc_Exception, "Any error of expressions or solvers.");
  errors.type =
      of_claripy("ClaripyTypeError", nb::make_tuple(nb::handle(errors.claripy), nb::handle(PyExc_TypeError)),
                 "An operand is of the wrong kind.");
  errors.operation =
      of_claripy("ClaripyOperationError", errors.claripy, "An operation does not fit its operands.");
  errors.zero_division =
      of_claripy("ClaripyZeroDivisionError",
                 nb::make_tuple(nb::handle(errors.operation), nb::handle(PyExc_ZeroDivisionError)),
                 "A number is divided by zero.");
  errors.bounds =
      of_claripy("InvalidExtractBounds", errors.operation, "The bits lie outside the expression.");
  errors.frontend =
      of_claripy("ClaripyFrontendError", errors.claripy, "A solver cannot do what it is asked.");
  errors.undecided = of_claripy("ClaripySolverInterruptError", errors.claripy, "The solver gave no verdict.");
  errors.unsat = of_claripy("UnsatError", errors.claripy, "The constraints have no solution.");

  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const UserError&) {
      set_python_error();
    } catch (const Undecided&) {
      set_python_error();
    }
  });
}

} // namespace clew::python
