#pragma once

#include "term/relocator.h"

#include <memory>
#include <typeinfo>
#include <vector>

namespace clew {

/// What other layers keep in a state: files, input positions, a goal's progress. Copying it forks it,
/// and `relocate` passes every term and every `Shared` that it holds through the relocator.
template <class T>
concept Component = std::copy_constructible<T> && requires(T component, Relocator& relocator) {
  component.relocate(relocator);
};

/// At most one component of each type, shared between copies until one edits it.
class Components {
public:
  template <Component T>
  const T* find() const {
    for (const Shared<Holder>& holder : holders_)
      if (holder->type == &typeid(T)) return &static_cast<const Held<T>&>(*holder->held).component;
    return nullptr;
  }

  /// This state's own copy, made by default if there is none. A fork ends the reference's life.
  template <Component T>
  T& edit() {
    for (Shared<Holder>& holder : holders_)
      if (holder->type == &typeid(T)) return static_cast<Held<T>&>(*holder.edit().held).component;
    holders_.push_back(Shared<Holder>::make(&typeid(T), std::make_unique<Held<T>>()));
    return edit<T>();
  }

  void relocate(Relocator& relocator) {
    for (Shared<Holder>& shared : holders_)
      relocator.move(shared, [&](Holder& holder) { holder.held->relocate(relocator); });
  }

private:
  struct Any {
    virtual ~Any() = default;
    virtual std::unique_ptr<Any> clone() const = 0;
    virtual void relocate(Relocator& relocator) = 0;
  };
  template <class T>
  struct Held final : Any {
    T component{};
    std::unique_ptr<Any> clone() const override { return std::make_unique<Held>(*this); }
    void relocate(Relocator& relocator) override { component.relocate(relocator); }
  };
  struct Holder {
    const std::type_info* type = nullptr;
    std::unique_ptr<Any> held;
    Holder() = default;
    Holder(const std::type_info* type, std::unique_ptr<Any> held) : type(type), held(std::move(held)) {}
    Holder(const Holder& other) : type(other.type), held(other.held->clone()) {}
  };

  std::vector<Shared<Holder>> holders_;
};

} // namespace clew
