// Sorting and searching with the program's own comparison.
#include "os/stand_ins/heap.h"

namespace clew::stand_in {
namespace {

/// glibc's merge sort, which is stable and makes these same comparisons. The notes hold the ranges that are
/// still to be merged, the next one last, and then how far that has come.
class Sorter {
public:
  explicit Sorter(Call& call)
      : call_(call), base_(call.pointer(0)), count_(call.pointer(1)), size_(call.pointer(2)),
        comparison_(call.pointer(3)) {}

  void sort() {
    if (count_ < 2 || size_ == 0) return;
    if (call_.frame().notes.empty()) {
      call_.machine.check_access(base_, count_ * size_, Write);
      const uint64_t spare = Heap(call_).allocate(count_ * size_);
      notes() = {call_.word(spare)};
      plan(0, count_);
      notes().insert(notes().end(), 2, call_.word(0));
    }
    while (notes().size() > 3) step();
    Heap(call_).free(notes()[0].number());
  }

private:
  std::vector<Value>& notes() { return call_.frame().notes; }
  uint64_t from_end(size_t index) { return notes().end()[-1 - index].number(); }

  void plan(uint64_t start, uint64_t count) {
    if (count < 2) return;
    notes().insert(notes().end(), {call_.word(start), call_.word(count)});
    plan(start + count / 2, count - count / 2);
    plan(start, count / 2);
  }

  Value are_alike(uint64_t a, uint64_t b) const {
    Value is_same = Value::truth(true);
    for (uint64_t i = 0; i < size_ && !is_same.is(0); ++i)
      is_same =
          is_same & eq(call_.machine.load(call_.word(a + i), 1), call_.machine.load(call_.word(b + i), 1));
    return is_same;
  }

  void step() {
    const uint64_t start = base_ + from_end(3) * size_, count = from_end(2), left = from_end(1),
                   right = from_end(0), half = count / 2;
    const uint64_t spare = notes()[0].number(), a = start + left * size_, b = start + (half + right) * size_;
    if (left == half || half + right == count) {
      call_.copy(spare + (left + right) * size_, a, (half - left) * size_);
      call_.copy(start, spare, (half + right) * size_);
      notes().resize(notes().size() - 4);
      notes().insert(notes().end(), 2, call_.word(0));
      return;
    }
    const Value order = resize(call_.call_program(comparison_, {a, b, call_.argument(4)}), 32);
    // Its sort is not stable. Items that end up side by side are always compared, so no tie goes unseen.
    if (call_.imitates_musl() && !call_.machine.prefer(ne(order, 0) | are_alike(a, b)))
      call_.give_up("the order in which musl leaves items that compare equal");
    const bool is_left = call_.machine.branch(sle(order, 0));
    call_.copy(spare + (left + right) * size_, is_left ? a : b, size_);
    notes().end()[is_left ? -2 : -1] = call_.word((is_left ? left : right) + 1);
    call_.forget();
  }

  Call& call_;
  uint64_t base_, count_, size_, comparison_;
};

Value search(Call& call) {
  for (uint64_t low = 0, high = call.pointer(2); low < high;) {
    const uint64_t middle = (low + high) / 2, item = call.pointer(1) + middle * call.pointer(3);
    const Value order = resize(call.call_program(call.pointer(4), {call.argument(0), item}), 32);
    if (call.machine.branch(eq(order, 0))) return call.word(item);
    call.machine.branch(slt(order, 0)) ? high = middle : low = middle + 1;
  }
  return call.word(0);
}

} // namespace

StandInList sorting_functions() {
  return {{"qsort qsort_r", [](Call& call) { return Sorter(call).sort(), Value(); }}, {"bsearch", search}};
}

} // namespace clew::stand_in
