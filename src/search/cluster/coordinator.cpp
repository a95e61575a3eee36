#include "search/cluster/coordinator.h"

#include "base/text.h"

#include <cstring>
#include <utility>

namespace clew {
namespace {

/// What the driver sends starts with this, and what it is sent with the worker alone.
struct [[gnu::packed]] Envelope {
  enum class Event : uint8_t { Message, Lost, Error };
  uint16_t worker;
  Event event;
};

/// For each worker, to number its bundles with.
constexpr uint64_t many_bundles = uint64_t{1} << 28;

} // namespace

Depot::Opening Coordinator::open(const std::string& search, Listener listener) {
  search_ = search;
  listener_ = std::move(listener);
  leader_.reset();
  Shared& shared = shared_[search];
  const Opening opening = journal_.open(search, [&](const Note& note, bool is_known) {
    if (note.is_shared) shared.notes.push_back(note), shared.authors.push_back(Stock::local);
    return listener_(note, is_known);
  });
  return {.has_begun = opening.has_begun, .leads = false};
}

SearchStats Coordinator::others() const {
  SearchStats stats = journal_.others();
  stats.workers = workers_;
  return stats;
}

Reply Coordinator::exchange(Update update) {
  const bool is_idle = update.is_idle;
  for (const Note& note : update.notes)
    if (note.is_shared)
      shared_[search_].notes.push_back(note), shared_[search_].authors.push_back(Stock::local);
  update.room = 0;
  if (journal_.exchange(std::move(update)).is_over) return {.is_over = true};
  if (!is_idle) return {.demand = Reply::Demand::All};
  serve();
  return {.is_over = !stop_.raised()};
}

void Coordinator::serve() {
  while (journal_.stock().open() > 0) {
    const std::optional<std::string> message = channel_.receive(stop_);
    if (!message) return;
    Envelope envelope{};
    Unpacker::expect(message->size() >= sizeof envelope);
    std::memcpy(&envelope, message->data(), sizeof envelope);
    const std::string_view body = std::string_view(*message).substr(sizeof envelope);
    if (envelope.event == Envelope::Event::Error) throw UserError("{}", escaped(body));
    const Slot slot = Stock::first_remote + envelope.worker;
    envelope.event == Envelope::Event::Lost ? lose(slot) : handle(slot, body);
    workers_ = members_.size();
    feed_idle();
  }
  for (const Slot slot : std::exchange(idle_, {})) reply(slot, {.is_over = true});
}

void Coordinator::handle(Slot slot, std::string_view message) {
  Unpacker from(message);
  switch (static_cast<Request>(from.below(static_cast<uint64_t>(Request::Count)))) {
  case Request::Join: return join(slot, from.text());
  case Request::File: return answer(slot, {setup_.answer_for_file(from.text())});
  case Request::Open: return admit(slot, std::string(from.text()));
  case Request::Exchange: return take(slot, unpack_update(from));
  case Request::Full: return stop_.raise(StopCause::Memory);
  default: throw UserError("a worker of the cluster has failed: {}", escaped(from.text()));
  }
}

void Coordinator::join(Slot slot, std::string_view release) {
  if (release != setup_.release)
    throw UserError("a node of the cluster has clew {}, and this is {}", escaped(release), setup_.release);
  members_[slot] = {};
  const std::chrono::duration<double> since = std::chrono::steady_clock::now() - start_;
  answer(slot, Packer()
                   .text(setup_.command)
                   .number(journal_.new_bundles(many_bundles))
                   .number(static_cast<uint64_t>(1000 * (earlier_seconds() + since.count()))));
}

/// A worker goes through the same searches as this process, and learns from the notes how earlier ones ended.
void Coordinator::admit(Slot slot, const std::string& search) {
  if (!shared_.contains(search))
    throw UserError("a worker of the cluster has come to another search, {}", escaped(search));
  members_.at(slot) = {search};
  if (search == search_ && !leader_) leader_ = slot;
  answer_with_notes(slot, Packer().number(leader_ == slot).number(search != search_));
}

void Coordinator::take(Slot slot, Update update) {
  Member& member = members_.at(slot);
  if (member.search != search_) return reply(slot, {.is_over = true});
  std::erase_if(update.notes, [&](const Note& note) { return !listener_(note, false); });
  for (const Note& note : update.notes)
    if (note.is_shared) shared_[search_].notes.push_back(note), shared_[search_].authors.push_back(slot);
  // The listener may have been cut short, and then the path must show the same again.
  if (stop_.raised()) {
    std::erase_if(update.notes, [](const Note& note) { return note.kind == Note::counts; });
    update = {.notes = std::move(update.notes),
              .done = stop_.cause() == StopCause::Finished ? update.done : SearchStats()};
  }
  const bool is_idle = update.is_idle;
  if (is_idle) member.room = update.room;
  if (is_idle || !idle_.empty()) update.room = 0;
  Reply result = journal_.exchange_for(slot, std::move(update));
  if (is_idle) return idle_.push_back(slot);
  if (idle_.size() > journal_.stock().stored()) result.demand = Reply::Demand::Some;
  reply(slot, result);
}

void Coordinator::lose(Slot slot) {
  journal_.take_back(slot);
  members_.erase(slot);
  std::erase(idle_, slot);
  if (leader_ == slot) leader_.reset();
}

void Coordinator::feed_idle() {
  for (; !idle_.empty() && journal_.stock().stored() > 0; idle_.pop_front()) {
    const size_t share = (journal_.stock().stored() + idle_.size() - 1) / idle_.size();
    reply(idle_.front(),
          journal_.exchange_for(idle_.front(), {.room = std::min(share, members_.at(idle_.front()).room)}));
  }
}

void Coordinator::answer(Slot slot, const Packer& message) const {
  const uint16_t worker = slot - Stock::first_remote;
  channel_.send(std::string(reinterpret_cast<const char*>(&worker), sizeof worker) + message.bytes);
}

void Coordinator::answer_with_notes(Slot slot, Packer message) {
  Member& member = members_.at(slot);
  const Shared& shared = shared_.at(*member.search);
  // One that has just come may have the number of a lost one.
  const bool is_new = member.notes_seen == 0;
  Notes unseen;
  for (; member.notes_seen < shared.notes.size(); ++member.notes_seen)
    if (is_new || shared.authors[member.notes_seen] != slot)
      unseen.push_back(shared.notes[member.notes_seen]);
  pack_notes(message, unseen);
  answer(slot, message);
}

void Coordinator::reply(Slot slot, const Reply& reply) {
  Packer message;
  pack_reply(message, reply);
  message.number(members_.size() - idle_.size());
  answer_with_notes(slot, std::move(message));
}

} // namespace clew
