#pragma once

#include <cstddef>
#include <utility>

namespace clew {

/// A copy-on-write pointer. Its count is not atomic: all copies stay on one thread, and a state
/// that changes threads is rebuilt by a `Relocator` first.
template <class T>
class Shared {
public:
  Shared() = default;
  Shared(const Shared& other) : box_(other.box_) {
    if (box_) ++box_->owners;
  }
  Shared(Shared&& other) noexcept : box_(std::exchange(other.box_, nullptr)) {}
  Shared& operator=(Shared other) noexcept {
    std::swap(box_, other.box_);
    return *this;
  }
  ~Shared() {
    if (box_ && --box_->owners == 0) destroy(box_);
  }

  template <class... Args>
  static Shared make(Args&&... args) {
    Shared made;
    made.box_ = new Box{1, T(std::forward<Args>(args)...)};
    return made;
  }

  explicit operator bool() const { return box_ != nullptr; }
  const T* get() const { return box_ ? &box_->value : nullptr; }
  const T& operator*() const { return box_->value; }
  const T* operator->() const { return &box_->value; }
  size_t owners() const { return box_->owners; }
  bool unique() const { return box_->owners == 1; }
  bool operator==(const Shared& other) const { return box_ == other.box_; }

  /// The value for writing: a private copy if it was shared, a default one if there was none.
  T& edit() {
    if (!box_)
      *this = make();
    else if (!unique())
      *this = make(box_->value);
    return box_->value;
  }

private:
  struct Box {
    size_t owners;
    T value;
  };
  [[gnu::noinline]] static void destroy(Box* box) { delete box; }

  Box* box_ = nullptr;
};

} // namespace clew
