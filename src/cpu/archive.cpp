#include "cpu/archive.h"

#include "term/walk.h"

namespace clew {

void Archive::pass_bytes(void* data, size_t size) {
  if (is_loading())
    next_ += bytes_.copy(static_cast<char*>(data), size, next_);
  else
    bytes_.append(static_cast<const char*>(data), size);
}

void Archive::pass(std::shared_ptr<const Blob>& blob) {
  if (!passed(blob != nullptr)) return;
  const std::string path = passed(blob ? blob->path() : std::string());
  std::string text = passed(std::string(blob && path.empty() ? blob->text() : ""));
  if (is_loading()) blob = path.empty() ? Blob::of_bytes(std::move(text)) : Blob::of_file(path);
}

void Archive::save_node(Term term) {
  passed(true);
  passed(*term);
  for (const Term operand : term->children()) passed(term_numbers_.at(operand));
  if (term->kind == NodeKind::Lookup) passed(term->table->entries);
  term_numbers_[term] = terms_.size();
  terms_.push_back(term);
}

void Archive::load_node() {
  Node node = passed(Node{});
  Term operands[3] = {};
  for (unsigned i = 0; i < node.arity; ++i) operands[i] = terms_.at(passed(size_t{0}));
  Table table{};
  if (node.kind == NodeKind::Lookup) {
    pass(table.entries);
    node.table = &table;
  }
  terms_.push_back(store_->adopt(&node, operands));
}

/// A term is its number, after those of its nodes that have not passed before.
void Archive::pass(Value& value) {
  if (passed(value.is_concrete())) {
    const uint64_t number = passed(value.number());
    value = {number, passed(static_cast<uint8_t>(value.width()))};
  } else if (is_loading()) {
    while (passed(false)) load_node();
    value = terms_.at(passed(size_t{0}));
  } else {
    walk(
        value.term(), [&](Term term) { return term_numbers_.contains(term); },
        [&](Term term) { save_node(term); });
    passed(false);
    passed(term_numbers_.at(value.term()));
  }
}

} // namespace clew
