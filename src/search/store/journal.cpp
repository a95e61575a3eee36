#include "search/store/journal.h"

#include <utility>

namespace clew {
namespace {

/// Bundles count only once a record of progress follows them.
enum RecordKind : uint8_t { BundleRecord, ProgressRecord, RecordKinds };

struct Listed {
  uint64_t id, size, offset, bytes;
};

void add_counts(SearchStats& total, const SearchStats& more) {
  for (const auto count : lasting_counts) total.*count += more.*count;
  total.seconds = std::max(total.seconds, more.seconds);
}

} // namespace

void pack_counts(Packer& into, const SearchStats& stats) {
  for (const auto count : lasting_counts) into.number(stats.*count);
  into.number(static_cast<uint64_t>(stats.seconds * 1000));
}

SearchStats unpack_counts(Unpacker& from) {
  SearchStats stats;
  for (const auto count : lasting_counts) stats.*count = from.number();
  stats.seconds = static_cast<double>(from.number()) / 1000;
  return stats;
}

void pack_tickets(Packer& into, std::vector<uint64_t> tickets) {
  std::ranges::sort(tickets);
  into.number(tickets.size());
  for (uint64_t last = 0; const uint64_t ticket : tickets) into.number(ticket - std::exchange(last, ticket));
}

std::vector<uint64_t> unpack_tickets(Unpacker& from) {
  std::vector<uint64_t> tickets(from.count());
  for (uint64_t last = 0; uint64_t & ticket : tickets) ticket = last += from.number();
  return tickets;
}

void pack_note(Packer& into, const Note& note) {
  into.text(note.kind).text(note.body).number(note.is_shared);
}
Note unpack_note(Unpacker& from) { return {std::string(from.text()), std::string(from.text()), from.flag()}; }

Journal::Journal(const std::string& folder, bool resumes) : checkpoint_(std::in_place, folder, resumes) {
  generation_ = checkpoint_->head().generation;
  routes_ = checkpoint_->open_routes(generation_, !resumes);
  notes_ = checkpoint_->open_notes(!resumes);
  if (resumes) load();
  is_unused_ = !resumes;
}

Journal::~Journal() {
  if (is_unused_ && std::uncaught_exceptions() > 0) checkpoint_->remove();
}

/// Returns how far they are intact.
uint64_t Journal::check_notes() {
  uint64_t offset = 0;
  while (notes_->try_read(offset)) {
  }
  if (offset < checkpoint_->head().notes_size) notes_->refuse(offset);
  return offset;
}

void Journal::load() {
  const uint64_t intact_notes = check_notes();
  uint64_t offset = 0, routes_end = 0, notes_end = 0;
  std::vector<Listed> bundles;
  for (uint64_t start = 0; const std::optional<std::string> record = routes_->try_read(offset);
       start = offset) {
    Unpacker from(*record);
    if (from.below(RecordKinds) == BundleRecord) {
      bundles.push_back({from.number(), from.number(), start, offset - start});
      next_bundle_ = std::max(next_bundle_.load(), bundles.back().id + 1);
      continue;
    }
    const uint64_t notes_size = from.number();
    if (notes_size > intact_notes) break;
    Saved& saved = searches_[std::string(from.text())];
    saved.has_begun = true;
    for (const Listed& bundle : std::exchange(bundles, {}))
      saved.stock.add(bundle.id, bundle.size, bundle.offset, bundle.bytes, Stock::disk);
    for (const uint64_t ticket : unpack_tickets(from)) saved.stock.move(ticket, Stock::closed);
    add_counts(saved.done, unpack_counts(from));
    if (from.flag()) saved.is_over = true, saved.stock.close_all();
    earlier_seconds_ = std::max(earlier_seconds_, saved.done.seconds);
    routes_end = offset, notes_end = notes_size;
  }
  if (routes_end < checkpoint_->head().routes_size) routes_->refuse(offset);
  routes_->end_at(routes_end);
  notes_->end_at(notes_end);
  for (offset = 0; offset < notes_end;) {
    const std::string record = notes_->read(offset);
    Unpacker from(record);
    const bool is_fact = from.text().empty();
    Note note = unpack_note(from);
    if (is_fact)
      facts_[note.kind] = std::move(note.body);
    else
      ++earlier_notes_[note.kind];
  }
}

Depot::Opening Journal::open(const std::string& search, Listener listener) {
  current_ = &searches_[search_ = search];
  {
    const std::lock_guard lock(mutex_);
    others_ = current_->done;
  }
  count_stock();
  for (uint64_t offset = 0, end = notes_ ? notes_->size() : 0; offset < end;) {
    const std::string record = notes_->read(offset);
    if (Unpacker from(record); from.text() == search) listener(unpack_note(from), true);
  }
  return {.has_begun = current_->has_begun};
}

void Journal::write_progress(RecordFile& file, const std::string& search, const Update& update) const {
  Packer record;
  record.number(ProgressRecord).number(notes_ ? notes_->size() : 0).text(search);
  pack_tickets(record, update.closed);
  pack_counts(record, update.done);
  file.append(record.number(update.ends_search).bytes);
}

void Journal::store(const std::string& search, Saved& saved, Stock::Holder holder, Update& update) {
  // Those of a search that has been ended are of no more use.
  if (saved.is_over) update.held = update.stored = {}, update.closed = update.returned = {};
  std::vector<Listed> bundles;
  try {
    if (failure_ && (checkpoint_ || !update.stored.empty())) std::rethrow_exception(failure_);
    for (const std::vector<Bundle>* list : {&update.held, &update.stored})
      for (const Bundle& bundle : *list) {
        if (!routes_) routes_ = RecordFile::temporary();
        const uint64_t offset = routes_->append(Packer()
                                                    .number(BundleRecord)
                                                    .number(bundle.id)
                                                    .number(bundle.is_open.size())
                                                    .text(bundle.routes)
                                                    .bytes);
        bundles.push_back({bundle.id, bundle.is_open.size(), offset, routes_->size() - offset});
      }
    if (checkpoint_) {
      for (const Note& note : update.notes) {
        Packer record;
        pack_note(record.text(search), note);
        notes_->append(record.bytes);
      }
      write_progress(*routes_, search, update);
      checkpoint_->publish(generation_, routes_, notes_, false);
    }
  } catch (const UserError& error) {
    if (failure_) throw;
    failure_ = std::make_exception_ptr(
        checkpoint_ && !is_unused_
            ? UserError("{}; the last checkpoint is good, and --resume continues it", error.what())
            : error);
    std::rethrow_exception(failure_);
  }
  for (size_t index = 0; const Listed& bundle : bundles)
    saved.stock.add(bundle.id, bundle.size, bundle.offset, bundle.bytes,
                    index++ < update.held.size() ? holder : Stock::disk);
  for (const uint64_t ticket : update.closed) saved.stock.move(ticket, Stock::closed);
  for (const uint64_t ticket : update.returned) saved.stock.move(ticket, Stock::disk);
  add_counts(saved.done, update.done);
  saved.has_begun = true;
  if (update.ends_search) saved.is_over = true, saved.stock.close_all();
}

/// Copies what is still open to a new file, once that is a small part.
void Journal::compact() {
  constexpr uint64_t slack = 8 << 20;
  uint64_t needed = 0;
  for (const auto& [name, saved] : searches_) needed += saved.stock.bytes();
  if (!routes_ || failure_ || routes_->size() < 3 * needed + slack) return;
  const std::shared_ptr<RecordFile> fresh =
      checkpoint_ ? checkpoint_->open_routes(generation_ + 1, true) : RecordFile::temporary();
  std::vector<std::pair<Stock::Entry*, uint64_t>> moves;
  for (auto& [name, saved] : searches_) {
    Update whole{.done = saved.done, .ends_search = saved.is_over};
    for (auto& [id, entry] : saved.stock.entries()) {
      uint64_t offset = entry.offset;
      moves.emplace_back(&entry, fresh->append(routes_->read(offset)));
      for (size_t index = 0; index < entry.holders.size(); ++index)
        if (entry.holders[index] == Stock::closed) whole.closed.push_back(Bundle::ticket(id, index));
    }
    if (saved.has_begun) write_progress(*fresh, name, whole);
  }
  if (checkpoint_) checkpoint_->publish(generation_ + 1, fresh, notes_, true);
  for (const auto& [entry, offset] : moves) entry->offset = offset;
  routes_ = fresh;
  ++generation_;
}

Reply Journal::exchange_for(Stock::Holder holder, Update update) {
  const std::lock_guard order(writing_);
  store(search_, *current_, holder, update);
  is_unused_ = false;
  compact();
  Stock& stock = current_->stock;
  Reply reply{
      .lent = stock.lend(update.room, holder), .has_more = stock.stored() > 0, .is_over = current_->is_over};
  for (Bundle& bundle : reply.lent) {
    uint64_t offset = stock.entries().at(bundle.id).offset;
    const std::string record = routes_->read(offset);
    Unpacker from(record);
    from.number(), from.number(), from.number();
    bundle.routes = from.text();
  }
  if (holder != Stock::local) {
    const std::lock_guard lock(mutex_);
    add_counts(others_, update.done);
  }
  count_stock();
  return reply;
}

void Journal::take_back(Stock::Holder holder) {
  current_->stock.take_back(holder);
  count_stock();
}

void Journal::count_stock() {
  const std::lock_guard lock(mutex_);
  others_.stored = stock().stored();
  others_.waiting = stock().open() - stock().held_locally();
}

SearchStats Journal::others() const {
  const std::lock_guard lock(mutex_);
  return others_;
}

void Journal::remember(const std::string& name, const std::string& value) {
  const std::lock_guard lock(writing_);
  Update update{.notes = {{name, facts_[name] = value}}};
  store("", searches_[""], Stock::local, update);
}

std::optional<std::string> Journal::recall(const std::string& name) const {
  const std::lock_guard lock(writing_);
  const auto found = facts_.find(name);
  return found == facts_.end() ? std::nullopt : std::optional(found->second);
}

std::map<std::string, std::string> Journal::recall_all(const std::string& prefix) const {
  const std::lock_guard lock(writing_);
  std::map<std::string, std::string> found;
  for (const auto& [name, value] : facts_)
    if (name.starts_with(prefix)) found.emplace(name.substr(prefix.size()), value);
  return found;
}

size_t Journal::earlier_notes(const std::string& kind) const {
  const auto found = earlier_notes_.find(kind);
  return found == earlier_notes_.end() ? 0 : found->second;
}

void Journal::flush() {
  const std::lock_guard lock(writing_);
  if (!checkpoint_) return;
  if (failure_) std::rethrow_exception(failure_);
  checkpoint_->publish(generation_, routes_, notes_, true);
}

} // namespace clew
