// Turning states into bytes and back.
#include "cpu/state.h"
#include "solver/path_listing.h"

#include <algorithm>

namespace clew {
namespace {

auto fields_of(Mapping& mapping) {
  return std::tie(mapping.start, mapping.end, mapping.protection, mapping.file, mapping.file_offset,
                  mapping.name, mapping.shared_object);
}

void pass_memory(Archive& archive, AddressSpace& memory) {
  std::vector<Mapping> mappings(memory.mappings().all().begin(), memory.mappings().all().end());
  mappings.resize(archive.passed(mappings.size()));
  for (Mapping& mapping : mappings) {
    std::apply([&](auto&... field) { (archive.pass(field), ...); }, fields_of(mapping));
    if (archive.is_loading()) memory.map(mapping);
  }
  for (const uint64_t page : archive.passed(memory.written_pages())) {
    const std::string bytes =
        archive.passed(std::string(reinterpret_cast<const char*>(memory.host_page(page)), page_size));
    if (archive.is_loading())
      memory.write_bytes(page, {reinterpret_cast<const uint8_t*>(bytes.data()), page_size});
    for (uint64_t offset = 0;
         (offset += archive.passed(memory.concrete_prefix(page + offset, page_size - offset))) < page_size;
         ++offset)
      if (const Value byte = archive.passed(memory.read(page + offset, 1)); archive.is_loading())
        memory.write(page + offset, byte);
  }
  memory.set_watch(archive.passed(memory.watch()));
}

void pass_path(Archive& archive, PathCondition& path) {
  const std::vector<const Constraint*> constraints = constraints_of(path);
  for (size_t i = 0, count = archive.passed(constraints.size()); i < count; ++i) {
    const Value term = archive.passed(archive.is_loading() ? Value() : Value(constraints[i]->term));
    std::vector<NumberSet::Interval> intervals;
    if (!archive.is_loading())
      intervals.assign(constraints[i]->allowed.intervals().begin(),
                       constraints[i]->allowed.intervals().end());
    NumberSet allowed;
    for (const auto [first, last] : archive.passed(intervals)) allowed.append(first, last);
    if (archive.is_loading()) path.narrow({term.term(), allowed});
  }
  for (const Term term : archive.terms())
    if (term->is_variable())
      path.edit_model().set(term->variable, archive.passed(path.model().get(term->variable)));
}

} // namespace

void Process::serialise(Archive& archive) {
  pass_memory(archive, memory);
  archive.pass(threads);
  archive.pass(components);
  archive.pass(is_foreign);
}

void State::serialise(Archive& archive) {
  unpack();
  std::apply([&](auto&... field) { (archive.pass(field), ...); },
             std::tie(processes, current_process, current_thread, components, unchecked, postponements,
                      last_fork, headway, instructions, next_interrupt, ending));
  pass_path(archive, path);
}

} // namespace clew
