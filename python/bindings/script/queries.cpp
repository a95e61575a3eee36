// A state's solver.
#include "analysis/script/access.h"
#include "bindings/script/handles.h"

namespace clew::python {
namespace {

using namespace script;

Value all_of(nb::handle conditions) {
  Value all = Value::truth(true);
  for (const nb::handle condition : conditions) all = all & to_condition(condition);
  return all;
}

bool is_doubtful(const Path& path) {
  return !path.state->unchecked.is(1) || !trail_of(*path.state).postponed.is(1);
}

/// Runs `work(solver, path)` with `extra` as well. Nothing if that cannot hold.
template <class Work>
auto ask(const Path& path, nb::handle extra, bool may_search, Work&& work)
    -> std::optional<std::invoke_result_t<Work, Solver&, const PathCondition&>> {
  const Value condition = all_of(extra);
  std::optional<Interruptible> interruptible;
  if (may_search || !condition.is(1) || is_doubtful(path)) interruptible.emplace(*path.project);
  Machine& machine = path.machine();
  if (!is_possible(machine)) return std::nullopt;
  if (condition.is(1)) return work(machine.solver(), path.state->path);
  PathCondition narrowed = path.state->path;
  if (!try_assume(machine.solver(), narrowed, condition)) return std::nullopt;
  return work(machine.solver(), narrowed);
}

bool satisfiable(const Path& path, nb::handle extra) {
  return ask(path, extra, false, [](Solver&, const PathCondition&) { return true; }).has_value();
}

nb::list values(const Path& path, const Ast& ast, size_t limit, nb::handle extra, bool as_bytes) {
  const auto search = [&](Solver& solver, const PathCondition& conditions) {
    return solutions(solver, conditions, ast.bits, limit);
  };
  const auto found = ast.bits.is_concrete() ? std::vector{ast.bits} : ask(path, extra, limit > 1, search);
  if (!found) throw Impossible();
  nb::list all;
  for (const BitVector& bits : *found)
    all.append(as_bytes ? to_bytes(bits.bytes()) : to_number({ast.sort, bits}));
  return all;
}

nb::object bound(const Path& path, const Ast& ast, bool greatest, bool is_signed, nb::handle extra) {
  const auto found = ask(path, extra, true, [&](Solver& solver, const PathCondition& conditions) {
    return extreme(solver, conditions, ast.bits, greatest ? Extreme::Greatest : Extreme::Least, is_signed);
  });
  if (!found) throw Impossible();
  return to_int(*found);
}

nb::list conditions(const Path& path) {
  nb::list all;
  for (const Value condition : conditions_of(*path.state)) all.append(Ast{Sort::Bool, condition});
  return all;
}

nb::object merge_with(const Path& path, const Path& other) {
  if (other.project != path.project) fail(PyExc_ValueError, "the states belong to different projects");
  const Interruptible interruptible(*path.project);
  auto [both, is_first] = merge(path.machine(), *path.state, *other.state);
  if (!both) return nb::none();
  return nb::make_tuple(Path(path.project, std::move(both)), Ast{Sort::Bool, is_first});
}

} // namespace

void bind_queries(nb::class_<Path>& path) {
  path.def("add",
           [](const Path& self, nb::handle given) {
             const Value condition = to_condition(given);
             add_condition(self.machine(), condition);
           })
      .def_prop_ro("is_on_trust", [](const Path& self) { return !trail_of(*self.state).postponed.is(1); })
      .def("satisfiable", satisfiable)
      .def("values", values)
      .def("bound", bound)
      .def("conditions", conditions)
      .def("merge", merge_with);
}

} // namespace clew::python
