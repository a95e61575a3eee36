// claripy's expressions, as the other bindings see them. Everything here needs the GIL.
//
// Their terms lie in one store that is never freed, so no order of deletion can leave one dangling. Nodes
// never change or move: any thread may copy them to its own store without the GIL.
#pragma once

#include "bindings/errors.h"
#include "term/bit_vector.h"

namespace clew::python {

/// What the bits stand for. A Bool has one, and an FP has the 32 or 64 of IEEE 754.
enum class Sort : uint8_t { BV, Bool, FP };

struct Ast {
  Sort sort = Sort::BV;
  BitVector bits;
};

/// Wider expressions are refused, which keeps sums of widths from overflowing.
inline constexpr unsigned widest = 1u << 28;
unsigned checked_width(int64_t width);

TermStore& python_terms();
/// The twin of `bits` in `store`.
BitVector copied_to(TermStore& store, const BitVector& bits);

/// A BV, Bool or FP object. Terms of any other store are copied, so that store may go afterwards.
nb::object to_python(Ast ast);
/// Null unless the object is an expression. It lives as long as the object.
const Ast* as_ast(nb::handle object);

/// The bits of an expression, of bytes or of a str as UTF-8, at their own width; an int wraps to `int_width`
/// bits. Anything else, and an int without a width, raises `ClaripyTypeError`.
BitVector to_bits(nb::handle object, unsigned int_width = 0);
/// A Bool or a bool; a BV or an int holds if it is not 0.
Value to_condition(nb::handle object);

/// A new symbol, named "name_count_width" unless the name is explicit. One explicit name at one width is
/// always the same symbol.
BitVector make_symbol(std::string_view name, unsigned width, Sort sort = Sort::BV,
                      bool explicit_name = false);

/// Names the variables that are part of no symbol.
extern std::string (*name_engine_variable)(VariableId);

/// Of concrete bits.
nb::object to_int(const BitVector& bits, bool is_signed = false);
/// Of a concrete expression: an int, a bool or a float, by its sort.
nb::object to_number(const Ast& ast);

} // namespace clew::python

/// Lets bound functions take and return `Ast`.
template <>
struct nanobind::detail::type_caster<clew::python::Ast> {
  NB_TYPE_CASTER(clew::python::Ast, const_name("clew.claripy.Base"))

  bool from_python(handle source, uint32_t, cleanup_list*) noexcept {
    const Value* ast = clew::python::as_ast(source);
    if (ast) value = *ast;
    return ast != nullptr;
  }
  static handle from_cpp(Value ast, rv_policy, cleanup_list*) noexcept {
    return clew::python::guarded([&] { return clew::python::to_python(std::move(ast)); });
  }
};
