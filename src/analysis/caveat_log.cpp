#include "analysis/caveat_log.h"

#include "cpu/machine.h"
#include "search/store/packing.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {

bool CaveatLog::admits(const Caveat& caveat) {
  constexpr size_t most_gaps = 20;
  const bool is_gap = caveat.kind == Caveat::Kind::Gap;
  const bool is_first_shortcut =
      caveat.cause == Caveat::Cause::Shortcut && !std::exchange(has_shortcuts_, true);
  if (std::ranges::any_of(entries_, [&](const Entry& entry) { return entry.caveat.what == caveat.what; }))
    return false;
  if (is_gap && gaps_ >= most_gaps && !is_first_shortcut) {
    is_cut_short_ = true;
    return false;
  }
  gaps_ += is_gap;
  return true;
}

void CaveatLog::on_caveat(Machine& machine, const Caveat& caveat) {
  const std::lock_guard lock(mutex_);
  if (!admits(caveat)) return;
  const bool is_gap = caveat.kind == Caveat::Kind::Gap;
  entries_.push_back({caveat, is_gap ? engine_.platform->locate(machine.state()) : Location{}, "",
                      !is_gap || !engine_.stop.raised()});
}

std::string CaveatLog::place_of(const Entry& entry) const {
  return entry.caveat.kind == Caveat::Kind::Gap && entry.place.empty()
             ? engine_.places.describe(entry.location)
             : entry.place;
}

void CaveatLog::take_notes(Notes& notes) {
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_)
    if (const Caveat& caveat = entry.caveat; std::exchange(entry.needs_note, false))
      notes.push_back({caveat.kind == Caveat::Kind::Gap ? "gap" : "assumption",
                       Packer()
                           .text(caveat.what)
                           .text(caveat.advice)
                           .number(caveat.cause == Caveat::Cause::Shortcut)
                           .text(place_of(entry))
                           .bytes});
}

bool CaveatLog::on_note(const Note& note) {
  if (note.kind != "gap" && note.kind != "assumption") return false;
  Unpacker from(note.body);
  const Caveat caveat{note.kind == "gap" ? Caveat::Kind::Gap : Caveat::Kind::Assumption, from.printable(),
                      from.printable(), from.flag() ? Caveat::Cause::Shortcut : Caveat::Cause::Other};
  const std::lock_guard lock(mutex_);
  if (!admits(caveat)) return false;
  entries_.push_back({caveat, {}, from.printable()});
  return true;
}

std::vector<std::string> CaveatLog::describe(Caveat::Kind kind, std::optional<Caveat::Cause> left_out) const {
  std::vector<std::string> sentences;
  for (const Entry& entry : entries_) {
    const Caveat& caveat = entry.caveat;
    if (caveat.kind != kind || caveat.cause == left_out) continue;
    std::string& sentence = sentences.emplace_back(caveat.what);
    if (kind == Caveat::Kind::Gap) sentence += fmt::format(", at {}", place_of(entry));
    if (!caveat.advice.empty()) sentence += "; " + caveat.advice;
  }
  if (kind == Caveat::Kind::Gap && is_cut_short_) sentences.emplace_back("further causes are not listed");
  return sentences;
}

} // namespace clew
