#include "analysis/script/access.h"
#include "bindings/module.h"
#include "bindings/script/handles.h"
#include "os/input/inputs.h"

namespace clew::python {
namespace {

/// Raises the class of `clew.errors`.
template <class... Arguments>
void set_error(const char* name, Arguments... arguments) {
  try {
    const nb::object type = nb::module_::import_("clew.errors").attr(name);
    PyErr_SetObject(type.ptr(), type(arguments...).ptr());
  } catch (nb::python_error& error) {
    error.restore();
  }
}

std::string name_variable(VariableId variable) {
  if (std::optional<std::string> name = script::name_of_undefined(variable)) return std::move(*name);
  return fmt::format("input_{:x}", variable & low_mask(57));
}

} // namespace

nb::list to_paths(const std::shared_ptr<script::Project>& project, script::States& states) {
  nb::list paths;
  for (std::unique_ptr<State>& state : states) paths.append(Path(project, std::move(state)));
  states.clear();
  return paths;
}

BitVector to_byte_bits(nb::handle object, unsigned int_width) {
  BitVector bits = to_bits(object, int_width);
  if (bits.width() % 8 != 0) fail(errors.operation, "{} bits are no whole number of bytes", bits.width());
  return bits;
}

Value to_word(const Arch& arch, nb::handle object) {
  if (PyLong_CheckExact(object.ptr())) return {PyLong_AsUnsignedLongLongMask(object.ptr()), arch.word_bits};
  return resize(to_bits(object, arch.word_bits), arch.word_bits).value();
}

nb::object to_name(std::string_view name) {
  return checked(PyUnicode_DecodeUTF8(name.data(), static_cast<Py_ssize_t>(name.size()), "backslashreplace"));
}

void bind_script(nb::module_& module) {
  name_engine_variable = name_variable;
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const MemoryFault& fault) {
      set_error("SimSegfaultError", fault.address, fault.access == Write ? "non-writable" : "non-readable");
    } catch (const script::Impossible&) {
      set_error("SimUnsatError", "the state's constraints have no solution");
    }
  });
  nb::class_<Path> path(module, "Path", nb::is_final());
  nb::class_<ProjectHandle> project(module, "Project", nb::is_final());
  bind_path(path);
  bind_queries(path);
  bind_project(module, project);
  bind_stepping(module, path, project);
}

} // namespace clew::python
