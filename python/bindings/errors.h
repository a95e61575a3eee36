#pragma once

#include <fmt/core.h>
#include <nanobind/nanobind.h>

namespace clew::python {

namespace nb = nanobind;

/// Python's classes of errors. A `UserError` becomes `clew`, and `Undecided` becomes `undecided`.
struct ErrorTypes {
  PyObject *clew, *claripy, *type, *operation, *zero_division, *bounds, *frontend, *undecided, *unsat;
};
extern ErrorTypes errors;

/// Raises a Python error, such as `PyExc_TypeError` or `errors.unsat`.
template <class... Args>
[[noreturn]] void fail(PyObject* type, fmt::format_string<Args...> format, Args&&... args) {
  PyErr_Format(type, "%s", fmt::format(format, std::forward<Args>(args)...).c_str());
  throw nb::python_error();
}

/// Takes the new reference that a function of Python's C API returned, or raises its error.
inline nb::object checked(PyObject* result) {
  if (!result) throw nb::python_error();
  return nb::steal(result);
}

/// Sets Python's error from the exception that is being handled.
void set_python_error();

/// Runs the body of a function that Python calls without nanobind in between.
template <class Body>
PyObject* guarded(Body&& body) noexcept {
  try {
    return body().release().ptr();
  } catch (...) {
    set_python_error();
    return nullptr;
  }
}

} // namespace clew::python
