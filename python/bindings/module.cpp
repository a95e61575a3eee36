#include "bindings/module.h"

// NOLINTNEXTLINE(performance-unnecessary-value-param): the macro declares the parameter.
NB_MODULE(_native, module) {
  using namespace clew::python;
  // Scripts leave objects in cycles at exit, which does no harm.
  nanobind::set_leak_warnings(false);
  end_jobs_at_exit();
  bind_errors(module);
  bind_commands(module);
  auto claripy = module.def_submodule("claripy");
  bind_claripy(claripy);
  auto script = module.def_submodule("script");
  bind_script(script);
}
