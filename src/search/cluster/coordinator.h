#pragma once

#include "search/cluster/channel.h"
#include "search/cluster/messages.h"
#include "search/store/journal.h"

#include <chrono>
#include <deque>

namespace clew {

/// Has a cluster's workers do the searches of this process, whose own worker only begins each.
///
/// The driver at the other end of the channel starts workers, carries their messages and says when one is
/// lost. All that they do is in the journal, so a lost one costs only what it has not told.
class Coordinator final : public Depot {
public:
  struct Setup {
    std::string release; ///< that the workers must have
    std::string command; ///< for them
    std::function<std::string(std::string_view)> answer_for_file;
  };
  /// The journal outlives it.
  Coordinator(Channel channel, Journal& journal, StopFlag& stop, Setup setup)
      : channel_(channel), journal_(journal), stop_(stop), setup_(std::move(setup)) {}

  Opening open(const std::string& search, Listener listener) override;
  /// Once the worker is idle, this serves the others until the search is over or stopped.
  Reply exchange(Update update) override;
  bool follows_all() const override { return true; }
  uint64_t new_bundle() override { return journal_.new_bundle(); }
  SearchStats others() const override;
  double earlier_seconds() const override { return journal_.earlier_seconds(); }
  Journal* journal() override { return &journal_; }

private:
  using Slot = Stock::Holder;
  struct Member {
    std::optional<std::string> search; ///< that it has opened
    size_t notes_seen = 0;
    size_t room = 0; ///< while it waits for routes
  };
  struct Shared {
    Notes notes;
    std::vector<Slot> authors;
  };

  void serve();
  void handle(Slot slot, std::string_view message);
  void join(Slot slot, std::string_view release);
  void admit(Slot slot, const std::string& search);
  void take(Slot slot, Update update);
  void lose(Slot slot);
  void feed_idle();
  void answer(Slot slot, const Packer& message) const;
  void answer_with_notes(Slot slot, Packer message);
  void reply(Slot slot, const Reply& reply);

  Channel channel_;
  Journal& journal_;
  StopFlag& stop_;
  Setup setup_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();

  std::string search_;
  Listener listener_;
  std::map<std::string, Shared> shared_; ///< by search
  std::map<Slot, Member> members_;
  std::deque<Slot> idle_;
  std::optional<Slot> leader_;
  std::atomic<uint64_t> workers_{0};
};

} // namespace clew
