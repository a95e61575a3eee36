// The engine of `claripy.Solver`.
#include "bindings/claripy/parts.h"
#include "bindings/interrupts.h"
#include "search/watchdog.h"
#include "solver/queries.h"

#include <nanobind/stl/optional.h>

namespace clew::python {
namespace {

using namespace nb::literals;

StopFlag stop;

/// One for all, so that they share its caches.
Solver& solver() {
  static Solver& shared = *new Solver(python_terms(), {}, stop);
  return shared;
}

Value conjunction(std::span<const Value> conditions) {
  if (conditions.size() <= 1) return conditions.empty() ? Value::truth(true) : conditions[0];
  const size_t half = conditions.size() / 2;
  return conjunction(conditions.first(half)) & conjunction(conditions.subspan(half));
}

/// Conditions wait for a question, and are then solved together.
class Constraints {
public:
  explicit Constraints(std::optional<double> seconds) : seconds_(seconds) {}

  Ast add(nb::handle condition) { return boolean(waiting_.emplace_back(to_condition(condition))); }

  bool satisfiable() {
    if (can_hold_ && !waiting_.empty())
      can_hold_ = limited([&] { return try_assume(solver(), path_, conjunction(waiting_)); });
    waiting_.clear();
    return can_hold_;
  }

  nb::list values(const Ast& ast, size_t limit) {
    nb::list found;
    if (!satisfiable()) return found;
    const auto search = [&] { return solutions(solver(), path_, ast.bits, limit); };
    for (BitVector& bits : limit > 1 ? limited(search) : search())
      found.append(Ast{ast.sort, std::move(bits)});
    return found;
  }

  nb::object bound(nb::handle object, bool greatest, bool is_signed) {
    const BitVector& bits = expect(object, Sort::BV).bits;
    if (!satisfiable()) fail(errors.unsat, "the constraints have no solution");
    return to_int(limited([&] {
      return extreme(solver(), path_, bits, greatest ? Extreme::Greatest : Extreme::Least, is_signed);
    }));
  }

private:
  template <class Work>
  std::invoke_result_t<Work> limited(Work&& work) const {
    lower(stop);
    const InterruptScope interrupts(stop);
    std::optional<Watchdog> watchdog;
    if (seconds_) watchdog.emplace(Limits{.seconds = seconds_}, stop);
    return work();
  }

  PathCondition path_;
  std::vector<Value> waiting_;
  bool can_hold_ = true;
  std::optional<double> seconds_;
};

} // namespace

void bind_constraints(nb::module_& module) {
  nb::class_<Constraints>(module, "Constraints", nb::is_final())
      .def(nb::init<std::optional<double>>(), "seconds"_a.none())
      .def("copy", [](const Constraints& constraints) { return constraints; })
      .def("add", &Constraints::add)
      .def("satisfiable", &Constraints::satisfiable)
      .def("values", &Constraints::values)
      .def("bound", &Constraints::bound);
}

} // namespace clew::python
