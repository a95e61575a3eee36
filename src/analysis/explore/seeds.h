// Inputs to start from: the user's, and those of a fuzzer that runs beside the search.
#pragma once

#include "analysis/explore/explore.h"
#include "os/input/input_list.h"

#include <deque>
#include <mutex>
#include <set>

namespace clew {

/// One launch for each number of arguments.
std::vector<Launch> launches_for(const Launch& launch, std::span<const ArgumentRange> ranges);

/// The files that one --seeds stands for, in order. Throws `UserError` if there are none.
std::vector<std::string> seed_files(const std::string& given);

struct Seed {
  Launch concrete;
  Launch traced;      ///< the same, but its bytes are variables that start with those values
  size_t variant = 0; ///< of the launches
  std::vector<KTest::Object> objects;
  std::optional<size_t> number; ///< among the user's
};

/// Thread-safe.
class Seeds {
public:
  /// Throws `UserError` for a seed or a folder that is of no use.
  Seeds(std::span<const Launch> launches, const ExploreOptions& options);

  std::span<const Seed> given() const { return given_; }
  /// The user's come first.
  std::optional<Seed> take();
  /// Looks for what the fuzzers have added to their queues. Returns whether any seed is waiting.
  bool poll();
  /// Puts a test in Clew's own queue, for the fuzzers to take.
  void share(const Test& test);

private:
  Seed plain_seed(std::string_view bytes) const;
  Seed ktest_seed(const std::string& path) const;
  Seed seed_of(size_t variant, const std::function<std::string(const Launch&, InputId)>& bytes_for) const;

  std::span<const Launch> launches_;
  std::vector<Seed> given_;

  std::string sync_folder_;
  std::mutex mutex_;
  size_t taken_ = 0; ///< of the given
  std::deque<Seed> waiting_;
  std::set<std::string> seen_;
  size_t shared_ = 0;
};

} // namespace clew
