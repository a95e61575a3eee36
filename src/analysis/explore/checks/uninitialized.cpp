#include "analysis/explore/checks/uninitialized.h"

#include "analysis/explore/checks/finding.h"
#include "os/input/stream.h"
#include "term/walk.h"

#include <unordered_set>

namespace clew {
namespace {

constexpr unsigned tag_shift = 56;
constexpr uint64_t tag = 0xbe;

bool has_uninitialized(Term root) {
  std::unordered_set<Term> seen;
  bool is_found = false;
  walk(
      root, [&](Term part) { return is_found || seen.contains(part); },
      [&](Term part) {
        seen.insert(part);
        is_found = is_found || (part->is_variable() && part->variable >> tag_shift == tag);
      });
  return is_found;
}

} // namespace

void make_uninitialized(Machine& machine, uint64_t address, uint64_t size) {
  for (uint64_t i = 0; i < machine.memory().accessible(address, std::min(size, page_size), Write); ++i)
    machine.memory().write(
        address + i,
        machine.terms().variable(
            tag << tag_shift | (mix(machine.state().instructions, address + i) & low_mask(tag_shift)), 8));
}

void check_initialized(Machine& machine, Value value, std::string_view use) {
  value = machine.simplify(value);
  if (value.is_symbolic() && has_uninitialized(value.term()) &&
      is_possible(machine, ne(value, machine.state().path.model().evaluate(value))))
    report_finding(machine, {BugKind::UninitializedRead,
                             std::string(use) + " depends on memory that was never written"});
}

} // namespace clew
