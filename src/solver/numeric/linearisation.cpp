// Slopes are measured by evaluating the terms, so any arithmetic that comes out nearly linear will do.
#include "solver/float/rank.h"
#include "solver/lattice.h"
#include "solver/numeric/bands.h"
#include "solver/numeric/searches.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clew {
namespace {

using Real = long double;
using Vector = std::vector<Real>;

constexpr size_t most_unknowns = 64;

Real dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), Real{0});
}

/// The factors of the `columns` whose sum is nearest to `goal`, by Gram and Schmidt. The columns are
/// independent.
Vector least_squares(std::vector<Vector> columns, Vector goal) {
  const size_t count = columns.size();
  columns.push_back(std::move(goal));
  std::vector<Vector> shares(count, Vector(count + 1));
  for (size_t k = 0; k < count; ++k)
    for (size_t later = k + 1; later <= count; ++later) {
      const Real share = shares[k][later] = dot(columns[later], columns[k]) / dot(columns[k], columns[k]);
      for (size_t i = 0; i < columns[k].size(); ++i) columns[later][i] -= share * columns[k][i];
    }
  Vector factors(count);
  for (size_t k = count; k-- > 0;)
    factors[k] =
        shares[k][count] - std::inner_product(factors.begin(), factors.end(), shares[k].begin(), Real{0});
  return factors;
}

bool is_byte(const InputWord& word) { return word.width() <= 8 && !word.is_decimal(); }

class Linearisation {
public:
  Linearisation(const NumericSearch& search, std::vector<Band> bands)
      : search_(search), words_(search.survey.words), bands_(std::move(bands)),
        has_only_bytes_(std::ranges::all_of(words_, is_byte)) {}

  /// If not, single bytes keep their values, since they tend to be signs.
  bool has_only_bytes() const { return has_only_bytes_; }

  /// These give a model that may be a solution.
  std::optional<Model> solve_for_bytes(const NumberSet& alphabet);
  std::optional<Model> solve_for_reals(Real first_guess);

  uint64_t evaluations = 0;

private:
  Model model_at(const Vector& point) const;
  Vector excesses(const Vector& point);
  Vector slopes(Vector point, size_t word, Real from, Real to);

  const NumericSearch& search_;
  const std::vector<InputWord>& words_;
  std::vector<Band> bands_;
  bool has_only_bytes_;
};

Model Linearisation::model_at(const Vector& point) const {
  Model model = search_.model;
  for (size_t i = 0; i < words_.size(); ++i) {
    const InputWord& word = words_[i];
    if (!has_only_bytes_ && is_byte(word)) continue;
    const Real least = word.is_decimal() ? 0 : -0x1p62L, most = word.is_decimal() ? word.largest() : 0x1p62L;
    const uint64_t number = word.is_float ? float_bits(static_cast<double>(point[i]), word.width())
                                          : std::llround(std::clamp(point[i], least, most));
    for (const InputWord::Field& field : word.fields)
      model.set(field.domain->term->variable, field.part_of(number));
  }
  return model;
}

Vector Linearisation::excesses(const Vector& point) {
  ++evaluations;
  const Model model = model_at(point);
  Vector all(bands_.size());
  std::ranges::transform(bands_, all.begin(), [&](const Band& band) { return band.excess(model); });
  return all;
}

Vector Linearisation::slopes(Vector point, size_t word, Real from, Real to) {
  point[word] = from;
  const Vector before = excesses(point);
  point[word] = to;
  Vector all = excesses(point);
  for (size_t i = 0; i < all.size(); ++i) all[i] = from == to ? 0 : (all[i] - before[i]) / (to - from);
  return all;
}

