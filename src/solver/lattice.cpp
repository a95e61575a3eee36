#include "solver/lattice.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clew {
namespace {

using Point = std::vector<uint64_t>; ///< read as signed
using Vector = std::vector<double>;

double dot(const Vector& a, const Vector& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

void add_multiple(Point& sum, const Point& step, int64_t factor) {
  for (size_t i = 0; i < sum.size(); ++i) sum[i] += step[i] * static_cast<uint64_t>(factor);
}

int64_t nearest(double number) { return std::llround(std::clamp(number, -0x1p60, 0x1p60)); }

/// The points `origin_` plus whole multiples of `basis_`. Lengths are scaled so that the sets span a unit
/// cube.
class Lattice {
public:
  Lattice(std::span<const NumberSet> sets, const StopFlag& stop)
      : sets_(sets), stop_(stop), origin_(sets.size()) {
    for (size_t i = 0; i < sets.size(); ++i) {
      basis_.emplace_back(sets.size())[i] = 1;
      origin_[i] = sets[i].min() / 2 + sets[i].max() / 2;
      scales_.push_back(1 / (static_cast<double>(sets[i].max() - sets[i].min()) + 1));
    }
    orthogonal_.resize(sets.size());
    lengths_.resize(sets.size());
    shares_.assign(sets.size(), Vector(sets.size()));
  }

  /// Keeps the points that solve the equation. Taking one bit at a time keeps all numbers small.
  bool restrict_to(const Equation& equation) {
    const auto sum = [&](const Point& point) {
      return std::inner_product(point.begin(), point.end(), equation.coefficients.begin(), uint64_t{0});
    };
    unsigned halvings = 0;
    for (unsigned bit = 0; bit < 64 && !stop_.raised(); ++bit) {
      const auto is_odd = [&](const Point& point) { return (sum(point) >> bit & 1) != 0; };
      const bool misses = ((sum(origin_) - equation.total) >> bit & 1) != 0;
      const auto pivot = std::ranges::find_if(basis_, is_odd);
      if (pivot == basis_.end()) {
        if (misses) return false;
        continue;
      }
      for (auto other = pivot + 1; other != basis_.end(); ++other)
        if (is_odd(*other)) add_multiple(*other, *pivot, -1);
      if (misses) add_multiple(origin_, *pivot, 1);
      add_multiple(*pivot, *pivot, 1);
      if (++halvings % 12 == 0) reduce();
    }
    reduce();
    return !stop_.raised();
  }

  std::optional<Point> search(uint64_t steps) {
    const Vector target = offset_to_centre();
    targets_.clear();
    for (size_t i = 0; i < basis_.size(); ++i) targets_.push_back(dot(target, orthogonal_[i]) / lengths_[i]);
    factors_.assign(basis_.size(), 0);
    // A random point of the cube lies at a squared distance of a twelfth for each dimension.
    for (const double share : {0.05, 0.09, 0.13, 0.25}) {
      radius_ = share * static_cast<double>(basis_.size()) + 0.25;
      steps_ = steps;
      if (descend(basis_.size(), 0)) return found_;
    }
    return std::nullopt;
  }

private:
  Vector scaled(const Point& point) const {
    Vector vector(point.size());
    for (size_t i = 0; i < point.size(); ++i)
      vector[i] = static_cast<double>(static_cast<int64_t>(point[i])) * scales_[i];
    return vector;
  }

  Vector offset_to_centre() const {
    Vector offset = scaled(origin_);
    for (size_t i = 0; i < offset.size(); ++i)
      offset[i] = (static_cast<double>(sets_[i].min()) - 0.5) * scales_[i] + 0.5 - offset[i];
    return offset;
  }

  void orthogonalise(size_t k) {
    Vector& rest = orthogonal_[k] = scaled(basis_[k]);
    for (size_t j = 0; j < k; ++j) {
      const double share = shares_[k][j] = dot(rest, orthogonal_[j]) / lengths_[j];
      for (size_t i = 0; i < rest.size(); ++i) rest[i] -= share * orthogonal_[j][i];
    }
    lengths_[k] = dot(rest, rest);
  }

  void reduce() {
    for (size_t k = 0, rounds = 0; k < basis_.size(); ++rounds) {
      orthogonalise(k);
      for (size_t j = k; j-- > 0;) {
        const int64_t factor = nearest(shares_[k][j]);
        if (factor == 0) continue;
        add_multiple(basis_[k], basis_[j], -factor);
        for (size_t i = 0; i < j; ++i) shares_[k][i] -= static_cast<double>(factor) * shares_[j][i];
        shares_[k][j] -= static_cast<double>(factor);
      }
      const bool may_swap = k > 0 && rounds < 100'000 && !stop_.raised();
      if (may_swap && lengths_[k] < (0.9 - shares_[k][k - 1] * shares_[k][k - 1]) * lengths_[k - 1]) {
        std::swap(basis_[k], basis_[k - 1]);
        --k;
      } else {
        ++k;
      }
    }
    for (size_t k = basis_.size(); k-- > 0;)
      add_multiple(origin_, basis_[k], nearest(dot(offset_to_centre(), orthogonal_[k]) / lengths_[k]));
    // A step that is longer than the cube's diagonal leads out of it.
    while (!basis_.empty() && lengths_[basis_.size() - 1] > static_cast<double>(sets_.size()))
      basis_.pop_back();
  }

  /// Chooses the factors of the first `count` basis vectors, nearest to the centre first.
  bool descend(size_t count, double distance) {
    if (count == 0) return is_solution();
    const size_t k = count - 1;
    double ideal = targets_[k];
    for (size_t j = count; j < basis_.size(); ++j) ideal -= static_cast<double>(factors_[j]) * shares_[j][k];
    const int64_t first = nearest(ideal), side = ideal > static_cast<double>(first) ? 1 : -1;
    for (int64_t i = 0; steps_ > 0; ++i, steps_ -= steps_ > 0) {
      factors_[k] = first + (i % 2 != 0 ? side : -side) * ((i + 1) / 2);
      const double gap = static_cast<double>(factors_[k]) - ideal,
                   further = distance + gap * gap * lengths_[k];
      if (further > radius_) break;
      if (descend(k, further)) return true;
    }
    return false;
  }

  bool is_solution() {
    found_ = origin_;
    for (size_t i = 0; i < found_.size(); ++i) {
      for (size_t k = 0; k < basis_.size(); ++k)
        found_[i] += basis_[k][i] * static_cast<uint64_t>(factors_[k]);
      if (!sets_[i].contains(found_[i])) return false;
    }
    return true;
  }

  std::span<const NumberSet> sets_;
  const StopFlag& stop_;
  Point origin_, found_;
  std::vector<Point> basis_;
  Vector scales_, lengths_, targets_;
  std::vector<Vector> orthogonal_, shares_; ///< Gram and Schmidt's
  std::vector<int64_t> factors_;
  double radius_ = 0;
  uint64_t steps_ = 0;
};

} // namespace

std::optional<std::vector<uint64_t>> find_small_solution(std::span<const Equation> equations,
                                                         std::span<const NumberSet> sets,
                                                         const StopFlag& stop, uint64_t steps) {
  constexpr size_t most_unknowns = 64;
  constexpr uint64_t largest = uint64_t{1} << 32;
  if (sets.size() > most_unknowns ||
      std::ranges::any_of(sets, [](const NumberSet& set) { return set.max() > largest; }))
    return std::nullopt;
  Lattice lattice(sets, stop);
  for (const Equation& equation : equations)
    if (!lattice.restrict_to(equation)) return std::nullopt;
  return lattice.search(steps);
}

} // namespace clew
