// The parts of the extension `clew._native`.
#pragma once

#include <nanobind/nanobind.h>

namespace clew::python {

void end_jobs_at_exit();
void bind_errors(nanobind::module_& module);
void bind_commands(nanobind::module_& module);
void bind_claripy(nanobind::module_& module);
void bind_script(nanobind::module_& module);

} // namespace clew::python
