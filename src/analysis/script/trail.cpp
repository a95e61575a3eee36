#include "analysis/script/trail.h"

#include "cpu/halt.h"

#include <algorithm>

namespace clew::script {
namespace {

using Pieces = std::vector<Output::Piece>;

/// Adds the pieces from `first` on, as text that is there only if `guard` holds.
void append_guarded(Pieces& into, const Pieces& pieces, size_t first, size_t skipped_text, Value guard) {
  for (const Output::Piece& piece : std::span(pieces).subspan(first)) {
    std::vector<Value> letters;
    for (const char letter : std::string_view(piece.text).substr(std::exchange(skipped_text, 0)))
      letters.emplace_back(letter, 8);
    const Value size(letters.size(), 32), none(0, 32);
    into.push_back({"", std::move(letters), ite(guard, size, none)});
    into.push_back({"", piece.bytes, ite(guard, piece.count, none)});
  }
}

void merge_pieces(Pieces& own, const Pieces& theirs, Value guard) {
  if (own == theirs) return;
  const size_t same = std::ranges::mismatch(own, theirs).in1 - own.begin();
  Pieces both(own.begin(), own.begin() + static_cast<ptrdiff_t>(same));
  size_t shared_text = 0;
  if (same < std::min(own.size(), theirs.size())) {
    const std::string& text = own[same].text;
    shared_text = std::ranges::mismatch(text, theirs[same].text).in1 - text.begin();
    both.push_back({text.substr(0, shared_text)});
  }
  append_guarded(both, own, same, shared_text, guard);
  append_guarded(both, theirs, same, shared_text, ~guard);
  own = std::move(both);
}

} // namespace

// A history can be millions of steps long, so its end must not recurse.
Step::~Step() {
  while (previous && previous.use_count() == 1) previous = std::shared_ptr(std::move(previous->previous));
}

bool Trail::merge(const Trail& other, Value /*guard*/) {
  regions = std::max(regions, other.regions);
  is_judged = is_sprinting = false;
  const auto settings = [](const Trail& trail) {
    return std::tie(trail.notes, trail.postponed, trail.is_strict, trail.fills_zeros, trail.is_inspected,
                    trail.makes_files, trail.has_stand_ins);
  };
  return settings(*this) == settings(other);
}

void stop_postponing(State& state) {
  if (!trail_of(state).postponed.is(1))
    state.unchecked = state.unchecked & std::exchange(edit_trail(state).postponed, Value::truth(true));
}

JumpKind kind_of(ir::Jump jump) {
  switch (jump) {
  case ir::Jump::Call: return JumpKind::Call;
  case ir::Jump::Return: return JumpKind::Return;
  case ir::Jump::SystemCall: return JumpKind::SystemCall;
  default: return JumpKind::Boring;
  }
}

bool is_halted(const State& state) {
  const Halt* halt = state.components.find<Halt>();
  return halt && halt->condition.is_symbolic();
}

JumpKind last_jump(const State& state) {
  const Step* last = trail_of(state).last.get();
  return last ? last->kind : JumpKind::Boring;
}

void Output::append(int stream, std::span<const Value> bytes, Value count) {
  Pieces& pieces = stream == 1 ? standard : error;
  if (pieces.empty() || !pieces.back().bytes.empty()) pieces.emplace_back();
  if (count.is_concrete()) bytes = bytes.first(std::min<size_t>(bytes.size(), count.number()));
  Piece& last = pieces.back();
  if (count.is_concrete() && std::ranges::all_of(bytes, &Value::is_concrete)) {
    for (const Value byte : bytes) last.text += static_cast<char>(byte.number());
  } else {
    last.bytes.assign(bytes.begin(), bytes.end());
    last.count = resize(count, 32);
  }
}

bool Output::is_concrete() const {
  const auto is_plain = [](const Piece& piece) { return piece.bytes.empty(); };
  return std::ranges::all_of(standard, is_plain) && std::ranges::all_of(error, is_plain);
}

std::string Output::text(int stream, const Model& model) const {
  std::string all;
  for (const Piece& piece : stream == 1 ? standard : error) {
    all += piece.text;
    for (size_t i = 0, count = std::min<size_t>(model.evaluate(piece.count), piece.bytes.size()); i < count;
         ++i)
      all += static_cast<char>(model.evaluate(piece.bytes[i]));
  }
  return all;
}

bool Output::merge(const Output& other, Value guard) {
  merge_pieces(standard, other.standard, guard);
  merge_pieces(error, other.error, guard);
  return true;
}

} // namespace clew::script
