#include "base/files.h"
#include "lift/block_file.h"
#include "random_program.h"

#include <cstdlib>
#include <doctest/doctest.h>

namespace clew::test {
namespace {

namespace fs = std::filesystem;

/// Everything that a block says.
std::string describe(const ir::Block& block) {
  std::string text = ir::to_string(block) + block.bytes;
  const auto add = [&](uint64_t number) { text += ' ' + std::to_string(number); };
  add(block.address);
  add(block.guest_instructions);
  for (const auto& [slot, value] : block.assumptions) add(slot), add(value);
  for (const SlotSet& slots : {block.reads, block.writes, block.kills})
    for (const uint64_t word : slots.words) add(word);
  for (const ir::Ref put : block.resume_puts) add(put);
  return text;
}

class CacheFolder {
public:
  CacheFolder() { REQUIRE(mkdtemp(path.data()) != nullptr); }
  ~CacheFolder() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  /// One for each place of the program.
  std::vector<LiftRequest> requests() const {
    std::vector<LiftRequest> all;
    for (const uint64_t place : program.places) {
      const std::span rest = std::span(program.code).subspan(place - code_start);
      all.push_back({place, rest.first(std::min(rest.size(), Translator::window)), limit, slots, 1});
    }
    return all;
  }

  /// What a new translator makes of the requests.
  std::string translate(const std::string& folder) const {
    Translator translator(amd64(), folder);
    std::string text;
    for (const LiftRequest& request : requests()) text += describe(translator.translate(request));
    translator.save();
    return text;
  }
  bool gives_fresh_blocks() const { return translate(path) == translate(""); }

  fs::path file() const { return fs::directory_iterator(path)->path(); }
  std::string contents() const { return std::string(Blob::of_file(file())->text()); }
  size_t blocks_on_disk() const {
    const lift::BlockFile saved(file());
    size_t count = 0;
    for (const LiftRequest& request : requests()) count += saved.find(request) ? 1 : 0;
    return count;
  }

  std::string path = fs::temp_directory_path() / "clew-cache-XXXXXX";
  Random random{7};
  Program program = random_program(random, {.word_bits = 64, .length = 60});
  std::vector<uint64_t> slots = std::vector<uint64_t>(amd64().slots.size());
  size_t limit = Translator::window;
};

TEST_CASE_FIXTURE(CacheFolder, "the cache on disk gives the blocks that were lifted") {
  const std::string lifted = translate(path), saved = contents();
  CHECK(blocks_on_disk() == program.places.size());
  CHECK((translate(path) == lifted));
  // A miss would have added to the file.
  CHECK((contents() == saved));
}

TEST_CASE_FIXTURE(CacheFolder, "a saved block is used only where it still holds") {
  translate(path);
  SUBCASE("other code") { program = random_program(random, {.word_bits = 64, .length = 60}); }
  SUBCASE("one other byte") { program.code[program.places[20] - code_start] = 0x90; }
  SUBCASE("another setter of the flags") { slots[0] = 7; }
  SUBCASE("a hook ahead") { limit = 6; }
  CHECK(blocks_on_disk() < program.places.size());
  CHECK(gives_fresh_blocks());
}

TEST_CASE_FIXTURE(CacheFolder, "a damaged cache file is ignored and replaced") {
  const std::string lifted = translate(path), intact = contents();
  std::vector<std::string> damaged = {"",
                                      intact.substr(0, 7),
                                      intact.substr(0, 16),
                                      intact.substr(0, intact.size() - 1),
                                      intact + "more",
                                      std::string(intact.size(), '\0')};
  for (const size_t place :
       {size_t{0}, size_t{8}, size_t{15}, size_t{24}, intact.size() / 2, intact.size() - 1})
    damaged.emplace_back(intact)[place] ^= 0x10;
  for (const std::string& bytes : damaged) {
    write_file(file(), bytes);
    CHECK(blocks_on_disk() == 0);
    CHECK((translate(path) == lifted));
    CHECK(blocks_on_disk() == program.places.size());
  }
}

TEST_CASE_FIXTURE(CacheFolder, "a cache folder that cannot be made is no error") {
  write_file(path + "/file", "");
  CHECK((translate(path + "/file/cache") == translate("")));
}

} // namespace
} // namespace clew::test
