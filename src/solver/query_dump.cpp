#include "solver/query_dump.h"

#include "base/files.h"
#include "solver/path_listing.h"
#include "solver/smtlib.h"

#include <fmt/core.h>
#include <unistd.h>

namespace clew {
namespace {

std::vector<Value> with_related(const PathCondition& path, Value condition) {
  std::vector<Value> related = {condition};
  std::vector<const Constraint*> rest = constraints_of(path);
  uint64_t bits = condition.term()->variable_bits;
  const auto take = [&](const Constraint* constraint) {
    if ((constraint->term->variable_bits & bits) == 0) return false;
    bits |= constraint->term->variable_bits;
    related.push_back(constraint->condition());
    return true;
  };
  while (std::erase_if(rest, take) != 0) {
  }
  return related;
}

} // namespace

void dump_query(const std::string& folder, const PathCondition& path, Value condition, Verdict verdict,
                std::chrono::nanoseconds taken) {
  constexpr std::string_view verdict_names[] = {"sat", "unsat", "unknown"};
  const std::string script = to_smtlib(with_related(path, condition)).script;
  const std::string file = fmt::format("{}/{:016x}.smt2", folder, std::hash<std::string>()(script));
  make_folder(folder);
  if (access(file.c_str(), F_OK) != 0) write_file(file, script);
  append_to_file(file, fmt::format("; {} after {} ns\n", verdict_names[size_t(verdict)], taken.count()));
}

} // namespace clew
