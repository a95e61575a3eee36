#pragma once

#include "search/store/checkpoint.h"
#include "search/store/packing.h"
#include "search/store/stock.h"

#include <atomic>

namespace clew {

/// A depot on this machine's disk. Its functions throw `UserError`.
class Journal final : public Depot {
public:
  /// One that takes only the states that do not fit in memory, in a temporary file.
  Journal() = default;
  /// A checkpoint. One that it `resumes` is checked whole, and is not changed before something is added.
  Journal(const std::string& folder, bool resumes);
  /// A new checkpoint in which no search has begun is removed, so that a command with a mistake leaves none.
  ~Journal() override;

  Opening open(const std::string& search, Listener listener) override;
  Reply exchange(Update update) override { return exchange_for(Stock::local, std::move(update)); }
  bool follows_all() const override { return checkpoint_.has_value(); }
  uint64_t new_bundle() override { return new_bundles(1); }
  SearchStats others() const override;
  double earlier_seconds() const override { return earlier_seconds_; }
  Journal* journal() override { return this; }

  Reply exchange_for(Stock::Holder holder, Update update);
  /// The first of `count` ids.
  uint64_t new_bundles(uint64_t count) { return next_bundle_.fetch_add(count); }
  /// Stores again what a worker had.
  void take_back(Stock::Holder holder);
  const Stock& stock() const { return current_->stock; }

  /// Facts about the whole command, of which the last of each name counts.
  void remember(const std::string& name, const std::string& value);
  std::optional<std::string> recall(const std::string& name) const;
  /// Those whose names start so, by the rest of their names.
  std::map<std::string, std::string> recall_all(const std::string& prefix) const;
  /// Of all searches, in the checkpoint as it was opened.
  size_t earlier_notes(const std::string& kind) const;
  const Checkpoint* checkpoint() const { return checkpoint_ ? &*checkpoint_ : nullptr; }
  /// Returns once the disk has everything.
  void flush();

private:
  struct Saved {
    Stock stock;
    SearchStats done;
    bool has_begun = false;
    bool is_over = false;
  };

  uint64_t check_notes();
  void load();
  void store(const std::string& search, Saved& saved, Stock::Holder holder, Update& update);
  void write_progress(RecordFile& file, const std::string& search, const Update& update) const;
  void compact();
  void count_stock();

  std::optional<Checkpoint> checkpoint_;
  std::shared_ptr<RecordFile> routes_, notes_;
  uint64_t generation_ = 0;
  std::exception_ptr failure_; ///< after which nothing more is written
  bool is_unused_ = false;

  std::map<std::string, Saved> searches_;
  std::string search_;
  Saved* current_ = nullptr;
  std::map<std::string, std::string> facts_;
  std::map<std::string, size_t> earlier_notes_;
  double earlier_seconds_ = 0;
  std::atomic<uint64_t> next_bundle_{1};

  mutable std::mutex writing_; ///< since any thread may `remember`
  mutable std::mutex mutex_;
  SearchStats others_;
};

void pack_counts(Packer& into, const SearchStats& stats);
SearchStats unpack_counts(Unpacker& from);
void pack_tickets(Packer& into, std::vector<uint64_t> tickets);
std::vector<uint64_t> unpack_tickets(Unpacker& from);
void pack_note(Packer& into, const Note& note);
Note unpack_note(Unpacker& from);

} // namespace clew
