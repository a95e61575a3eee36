// What libFuzzer feeds, chosen by CLEW_PARSER. Any outcome but a result or a `UserError` is a finding.
// Files are made in the current folder, and no input names a file elsewhere.
#include "analysis/conditions/expression.h"
#include "analysis/drivers/module_object.h"
#include "analysis/select/selection.h"
#include "analysis/stability/trace_file.h"
#include "analysis/symbol_file.h"
#include "analysis/vm/linux/btf.h"
#include "analysis/vm/linux/images.h"
#include "analysis/vm/qemu/devices.h"
#include "analysis/vm/snapshot.h"
#include "base/json_depth.h"
#include "formats/ktest.h"
#include "loader/function_starts.h"
#include "loader/linking.h"
#include "loader/source_names.h"
#include "net/import/folder.h"
#include "net/import/policy.h"
#include "os/firmware/firmware_image.h"
#include "report/batch.h"
#include "report/saved_fields.h"
#include "search/store/journal.h"
#include "search/store/route_tree.h"
#include "term/store.h"

#include <filesystem>

namespace clew {
namespace {

using Bytes = const std::string&;

std::string as_file(Bytes bytes) { return write_file("input", bytes), "input"; }

void program(Bytes bytes) {
  const Image image(Blob::of_bytes(bytes), "input");
  read_linking(image), function_starts(image);
  image.stripped(), image.imports(), image.indirect_slots(), image.line_runs();
  image.symbols_named("main"), image.addresses_of_line("goals.c", 10);
  const TypedName typed("Vault::open(int)");
  for (const Symbol& symbol : image.symbols().first(std::min<size_t>(image.symbols().size(), 50))) {
    source_name(symbol.name), typed.names(symbol.name, TypedName::Scopes::Innermost);
    image.symbol_at(symbol.address + 1), image.line_at(symbol.address), image.frame_at(symbol.address);
  }
  image.arch();
}

void firmware(Bytes bytes) {
  const std::string path = as_file(bytes);
  load_firmware({.program = path, .board = Board{.arch = is_firmware(path) ? "" : "cortex-m"}});
}

void condition(Bytes bytes) {
  for (const char* arch : {"x86_64", "arm"}) try {
      return void(parse_condition(bytes, *arch_named(arch)));
    } catch (const UserError&) {
      continue;
    }
}

void result(Bytes bytes) {
  check_json_depth(bytes, "input");
  try {
    SavedResult saved = read_fields(nlohmann::ordered_json::parse(bytes));
    nlohmann::ordered_json again;
    write_fields(again, saved);
  } catch (const nlohmann::json::exception& error) {
    throw UserError("{}", error.what());
  }
}

void trace(Bytes bytes) {
  // A few bytes of a compact trace stand for 32,768 pieces, so only its first part is read.
  StopFlag stop;
  if (bytes.starts_with("CLEWTRACE")) stop.raise(StopCause::Finished);
  tracing::TraceFile file(as_file(bytes), {}, stop);
  file.move_onto(tracing::TraceFile(file));
  tracing::EdgeTable edges;
  file.take_flow(edges);
}

void qemu_stream(Bytes bytes) {
  static const auto memory = Blob::of_bytes(std::string(1 << 20, 0));
  const auto stream = Blob::of_bytes(bytes);
  const vm::StreamOutline outline = vm::read_pages(*stream, "input", [](uint64_t, std::string_view) {});
  vm::machine_of(vm::read_devices(*stream, "input", outline.devices_at), memory);
}

void manifest(Bytes bytes) {
  write_file("manifest", bytes);
  vm::Snapshot::open(".").machine();
}

void btf(Bytes bytes) {
  const vm::Btf types({reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()});
  types.offset("task.files.count"), types.offset("task.missing"), types.size_of("task");
}

void kallsyms(Bytes bytes) {
  constexpr uint64_t start = 0x10000, size = 0x10000;
  AddressSpace memory;
  memory.map({start, start + size, Read | Write});
  memory.write_bytes(start, {reinterpret_cast<const uint8_t*>(bytes.data()), std::min(bytes.size(), size)});
  const std::vector<vm::KernelSymbol> found = vm::find_kallsyms(*Blob::of_bytes(bytes), memory);
  const Image image(
      vm::kernel_image_of(memory, found.empty() ? vm::read_kallsyms(as_file(bytes)) : found, start), "input");
}

/// The name of a search, and then records without their checksums, each after a flag for its file.
void checkpoint(Bytes bytes) {
  Unpacker from(bytes);
  const std::string search(from.text());
  const auto routes = RecordFile::open("routes-0", true), notes = RecordFile::open("notes", true);
  const std::string head = "clew-checkpoint 1 0 0 0";
  write_file("head", fmt::format("{} {:016x}\n", head, checksum(head)));
  while (!from.is_over()) (from.flag() ? notes : routes)->append(from.text());
  Journal journal(".", true);
  journal.open(search, [](const Note&, bool) { return true; });
  for (const Bundle& bundle : journal.exchange({.room = Bundle::capacity}).lent) {
    TermStore terms;
    RouteTree().unpack(bundle.routes, bundle.is_open, terms);
  }
}

void routes(Bytes bytes) {
  TermStore terms;
  RouteTree tree;
  tree.unpack(bytes, std::vector<bool>(Bundle::capacity, true), terms);
  tree.pack(tree.ends());
}

/// Files, each after a form feed and a line with its name.
void network(Bytes bytes) {
  const ScratchFolder folder("network");
  for (size_t at = bytes.find('\f'), end = 0; at != std::string::npos; at = end) {
    const std::string file = bytes.substr(at + 1, (end = bytes.find('\f', at + 1)) - at - 1);
    const std::string name =
        file.substr(0, file.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-_."));
    append_to_file(folder.path + '/' + name, file.substr(std::min(name.size() + 1, file.size())));
  }
  net::load_network(folder.path, true);
}

void policy(Bytes bytes) { net::parse_policies(bytes, net::Network()); }

const std::map<std::string_view, void (*)(Bytes)> parsers = {
    {"elf", program},
    {"pe", program},
    {"firmware", firmware},
    {"module", [](Bytes bytes) { const drivers::ModuleObject module(as_file(bytes)); }},
    {"symbols", [](Bytes bytes) { read_symbols(as_file(bytes), {.program = "program"}); }},
    {"condition", condition},
    {"contracts", [](Bytes bytes) { parse_contracts(bytes, "input"); }},
    {"batch", [](Bytes bytes) { read_targets(as_file(bytes)); }},
    {"ktest", [](Bytes bytes) { write_ktest(read_ktest(bytes, "input")); }},
    {"result", result},
    {"trace", trace},
    {"stream", qemu_stream},
    {"manifest", manifest},
    {"btf", btf},
    {"kallsyms", kallsyms},
    {"checkpoint", checkpoint},
    {"routes", routes},
    {"sefl", network},
    {"ios", network},
    {"asa", network},
    {"click", network},
    {"neutron", network},
    {"linux", network},
    {"hassel", network},
    {"policy", policy}};

} // namespace
} // namespace clew

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  static const char* const name = std::getenv("CLEW_PARSER");
  static const auto parse = clew::parsers.at(name ? name : "");
  try {
    parse({data, size});
  } catch (const clew::UserError&) {
    return 0;
  }
  return 0;
}
