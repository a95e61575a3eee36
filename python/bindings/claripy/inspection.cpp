// What every expression can tell of itself.
#include "bindings/claripy/parts.h"
#include "term/store.h"
#include "term/walk.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <unordered_set>

namespace clew::python {
namespace {

/// Notes for one walk. No Python code may run during it.
TermNotes<Term>& fresh_notes() {
  static TermNotes<Term> notes;
  notes.clear();
  return notes;
}

/// Gives each term below `bits` that has no note the one that `note` returns, operands first.
template <class Note>
void annotate(TermNotes<Term>& notes, const BitVector& bits, Note&& note) {
  for (const Value limb : bits.limbs())
    if (limb.is_symbolic())
      walk(
          limb.term(), [&](Term term) { return notes.has(term); },
          [&](Term term) { notes.set(term, note(term)); });
}

/// One variable of each symbol, and every variable that the engine made.
std::vector<Term> leading_variables(const BitVector& bits) {
  std::vector<Term> variables;
  std::unordered_set<const Symbol*> symbols;
  annotate(fresh_notes(), bits, [&](Term term) {
    if (!term->is_variable()) return term;
    if (const Symbol* symbol = symbol_of(term->variable); !symbol || symbols.insert(symbol).second)
      variables.push_back(term);
    return term;
  });
  return variables;
}

nb::object variables(nb::handle self) {
  nb::list names;
  for (const Term variable : leading_variables(expect(self).bits))
    names.append(name_of_variable(variable->variable));
  return checked(PyFrozenSet_New(names.ptr()));
}

nb::iterator leaves(nb::handle self) {
  if (expect(self).bits.is_concrete()) return nb::iter(nb::make_tuple(self));
  nb::list found;
  for (const Term variable : leading_variables(expect(self).bits)) {
    const Symbol* symbol = symbol_of(variable->variable);
    found.append(symbol ? Ast{symbol->sort, symbol->bits} : bv(Value(variable)));
  }
  return nb::iter(found);
}

/// Rewrites may have dissolved any other part of an expression, so only symbols can be replaced.
Ast replaced(nb::handle self, nb::handle old, nb::handle replacement) {
  const Ast &whole = expect(self), &from = expect(old), &to = expect(replacement, from.sort);
  if (from.bits.width() != to.bits.width())
    fail(errors.operation, "{} bits cannot be replaced by {}", from.bits.width(), to.bits.width());
  if (whole.sort == from.sort && whole.bits == from.bits) return to;
  const std::string_view op = structure_of(from).op;
  if (!is_leaf(op) || from.bits.is_concrete())
    fail(PyExc_NotImplementedError, "Clew replaces only symbols, not {}", op);

  std::vector<Term> parts;
  annotate(fresh_notes(), from.bits,
           [&](Term term) { return term->is_variable() ? parts.emplace_back(term) : term; });
  TermStore& store = python_terms();
  TermNotes<Term>& twins = fresh_notes();
  for (const Term part : parts) {
    const unsigned offset = symbol_of(part->variable) ? offset_in_symbol(part->variable) : 0;
    twins.set(part, to.bits.field(offset, part->width()).term_in(store));
  }
  annotate(twins, whole.bits, [&](Term term) {
    Term operands[3] = {};
    for (unsigned i = 0; i < term->arity; ++i) operands[i] = twins[term->operands[i]];
    return store.rebuild(term, operands);
  });
  return {whole.sort,
          whole.bits.map([&](Value limb) { return limb.is_symbolic() ? twins[limb.term()] : limb; })};
}

unsigned depth(nb::handle self) {
  if (is_leaf(structure_of(expect(self)).op)) return 1;
  unsigned height = 1;
  for (const Value limb : expect(self).bits.limbs())
    if (limb.is_symbolic()) height = std::max(height, limb.term()->height);
  return height + 1;
}

bool is_concrete(nb::handle self) { return expect(self).bits.is_concrete(); }
bool is_symbolic(nb::handle self) { return !is_concrete(self); }
unsigned width(nb::handle self) { return expect(self).bits.width(); }
nb::object itself(nb::handle self, const nb::args&, const nb::kwargs&) { return nb::borrow(self); }

template <bool truth>
bool is_known(nb::handle self) {
  if (PyLong_Check(self.ptr())) return bool(nb::bool_(self)) == truth;
  return as_ast(self) && is_concrete(self) && bool(nb::bool_(to_number(expect(self)))) == truth;
}

bool is_identical(nb::handle self, nb::handle other) {
  const Ast &a = expect(self), *b = as_ast(other);
  return b && a.sort == b->sort && a.bits == b->bits;
}

void bind_absences(PyTypeObject* type) {
  for (const char* name :
       {"annotate", "append_annotation", "append_annotations", "insert_annotations", "replace_annotations",
        "canonicalize", "cardinality", "smtlib", "union", "intersection", "widen"})
    def_property(
        type, name,
        [name](nb::handle) { fail(PyExc_AttributeError, "Clew does not provide claripy.Base.{}", name); },
        "Clew does not provide this.");
}

} // namespace

void bind_inspection(nb::module_& module) {
  PyTypeObject* type = ast_types.base;
  def_property(
      type, "op", [](nb::handle self) { return structure_of(expect(self)).op; },
      "The name of the outermost operation.");
  def_property(
      type, "args", [](nb::handle self) { return structure_of(expect(self)).args; },
      "Its operands. Those of a constant or a symbol begin with the number or the name.");
  def_property(
      type, "name",
      [](nb::handle self) -> nb::object {
        const auto [op, args] = structure_of(expect(self));
        return is_leaf(op) && is_symbolic(self) ? nb::borrow(args[0]) : nb::none();
      },
      "The name of a symbol; otherwise None.");
  def_property(type, "variables", variables, "The names of the symbols that it depends on.");
  def_property(type, "depth", depth, "1 for a constant or a symbol, and more for what is built of them.");
  def_property(type, "length", width, "The number of bits.");
  for (const char* name : {"symbolic", "multivalued"})
    def_property(type, name, is_symbolic, "Whether it depends on a symbol.");
  for (const char* name : {"concrete", "singlevalued"})
    def_property(type, name, is_concrete, "Whether it is a constant.");
  def_property(
      type, "concrete_value",
      [](nb::handle self) { return is_concrete(self) ? to_number(expect(self)) : nb::none(); },
      "The value of a constant; otherwise None.");
  def_property(
      type, "annotations", [](nb::handle) { return nb::tuple(); }, "Clew has none.");
  def_method(type, "size", width, "The number of bits.");
  def_method(
      type, "hash", [](nb::handle self) { return nb::hash(self); }, "The same for identical expressions.");
  def_method(
      type, "is_leaf", [](nb::handle self) { return depth(self) == 1; },
      "Whether it is a constant or a symbol.");
  def_method(type, "leaf_asts", leaves, "The symbols that it depends on, or the constant itself.");
  def_method(type, "is_true", is_known<true>, "Whether it is a constant other than 0 or False.");
  def_method(type, "is_false", is_known<false>, "Whether it is the constant 0 or False.");
  def_method(type, "replace", replaced, "With a symbol replaced by another expression.");
  for (const char* name : {"identical", "structurally_match"})
    def_method(type, name, is_identical, "Whether both are the same term.");
  for (const char* name : {"simplify", "__copy__", "__deepcopy__"})
    def_method(type, name, itself, "Itself: expressions are immutable, and simplified as they are built.");
  bind_absences(type);
  module.def("is_true", is_known<true>, nb::arg().none(), "Whether it is a constant other than 0 or False.");
  module.def("is_false", is_known<false>, nb::arg().none(), "Whether it is the constant 0 or False.");
  module.def("replace", replaced,
             "The first operand, with the symbol that is the second replaced by the third.");
}

} // namespace clew::python
