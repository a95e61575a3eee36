// The functions and methods of floats.
#include "term/floats.h"
#include "bindings/claripy/parts.h"

#include <bit>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

namespace clew::python {
namespace {

using namespace nb::literals;

struct FloatSort {
  unsigned width;
};

struct Rounding {
  const char* name;
  std::optional<uint8_t> mode;
};

const FloatSort float_sorts[] = {{32}, {64}};
const Rounding roundings[] = {{"RM_NearestTiesEven", float_mode::nearest},
                              {"RM_TowardsNegativeInf", float_mode::down},
                              {"RM_TowardsPositiveInf", float_mode::up},
                              {"RM_TowardsZero", float_mode::toward_zero},
                              {"RM_NearestTiesAwayFromZero", std::nullopt}};
constexpr Value nearest(float_mode::nearest, 8);

Value mode_of(const Rounding* rounding) {
  if (!rounding) return nearest;
  if (!rounding->mode)
    fail(PyExc_NotImplementedError, "Clew does not provide rounding by {}", rounding->name);
  return {*rounding->mode, 8};
}

unsigned float_width(int64_t width) {
  if (width != 32 && width != 64) fail(errors.operation, "a float has 32 or 64 bits, not {}", width);
  return width;
}

unsigned integer_width(int64_t width) {
  if (width < 1 || width > 64)
    fail(PyExc_NotImplementedError, "Clew converts floats to and from 1 to 64 bits, not {}", width);
  return width;
}

Value float_of(nb::handle object) { return expect(object, Sort::FP).bits.value(); }

Value converted(Value number, unsigned width, Value mode) {
  return number.width() == width ? number
                                 : apply(operation(Op::FloatResize, number.width(), width), number, mode);
}

Value constant(double number, unsigned width) {
  return converted({std::bit_cast<uint64_t>(number), 64}, width, nearest);
}

/// Eq, Ne, Ult and Ule stand for IEEE's comparisons.
Ast computed(Op op, Value a, Value b, Value mode) {
  if (is_float(op)) return fp(apply(operation(op, a.width()), a, b, mode));
  const Value order = apply(operation(Op::FloatCompare, a.width(), 8), a, b, nearest);
  if (op == Op::Eq || op == Op::Ne)
    return boolean(op == Op::Eq ? eq(order, float_order::equal) : ne(order, float_order::equal));
  const Value less = eq(order, float_order::less);
  return boolean(op == Op::Ult ? less : less | eq(order, float_order::equal));
}

Ast combine_floats(Op op, nb::handle a, nb::handle b, Value mode) {
  const unsigned width = float_of(as_ast(a) ? a : b).width();
  return computed(op, to_float(a, width), to_float(b, width), mode);
}

Ast of_integer(nb::handle object, const FloatSort* sort, bool is_signed, const Rounding* rounding) {
  const BitVector& bits = expect(object, Sort::BV).bits;
  const unsigned width = sort ? sort->width : float_width(bits.width());
  const Value mode = mode_of(rounding);
  const auto of_signed = [&](Value number) {
    return apply(operation(Op::FloatOfSigned, 64, width), number, mode);
  };
  const bool is_narrow = integer_width(bits.width()) < 64;
  const Value number = bits.value();
  if (is_signed || is_narrow)
    return fp(of_signed(is_signed ? resize_signed(number, 64) : resize(number, 64)));
  // Half of a great number rounds as the whole does, if the lost bit is kept.
  const Value half = of_signed(number >> 1 | (number & 1));
  return fp(ite(slt(number, 0), computed(Op::FloatAdd, half, half, mode).bits.value(), of_signed(number)));
}

/// As in SMT-LIB, the result is unspecified for a number that does not fit.
Ast to_integer(nb::handle object, int64_t size, bool is_signed, const Rounding* rounding) {
  const Value number = float_of(object), mode = mode_of(rounding);
  const auto to_signed = [&](Value given) {
    return apply(operation(Op::FloatToSigned, given.width(), 64), given, mode);
  };
  if (integer_width(size) < 64 || is_signed) return bv(resize(to_signed(number), size));
  const Value limit = constant(0x1p63, number.width());
  const Value excess = computed(Op::FloatSub, number, limit, mode).bits.value();
  return bv(ite(computed(Op::Ule, limit, number, mode).bits.value(), to_signed(excess) ^ sign_bit(64),
                to_signed(number)));
}

Ast to_sort(nb::handle object, const FloatSort& sort, const Rounding* rounding) {
  return fp(converted(float_of(object), sort.width, mode_of(rounding)));
}

Ast reinterpreted(nb::handle object) {
  float_width(expect(object).bits.width());
  return fp(expect(object).bits.value());
}

Ast square_root(const Rounding* rounding, nb::handle object) {
  return fp(apply(operation(Op::FloatSqrt, float_of(object).width()), float_of(object), mode_of(rounding)));
}

/// Compares the bits of the magnitude with those of infinity.
template <Op op>
Ast against_infinity(nb::handle object) {
  const Value number = float_of(object);
  const unsigned width = number.width();
  return boolean(apply(operation(op, width), constant(HUGE_VAL, width), number & ~sign_bit(width)));
}

void bind_sorts(nb::module_& module) {
  nb::class_<FloatSort>(module, "FSort", "The format of a float.", nb::is_final())
      .def_ro("length", &FloatSort::width)
      .def_prop_ro("exponent", [](const FloatSort& sort) { return binary_format(sort.width).exponent_bits; })
      .def_prop_ro("mantissa", [](const FloatSort& sort) { return binary_format(sort.width).precision - 1; })
      .def_static("from_size", [](int64_t size) { return float_sort(float_width(size)); })
      .def("__repr__", [](const FloatSort& sort) { return fmt::format("FSORT_{}", sort.width); });
  module.attr("FSORT_FLOAT") = float_sort(32);
  module.attr("FSORT_DOUBLE") = float_sort(64);
  nb::class_<Rounding> type(module, "RM", "A way to round.", nb::is_final());
  type.def_static("default", [] { return rounding_of(nearest); })
      .def("__repr__", [](const Rounding& rounding) { return fmt::format("RM.{}", rounding.name); });
  for (const Rounding& rounding : roundings)
    type.attr(rounding.name) = nb::cast(&rounding, nb::rv_policy::reference);
}

void bind_conversions(nb::module_& module) {
  module.def(
      "fpToFP",
      [](nb::handle bits, const FloatSort& sort) {
        if (expect(bits, Sort::BV).bits.width() != sort.width)
          fail(errors.operation, "that sort needs {} bits", sort.width);
        return reinterpreted(bits);
      },
      "The float that has these bits.");
  module.def(
      "fpToFP",
      [](const Rounding& rounding, nb::handle number, const FloatSort& sort) {
        return expect(number).sort == Sort::BV ? of_integer(number, &sort, true, &rounding)
                                               : to_sort(number, sort, &rounding);
      },
      "A float or a signed number, rounded to the sort.");
  module.def(
      "fpToFPUnsigned",
      [](const Rounding& rounding, nb::handle number, const FloatSort& sort) {
        return of_integer(number, &sort, false, &rounding);
      },
      "An unsigned number, rounded to the sort.");
  module.def(
      "fpToIEEEBV", [](nb::handle number) { return bv(float_of(number)); }, "The bits of a float.");
  for (const bool is_signed : {true, false})
    module.def(
        is_signed ? "fpToSBV" : "fpToUBV",
        [is_signed](const Rounding& rounding, nb::handle number, int64_t size) {
          return to_integer(number, size, is_signed, &rounding);
        },
        "A float rounded to an integer of that many bits.");
  def_method(ast_types.bits, "raw_to_fp", reinterpreted, "The float that has these bits.");
  for (const char* name : {"raw_to_bv", "to_bv"})
    def_method(
        ast_types.bits, name, [](nb::handle self) { return bv(expect(self).bits); },
        "The same bits as a bit-vector.");
  def_method(ast_types.bv, "val_to_fp", of_integer, "sort"_a = nb::none(), "signed"_a = true,
             "rm"_a = nb::none(), "The integer, rounded to a float.");
  def_method(ast_types.fp, "val_to_bv", to_integer, "size"_a, "signed"_a = true, "rm"_a = nb::none(),
             "The float, rounded to an integer.");
  def_method(ast_types.fp, "to_fp", to_sort, "sort"_a, "rm"_a = nb::none(),
             "The float, rounded to another sort.");
}

} // namespace

Value to_float(nb::handle object, unsigned width) {
  if (PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr()))
    return constant(double(nb::float_(object)), width);
  const Value number = float_of(object);
  if (number.width() != width)
    fail(errors.type, "floats of {} and {} bits do not fit together", width, number.width());
  return number;
}

