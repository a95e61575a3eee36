#include "analysis/explore/seeds.h"

#include "analysis/explore/harness.h"
#include "analysis/explore/ktest_inputs.h"
#include "analysis/solve/bounds.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <filesystem>

namespace clew {
namespace {

namespace fs = std::filesystem;

constexpr size_t largest_seed = 1 << 20;
constexpr std::string_view own_name = "clew";

bool is_ktest(const fs::path& path) { return path.extension() == ".ktest"; }

/// In order of name. A fuzzer may change the folder meanwhile.
std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator next(folder, error); !error && next != fs::directory_iterator();
       next.increment(error))
    if (!next->path().filename().native().starts_with('.')) paths.push_back(next->path());
  std::ranges::sort(paths);
  return paths;
}

/// The input that a plain file stands for.
InputId sole_input(const Launch& launch) {
  std::vector<InputId> ids;
  for_each_input(launch, [&](InputId id, const Input& input) {
    if (input.is_symbolic() && !is_on_offer(id, input)) ids.push_back(id);
  });
  if (ids.size() != 1 || ids[0].kind == InputId::Kind::Parameter || ids[0].kind == InputId::Kind::Memory)
    throw UserError("a plain file can be a seed only for exactly one symbolic stream, file, argument or "
                    "variable; give .ktest files otherwise");
  return ids[0];
}

} // namespace

std::vector<Launch> launches_for(const Launch& launch, std::span<const ArgumentRange> ranges) {
  constexpr size_t most_launches = 256;
  std::vector<Launch> launches = {launch};
  for (auto range = ranges.rbegin(); range != ranges.rend(); ++range) {
    if (range->least > range->most || range->first + range->most > launch.arguments.size())
      throw UserError("a range of arguments does not fit the arguments that are given");
    if (launches.size() * (range->most - range->least + 1) > most_launches)
      throw UserError("the ranges of arguments make more than {} combinations", most_launches);
    for (const Launch& longer : std::exchange(launches, {}))
      for (size_t count = range->most + 1; count-- > range->least;) {
        std::vector<Input>& arguments = launches.emplace_back(longer).arguments;
        arguments.erase(arguments.begin() + range->first + count,
                        arguments.begin() + range->first + range->most);
      }
  }
  return launches;
}

std::vector<std::string> seed_files(const std::string& given) {
  std::error_code ignored;
  const std::vector<fs::path> paths =
      fs::is_directory(given, ignored) ? entries_of(given) : std::vector<fs::path>{given};
  // KLEE's output folder has much else in it.
  const bool has_ktests = std::ranges::any_of(paths, is_ktest);
  std::vector<std::string> files;
  for (const fs::path& path : paths)
    if (!fs::is_directory(path, ignored) && is_ktest(path) == has_ktests) files.push_back(path);
  if (files.empty()) throw UserError("there are no seeds in {}", escaped(given));
  return files;
}

Seeds::Seeds(std::span<const Launch> launches, const ExploreOptions& options)
    : launches_(launches), sync_folder_(options.sync_folder) {
  for (const std::string& given : options.seeds)
    for (const std::string& path : seed_files(given)) {
      const auto file = Blob::of_file(path);
      if (file->bytes().size() > largest_seed)
        throw UserError("the seed {} has more than 1 MiB", escaped(path));
      given_.push_back(is_ktest(path) ? ktest_seed(path) : plain_seed(file->text()));
      given_.back().number = given_.size() - 1;
    }
  if (options.only_seeds && given_.empty()) throw UserError("--only-seeds needs --seeds");
  if (sync_folder_.empty()) return;
  sole_input(launches_[0]);
  const fs::path queue = fs::path(sync_folder_) / own_name / "queue";
  make_folder(queue);
  for (const fs::path& path : entries_of(queue))
    shared_ = std::max<size_t>(
        shared_, std::strtoul(path.filename().c_str() + std::min<size_t>(3, path.filename().native().size()),
                              nullptr, 10) +
                     1);
  poll();
}

