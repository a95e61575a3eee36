#pragma once

#include "base/blob.h"
#include "cpu/fields.h"
#include "term/store.h"

#include <span>
#include <typeinfo>
#include <vector>

namespace clew {

/// What other layers keep in a state: files, input positions, a goal's progress. Copying it forks it.
/// It may have a `relocate` or a `merge` of its own, in place of what its fields give.
template <class T>
concept Component = std::copy_constructible<T> && std::default_initializable<T> && HasFields<T>;

/// At most one component of each type, shared between copies until one edits it.
class Components {
public:
  template <Component T>
  const T* find() const {
    for (const Shared<Holder>& holder : holders())
      if (holder->type == &typeid(T)) return &static_cast<const Held<T>&>(*holder->held).component;
    return nullptr;
  }

  /// This state's own copy, made by default if there is none. A fork ends the reference's life.
  template <Component T>
  T& edit() {
    for (Shared<Holder>& holder : holders_.edit())
      if (holder->type == &typeid(T)) return static_cast<Held<T>&>(*holder.edit().held).component;
    holders_.edit().push_back(Shared<Holder>::make(&typeid(T), std::make_unique<Held<T>>()));
    return edit<T>();
  }

  template <Component T>
  void erase() {
    if (!find<T>()) return;
    std::erase_if(holders_.edit(), [](const Shared<Holder>& holder) { return holder->type == &typeid(T); });
  }

  void relocate(Relocator& relocator);
  bool operator==(const Components& other) const;
  bool merge(const Components& other, Value guard);

private:
  struct Any {
    virtual ~Any() = default;
    virtual std::unique_ptr<Any> clone() const = 0;
    virtual void relocate(Relocator& relocator) = 0;
    virtual bool equals(Any& same_type) = 0;
    virtual bool merge(Any& same_type, Value guard) = 0;
  };
  struct Holder {
    const std::type_info* type = nullptr;
    std::unique_ptr<Any> held;
    Holder() = default;
    Holder(const std::type_info* type, std::unique_ptr<Any> held) : type(type), held(std::move(held)) {}
    Holder(const Holder& other) : type(other.type), held(other.held->clone()) {}
    Holder(Holder&&) = default;
  };
  const Shared<Holder>* twin_of(const Holder& holder) const;

  template <class T>
  struct Held final : Any {
    T component{};
    std::unique_ptr<Any> clone() const override { return std::make_unique<Held>(*this); }
    void relocate(Relocator& relocator) override { relocate_fields(component, relocator); }
    bool equals(Any& same_type) override {
      return same_fields(component, static_cast<Held&>(same_type).component);
    }
    bool merge(Any& same_type, Value guard) override {
      return merge_fields(component, static_cast<Held&>(same_type).component, guard);
    }
  };

  using Holders = std::vector<Shared<Holder>>;
  std::span<const Shared<Holder>> holders() const {
    return holders_ ? std::span(*holders_) : std::span<const Shared<Holder>>();
  }

  Shared<Holders> holders_;
};

} // namespace clew
