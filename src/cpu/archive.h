#pragma once

#include "base/blob.h"
#include "cpu/fields.h"
#include "term/store.h"

#include <unordered_map>

namespace clew {

/// Turns what has `fields` into bytes and back. The bytes suit only the build that wrote them, and are
/// not checked: they are no file format.
class Archive {
public:
  /// For saving.
  Archive() = default;
  /// For loading, with terms in `store`.
  Archive(std::string saved, TermStore& store) : bytes_(std::move(saved)), store_(&store) {}

  bool is_loading() const { return store_ != nullptr; }
  const std::string& bytes() const { return bytes_; }
  /// Every term that has passed so far, operands first.
  std::span<const Term> terms() const { return terms_; }

  void pass(Value& value);
  /// A host file passes as its path.
  void pass(std::shared_ptr<const Blob>& blob);
  void pass(std::string& text) {
    text.resize(passed(text.size()));
    pass_bytes(text.data(), text.size());
  }

  template <class T>
  void pass(T& whole) {
    if constexpr (requires { whole.serialise(*this); }) {
      whole.serialise(*this);
    } else if constexpr (Plain<T>) {
      pass_bytes(&whole, sizeof whole);
    } else if constexpr (is_a<T, Shared> || is_a<T, std::shared_ptr> || is_a<T, std::optional>) {
      pass_optional(whole);
    } else if constexpr (requires { typename T::mapped_type; }) {
      auto next = whole.begin();
      for (size_t left = passed(whole.size()); left > 0; --left)
        pass(whole[passed(is_loading() ? typename T::key_type() : (next++)->first)]);
    } else {
      if constexpr (is_a<T, std::vector>) whole.resize(passed(whole.size()));
      zip_parts(whole, whole, [&](auto& part, auto&) { return pass(part), true; });
    }
  }

  /// `value` when saving, and what was saved when loading.
  template <class T>
  T passed(T value) {
    pass(value);
    return value;
  }

private:
  void pass_bytes(void* data, size_t size);
  void save_node(Term term);
  void load_node();

  template <class T>
  void pass_optional(T& holder) {
    using Held = std::remove_cvref_t<decltype(*holder)>;
    if (!passed(static_cast<bool>(holder))) return void(holder = {});
    if (!is_loading()) return pass(const_cast<Held&>(*holder));
    Held held{};
    pass(held);
    if constexpr (is_a<T, Shared>)
      holder = T::make(std::move(held));
    else if constexpr (is_a<T, std::shared_ptr>)
      holder = std::make_shared<Held>(std::move(held));
    else
      holder = std::move(held);
  }

  std::string bytes_;
  size_t next_ = 0;
  TermStore* store_ = nullptr;
  std::vector<Term> terms_;
  std::unordered_map<Term, size_t> term_numbers_;
};

} // namespace clew