/// Each band becomes an equation in whole numbers, with one more unknown for the place within it.
std::optional<Model> Linearisation::solve_for_bytes(const NumberSet& alphabet) {
  constexpr uint64_t places = 1 << 13;
  std::vector<NumberSet> sets;
  Vector middle, corner;
  for (const InputWord& word : words_) {
    const NumberSet& domain = word.fields[0].domain->allowed;
    const NumberSet& set = sets.emplace_back((domain & alphabet).empty() ? domain : domain & alphabet);
    middle.push_back(static_cast<Real>(std::midpoint(set.min(), set.max())));
    corner.push_back(static_cast<Real>(sets.size() % 2 == 0 ? set.min() : set.max()));
  }
  std::vector<Vector> columns;
  for (size_t i = 0; i < words_.size(); ++i)
    columns.push_back(slopes(middle, i, sets[i].min(), sets[i].max()));
  const Vector at_middle = excesses(middle), at_corner = excesses(corner);

  std::vector<Equation> equations;
  for (size_t row = 0; row < bands_.size(); ++row) {
    Real size = std::abs(at_middle[row]), predicted = at_middle[row];
    for (size_t i = 0; i < words_.size(); ++i) {
      size += std::abs(columns[i][row]) * sets[i].max();
      predicted += columns[i][row] * (corner[i] - middle[i]);
    }
    const Real tolerance = bands_[row].tolerance(size), scale = places / tolerance;
    if (!(std::abs(predicted - at_corner[row]) <= 4 * tolerance) || !(size * scale < 0x1p60L))
      return std::nullopt;
    // The modulus need only exceed the sums, and a small one is faster.
    const unsigned shift = std::countl_zero(static_cast<uint64_t>(size * scale) + places) - 2;
    const auto whole = [&](Real number) {
      return static_cast<uint64_t>(std::llround(number * scale)) << shift;
    };
    Equation& equation = equations.emplace_back();
    equation.coefficients.resize(words_.size() + bands_.size());
    equation.coefficients[words_.size() + row] = uint64_t{1} << shift;
    equation.total = (places / 2 << shift) - whole(at_middle[row]);
    for (size_t i = 0; i < words_.size(); ++i)
      equation.total +=
          (equation.coefficients[i] = whole(columns[i][row])) * static_cast<uint64_t>(middle[i]);
  }
  sets.resize(words_.size() + bands_.size(), {0, places});
  const auto numbers = find_small_solution(equations, sets, search_.stop);
  return numbers ? std::optional(model_at({numbers->begin(), numbers->end()})) : std::nullopt;
}

/// Gauss and Newton's method, in which a band counts the more the narrower it is.
std::optional<Model> Linearisation::solve_for_reals(Real first_guess) {
  constexpr unsigned most_steps = 12;
  const size_t count = words_.size(), rows = bands_.size();
  Vector point(count);
  for (size_t i = 0; i < count; ++i)
    point[i] = (words_[i].is_decimal() ? words_[i].largest() * (first_guess + 4) / 16 : first_guess) *
               (1 + Real{1} * i / count);
  for (unsigned step = 0; step < most_steps && !search_.stop.raised(); ++step) {
    Vector goal = excesses(point);
    std::vector<Vector> columns;
    for (size_t i = 0; i < count; ++i) {
      const Real reach =
          words_[i].is_float ? (std::abs(point[i]) + 1) / 64 : std::ceil((std::abs(point[i]) + 1) / 64);
      columns.push_back(slopes(point, i, point[i] - reach, point[i] + reach));
    }
    for (size_t row = 0; row < rows; ++row) {
      const Real weight = 1 / bands_[row].tolerance(1);
      goal[row] *= -weight;
      for (Vector& column : columns) column[row] *= weight;
    }
    // A slight price on each move keeps the unknowns that the bands leave free where they are.
    goal.resize(rows + count);
    for (size_t i = 0; i < count; ++i) {
      columns[i].resize(rows + count);
      columns[i][rows + i] = 0x1p-10L / (std::abs(point[i]) + 1);
    }
    const Vector move = least_squares(std::move(columns), std::move(goal));
    if (!std::isfinite(dot(move, move))) return std::nullopt;
    std::ranges::transform(point, move, point.begin(), std::plus());
    if (search_.problem.is_solved_by(model_at(point))) break;
  }
  return model_at(point);
}

} // namespace

Verdict NumericSearch::linearise(uint64_t work) {
  constexpr uint64_t evaluation_work = 10, finishing_moves = 8;
  std::vector<Band> bands = bands_of(problem);
  const size_t count = survey.words.size();
  if (bands.empty() || count < 2 || count + bands.size() > most_unknowns ||
      count * survey.size * evaluation_work > work / 16)
    return Verdict::Unknown;

  Linearisation system(*this, std::move(bands));
  const auto finishes = [&](std::optional<Model> guess) {
    spent += std::exchange(system.evaluations, 0) * survey.size * evaluation_work;
    if (!guess) return false;
    // The last bits of an exact equation, and the constraints that are no bands, are left to local search.
    NumericSearch nearby{problem, survey, *guess, stop};
    const bool is_solved =
        problem.is_solved_by(*guess) || nearby.descend(finishing_moves * count, work) == Verdict::Sat;
    spent += nearby.spent;
    if (is_solved) model = std::move(*guess);
    return is_solved;
  };
  const bool is_solved =
      system.has_only_bytes()
          ? finishes(system.solve_for_bytes({' ', '~'})) || finishes(system.solve_for_bytes({0, 255}))
          : finishes(system.solve_for_reals(3)) || finishes(system.solve_for_reals(-3));
  return is_solved ? Verdict::Sat : Verdict::Unknown;
}

} // namespace clew
