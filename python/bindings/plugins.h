#pragma once

#include "analysis/plugins/plugin.h"

#include <nanobind/nanobind.h>

namespace clew::python {

/// From what `clew.plugins` makes of a Python plugin: its name, and a callable for each event that it has.
/// They must outlive the result.
Plugin plugin_of(const nanobind::dict& events);
void bind_paths(nanobind::module_& module);

} // namespace clew::python
