// Whatever a state holds says once what it consists of, as `auto fields() { return std::tie(a, b); }`.
// Listing its terms, comparing it and merging it all follow from that.
#pragma once

#include "term/relocator.h"

#include <cstring>
#include <memory>
#include <optional>
#include <ranges>
#include <tuple>

namespace clew {

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class T>
concept HasFields = requires(T whole) {
  whole.fields();
};

/// Numbers and the like, and what is made only of them.
template <class T>
concept Plain = !HasFields<T> && !std::is_same_v<T, Value> && !is_a<T, std::optional> &&
                !std::is_pointer_v<T> && !std::ranges::range<T> && std::is_trivially_copyable_v<T>;

/// Calls `visit(a, b)` on each part of `first` and the same part of `second`, until it returns false.
/// Also false if they do not have the same parts. They may be one object.
template <class T, class Visit>
bool zip_parts(T& first, T& second, Visit&& visit) {
  if constexpr (HasFields<T>) {
    auto a = first.fields(), b = second.fields();
    return [&]<size_t... Index>(std::index_sequence<Index...>) {
      return (visit(std::get<Index>(a), std::get<Index>(b)) && ...);
    }
    (std::make_index_sequence<std::tuple_size_v<decltype(a)>>());
  } else if constexpr (is_a<T, std::optional>) {
    return first.has_value() == second.has_value() && (!first || visit(*first, *second));
  } else {
    if (first.size() != second.size()) return false;
    for (auto a = first.begin(), b = second.begin(); a != first.end(); ++a, ++b) {
      if constexpr (requires { typename T::mapped_type; }) {
        if (a->first != b->first || !visit(a->second, b->second)) return false;
      } else if (!visit(*a, *b)) {
        return false;
      }
    }
    return true;
  }
}

/// Passes every term, and everything that is `Shared`, through the relocator.
template <class T>
void relocate_fields(T& whole, Relocator& relocator) {
  if constexpr (std::is_same_v<T, Value>)
    relocator.move(whole);
  else if constexpr (requires { whole.relocate(relocator); })
    whole.relocate(relocator);
  else if constexpr (is_a<T, Shared>)
    relocator.move(whole, [&](auto& copy) { relocate_fields(copy, relocator); });
  else if constexpr (!Plain<T> && !std::is_same_v<T, std::string> && !is_a<T, std::shared_ptr>)
    zip_parts(whole, whole, [&](auto& part, auto&) { return relocate_fields(part, relocator), true; });
}

/// Both are only read.
template <class T>
bool same_fields(T& first, T& second) {
  if constexpr (is_a<T, Shared>) {
    using Held = std::remove_cvref_t<decltype(*first)>;
    return first == second ||
           (first && second && same_fields(const_cast<Held&>(*first), const_cast<Held&>(*second)));
  } else if constexpr (std::is_same_v<T, Value> || std::is_same_v<T, std::string> ||
                       is_a<T, std::shared_ptr> ||
                       (!HasFields<T> && !std::ranges::range<T> && !is_a<T, std::optional> &&
                        std::equality_comparable<T>)) {
    return first == second;
  } else if constexpr (Plain<T>) {
    return std::memcmp(&first, &second, sizeof first) ==
           0; // NOLINT: padding can only make them seem to differ
  } else {
    return zip_parts(first, second, [](auto& a, auto& b) { return same_fields(a, b); });
  }
}

/// Makes each value of `into` that of `other` unless `guard` holds. It refuses if anything but values
/// differs, and `into` is then spoilt. `other` is only read.
template <class T>
bool merge_fields(T& into, T& other, Value guard) {
  if constexpr (std::is_same_v<T, Value>) {
    return into.width() == other.width() && (into = ite(guard, into, other), true);
  } else if constexpr (requires { into.merge(other, guard); }) {
    return into.merge(other, guard);
  } else if constexpr (is_a<T, Shared>) {
    return into == other ||
           (into && other && merge_fields(into.edit(), const_cast<decltype(into.edit())>(*other), guard));
  } else if constexpr (Plain<T> || std::is_same_v<T, std::string> || is_a<T, std::shared_ptr>) {
    return into == other;
  } else {
    return zip_parts(into, other, [&](auto& a, auto& b) { return merge_fields(a, b, guard); });
  }
}

} // namespace clew