Seed Seeds::seed_of(size_t variant,
                    const std::function<std::string(const Launch&, InputId)>& bytes_for) const {
  Seed seed{launches_[variant], {}, variant};
  Launch& launch = seed.concrete;
  if (launch.connection && is_on_offer({InputId::Kind::Connection}, *launch.connection))
    launch.connection.reset();
  std::erase_if(launch.datagrams,
                [](const Input& input) { return is_on_offer({InputId::Kind::Datagram}, input); });
  seed.traced = launch;
  for_each_input(launch, [&](InputId id, Input& input) {
    if (!input.is_symbolic()) return;
    std::string bytes = bytes_for(launches_[variant], id);
    if (extent_of(launch, id) == Extent::Terminated) bytes.resize(std::min(bytes.find('\0'), bytes.size()));
    *find_input(seed.traced, id) = {.bound = bytes.size(), .traced = bytes};
    input = {.bytes = std::move(bytes), .generated = true};
  });
  if (launch.has_symbolic_input()) throw UserError("a seed cannot give symbolic numbers their values");
  return seed;
}

Seed Seeds::plain_seed(std::string_view bytes) const {
  sole_input(launches_[0]);
  return seed_of(0, [&](const Launch&, InputId) { return std::string(bytes); });
}

Seed Seeds::ktest_seed(const std::string& path) const {
  KTest test = read_ktest(Blob::of_file(path)->text(), path);
  const auto find = [&](const std::string& name) {
    return std::ranges::find(test.objects, name, &KTest::Object::name);
  };
  ptrdiff_t count = 0;
  while (find(argument_object(count)) != test.objects.end()) ++count;
  const auto fitting = std::ranges::find(launches_, count, [](const Launch& launch) {
    return std::ranges::count_if(launch.arguments, &Input::is_symbolic);
  });
  if (fitting == launches_.end())
    throw UserError("{} has {} symbolic arguments; give the options that it was made with", escaped(path),
                    count);
  size_t arguments = 0;
  Seed seed = seed_of(fitting - launches_.begin(), [&](const Launch& launch, InputId id) {
    const auto object = find(id.kind == InputId::Kind::Argument ? argument_object(arguments++)
                             : id.kind == InputId::Kind::File   ? file_object(launch.files[id.index].name)
                                                                : input_key(launch, id));
    if (object == test.objects.end()) return std::string();
    std::string bytes = std::move(object->bytes);
    const std::string status = status_object(object->name);
    test.objects.erase(object);
    if (const auto found = find(status); found != test.objects.end()) test.objects.erase(found);
    return bytes;
  });
  seed.objects = test.objects;
  set_harness_objects(seed.concrete, test.objects);
  return seed;
}

std::optional<Seed> Seeds::take() {
  const std::lock_guard lock(mutex_);
  if (taken_ < given_.size()) return given_[taken_++];
  if (waiting_.empty()) return std::nullopt;
  Seed seed = std::move(waiting_.front());
  waiting_.pop_front();
  return seed;
}

bool Seeds::poll() {
  const std::lock_guard lock(mutex_);
  for (const fs::path& fuzzer : entries_of(sync_folder_))
    for (const fs::path& path :
         fuzzer.filename() == own_name ? std::vector<fs::path>() : entries_of(fuzzer / "queue")) {
      if (!path.filename().native().starts_with("id") || seen_.contains(path)) continue;
      std::shared_ptr<const Blob> file;
      try {
        file = Blob::of_file(path);
      } catch (const UserError&) {
        // The fuzzer removes a file before it writes a trimmed one.
        continue;
      }
      if (file->bytes().empty()) continue;
      seen_.insert(path);
      waiting_.push_back(plain_seed(file->text().substr(0, largest_seed)));
    }
  return !waiting_.empty();
}

void Seeds::share(const Test& test) {
  if (sync_folder_.empty() || test.is_seed) return;
  const std::lock_guard lock(mutex_);
  const fs::path own = fs::path(sync_folder_) / own_name, draft = own / "draft";
  const Input* input = find_input(test.launch, sole_input(launches_[0]));
  // The fuzzer must never see a part of a file.
  write_file(draft, input->bytes);
  std::error_code error;
  fs::rename(draft, own / "queue" / fmt::format("id:{:06},clew", shared_++), error);
  if (error) throw UserError("cannot write to the queue in {}: {}", escaped(own.native()), error.message());
}

} // namespace clew
