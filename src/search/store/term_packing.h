#pragma once

#include "search/store/packing.h"
#include "term/store.h"
#include "term/value.h"

#include <boost/unordered/unordered_flat_map.hpp>

namespace clew {

/// Lists terms, each after its operands. Operations go by their names, so that later releases can read them.
class TermPacker {
public:
  /// Returns its place in the list.
  size_t add(Term term);
  std::string finish() const { return Packer().number(places_.size()).bytes + list_.bytes; }

private:
  void write(Term term);

  Packer list_;
  boost::unordered_flat_map<Term, size_t> places_;
  std::vector<Op> operations_;
  boost::unordered_flat_map<const Table*, size_t> tables_;
};

/// Throws `UserError`.
std::vector<Term> unpack_terms(Unpacker& from, TermStore& store);

} // namespace clew