nb::object float_sort(unsigned width) { return nb::cast(&float_sorts[width / 64], nb::rv_policy::reference); }

nb::object rounding_of(Value mode) {
  if (mode.is_symbolic() || mode.number() > float_mode::rounding) return to_python(bv(mode));
  return nb::cast(&roundings[mode.number()], nb::rv_policy::reference);
}

std::optional<Ast> operate_on_floats(Op op, nb::handle a, nb::handle b) {
  const auto fits = [](nb::handle object) {
    const Ast* ast = as_ast(object);
    return ast ? ast->sort == Sort::FP : PyFloat_Check(object.ptr()) || PyLong_Check(object.ptr());
  };
  return fits(a) && fits(b) ? std::optional(combine_floats(op, a, b, nearest)) : std::nullopt;
}

void bind_floats(nb::module_& module) {
  bind_sorts(module);
  bind_conversions(module);
  module.def(
      "FPV", [](double value, const FloatSort& sort) { return fp(constant(value, sort.width)); }, "value"_a,
      "sort"_a, "A constant float.");
  module.def(
      "FPS",
      [](nb::handle name, const FloatSort& sort, nb::handle is_explicit) {
        return Ast{Sort::FP,
                   make_symbol(symbol_name(name), sort.width, Sort::FP, bool(nb::bool_(is_explicit)))};
      },
      "name"_a, "sort"_a, "explicit_name"_a.none() = false, "A new symbolic float.");
  for (const auto& [name, listed] : {std::pair("fpAdd", Op::FloatAdd),
                                     {"fpSub", Op::FloatSub},
                                     {"fpMul", Op::FloatMul},
                                     {"fpDiv", Op::FloatDiv}})
    module.def(
        name,
        [op = listed](const Rounding& rounding, nb::handle a, nb::handle b) {
          return combine_floats(op, a, b, mode_of(&rounding));
        },
        "IEEE 754's operation, rounded as given.");
  module.def(
      "fpSqrt", [](nb::handle number) { return square_root(nullptr, number); }, "The square root.");
  module.def("fpSqrt", square_root);
  module.def("fpIsNaN", against_infinity<Op::Ult>, "Whether the float is not a number.");
  module.def("fpIsInf", against_infinity<Op::Eq>, "Whether the float is infinite.");
  def_method(
      ast_types.fp, "Sqrt",
      [](nb::handle self, const Rounding* rounding) { return square_root(rounding, self); },
      "rm"_a = nb::none(), "The square root.");
  def_method(ast_types.fp, "isNaN", against_infinity<Op::Ult>, "Whether the float is not a number.");
  def_method(ast_types.fp, "isInf", against_infinity<Op::Eq>, "Whether the float is infinite.");
  def_property(
      ast_types.fp, "sort", [](nb::handle self) { return float_sort(float_of(self).width()); },
      "Its format.");
}

} // namespace clew::python
