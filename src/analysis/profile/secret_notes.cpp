// What a search has learnt of secrets, as the notes of a checkpoint.
#include "analysis/profile/secrets.h"

#include "analysis/input_packing.h"

namespace clew::profiling {

std::string SecretWatch::summary() const {
  Packer body;
  for (const std::string& place : {undecided_[0], undecided_[1], hint_}) body.text(place);
  body.number(differs_[0]).number(differs_[1]).number(secret_parts_paths_).number(has_symbolic_address_);
  if (footprint_) body.number(*knowledge_).number(footprint_->branches).number(footprint_->addresses);
  return body.bytes;
}

void SecretWatch::take_notes(Notes& notes) {
  const std::lock_guard lock(mutex_);
  for (const auto& [site, leak] : leaks_) {
    if (!noted_leaks_.insert(site).second) continue;
    Packer body;
    body.number(site.first).number(leak.kind == Leak::Kind::Address).number(leak.address);
    body.text(leak.place).text(leak.function).text(leak.source);
    for (const Launch& input : leak.inputs) pack_inputs(body, input);
    notes.push_back({"leak", std::move(body.bytes)});
  }
  if (summary() != noted_summary_) notes.push_back({"secrecy", noted_summary_ = summary(), false});
}

bool SecretWatch::on_note(const Note& note) {
  Unpacker from(note.body);
  if (note.kind == "leak") {
    const uint64_t pc = from.number();
    Leak leak{from.flag() ? Leak::Kind::Address : Leak::Kind::Branch,
              from.number(),
              from.printable(),
              from.printable(),
              from.printable(),
              {unpack_inputs(from, launch_), unpack_inputs(from, launch_)}};
    const std::pair site(pc, leak.kind);
    noted_leaks_.insert(site);
    return leaks_.try_emplace(site, std::move(leak)).second;
  }
  if (note.kind != "secrecy") return false;
  for (std::string* place : {&undecided_.front(), &undecided_.back(), &hint_})
    if (std::string told = from.printable(); place->empty()) *place = std::move(told);
  for (bool& differs : differs_) differs |= from.flag();
  for (std::atomic<bool>* flag : {&secret_parts_paths_, &has_symbolic_address_})
    if (from.flag()) *flag = true;
  if (!from.is_over()) {
    const uint64_t knowledge = from.number();
    compare_ending(knowledge, {from.number(), from.number()});
  }
  const std::string before = std::exchange(noted_summary_, summary());
  return before != noted_summary_;
}

} // namespace clew::profiling
