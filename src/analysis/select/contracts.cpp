#include "analysis/select/contracts.h"

#include "base/error.h"
#include "base/text.h"
#include "loader/text_file.h"

#include <algorithm>
#include <cstring>

namespace clew {
namespace {

constexpr std::string_view built_in = R"(
malloc calloc realloc reallocarray aligned_alloc memalign strdup strndup: returns 0 errno ENOMEM
posix_memalign: returns 12
mmap mmap64: returns -1 errno ENOMEM
fopen fopen64 fdopen tmpfile opendir popen: returns 0 errno EMFILE
open open64 openat openat64 creat dup pipe socket accept: returns -1 errno EMFILE
read __read_chk pread pread64 recv recvfrom write pwrite pwrite64 send: shortens 3
read __read_chk pread pread64: returns -1 errno EIO
write pwrite pwrite64: returns -1 errno ENOSPC
recv recvfrom send: returns -1 errno ECONNRESET
connect: returns -1 errno ECONNREFUSED
fork: returns -1 errno EAGAIN
pthread_create: returns 11
)";

using Words = std::vector<std::string_view>;

Words words_of(std::string_view text) {
  Words words;
  for (text = trimmed(text); !text.empty(); text = trimmed(text.substr(words.back().size())))
    words.push_back(text.substr(0, text.find_first_of(" \t")));
  return words;
}

int64_t parse_integer(std::string_view word) {
  const bool is_negative = word.starts_with('-');
  const std::optional<uint64_t> number = number_in(word.substr(is_negative), 10);
  if (!number || *number > uint64_t{INT64_MAX} + is_negative)
    throw UserError("\"{}\" is not a number that fits 64 bits with a sign", escaped(word));
  return static_cast<int64_t>(is_negative ? -*number : *number);
}

int parse_error(std::string_view word) {
  constexpr int highest = 133;
  for (int error = 1; error <= highest; ++error)
    if (error_name(error) == word) return error;
  throw UserError("\"{}\" is not the name of an error, such as ENOMEM", escaped(word));
}

CallContract parse_outcome(const Words& words) {
  if (words.size() == 2 && words[0] == "shortens") {
    const int64_t argument = parse_integer(words[1]);
    if (argument < 1 || argument > 16) throw UserError("arguments count from 1 to 16");
    return {.kind = CallContract::Kind::Shortens, .argument = static_cast<unsigned>(argument - 1)};
  }
  if ((words.size() != 2 && (words.size() != 4 || words[2] != "errno")) || words[0] != "returns")
    throw UserError("after the colon comes \"returns NUMBER\" or \"returns LOW..HIGH\", perhaps with "
                    "\"errno NAME\", or else \"shortens ARGUMENT\"");
  const size_t dots = words[1].find("..");
  CallContract contract{.low = parse_integer(words[1].substr(0, dots))};
  contract.high = dots == std::string_view::npos ? contract.low : parse_integer(words[1].substr(dots + 2));
  if (contract.high < contract.low) throw UserError("the range {} is empty", escaped(words[1]));
  if (words.size() == 4) contract.error = parse_error(words[3]);
  return contract;
}

void parse_line(std::string_view line, std::vector<CallContract>& contracts) {
  // A name of C++ may have colons of its own.
  const size_t colon = line.rfind(':');
  const Words functions = words_of(line.substr(0, colon));
  if (colon == std::string_view::npos || functions.empty())
    throw UserError("a contract is written as in \"malloc: returns 0 errno ENOMEM\"");
  const CallContract outcome = parse_outcome(words_of(line.substr(colon + 1)));
  for (const std::string_view function : functions) contracts.emplace_back(outcome).function = function;
}

} // namespace

Consistency parse_consistency(std::string_view name) {
  const auto found = std::ranges::find_if(consistency_names, [&](std::string_view known) {
    return std::ranges::equal(known, name, {}, {}, [](unsigned char letter) { return std::tolower(letter); });
  });
  if (found == consistency_names.end())
    throw UserError("--consistency is sc-ce, sc-ue, sc-se, lc, rc-oc or rc-cc, not \"{}\"", escaped(name));
  return static_cast<Consistency>(found - consistency_names.begin());
}

std::string_view error_name(int error) {
  const char* name = strerrorname_np(error);
  return name ? name : "";
}

std::vector<CallContract> parse_contracts(std::string_view text, std::string_view name) {
  std::vector<CallContract> contracts;
  size_t number = 0;
  for (const std::string_view whole : lines_of(text, name)) {
    ++number;
    const std::string_view line = trimmed(whole.substr(0, whole.find('#')));
    try {
      if (!line.empty()) parse_line(line, contracts);
    } catch (const UserError& error) {
      throw UserError("{}, line {}: {}", escaped(name), number, error.what());
    }
  }
  if (contracts.empty()) throw UserError("{} has no contract", escaped(name));
  return contracts;
}

const std::vector<CallContract>& built_in_contracts() {
  static const std::vector<CallContract> contracts = parse_contracts(built_in, "the built-in contracts");
  return contracts;
}

} // namespace clew
