#pragma once

#include "search/cluster/channel.h"
#include "search/cluster/messages.h"

namespace clew {

/// The depot of a cluster's worker, which has one thread: the coordinator at the other end of the channel.
/// Its functions throw `UserError`.
class RemoteDepot final : public Depot {
public:
  /// Joins the cluster.
  RemoteDepot(Channel channel, std::string_view release);

  /// What the coordinator was given for its workers.
  const std::string& command() const { return command_; }
  std::string ask_for_file(std::string_view question) const {
    return ask(request(Request::File).text(question));
  }
  void fail(std::string_view message) const { channel_.send(request(Request::Fail).text(message).bytes); }
  void report_full() const { channel_.send(request(Request::Full).bytes); }

  Opening open(const std::string& search, Listener listener) override;
  Reply exchange(Update update) override;
  bool follows_all() const override { return true; }
  uint64_t new_bundle() override { return next_bundle_++; }
  /// Only how many workers are busy.
  SearchStats others() const override { return {.workers = busy_workers_}; }
  double earlier_seconds() const override { return earlier_seconds_; }

private:
  std::string ask(const Packer& question) const;

  Channel channel_;
  std::string command_;
  uint64_t next_bundle_ = 0;
  double earlier_seconds_ = 0;
  Listener listener_;
  std::atomic<uint64_t> busy_workers_{0};
  bool is_over_ = false;
};

} // namespace clew
