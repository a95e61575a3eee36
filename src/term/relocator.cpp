#include "term/relocator.h"

#include "term/store.h"
#include "term/walk.h"

#include <boost/unordered/unordered_flat_map.hpp>
#include <unordered_map>

namespace clew {

struct Relocator::Parts {
  TermStore& target;
  boost::unordered_flat_map<Term, Term> twins;
  std::unordered_map<const void*, std::any> memos;
};

Relocator::Relocator(TermStore& target) : parts_(new Parts{target, {}, {}}) {}
Relocator::~Relocator() = default;

Term Relocator::copy(Term term) {
  if (!term || &term->store() == &parts_->target) return term;
  auto& twins = parts_->twins;
  walk(
      term, [&](Term original) { return twins.contains(original); },
      [&](Term original) {
        Term operands[3] = {};
        for (unsigned i = 0; i < original->arity; ++i) operands[i] = twins.at(original->operands[i]);
        twins.emplace(original, parts_->target.adopt(original, operands));
      });
  return twins.at(term);
}

std::any& Relocator::memo(const void* original) { return parts_->memos[original]; }

} // namespace clew
