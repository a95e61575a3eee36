#include "analysis/script/files.h"

#include "analysis/script/access.h"
#include "base/error.h"
#include "base/text.h"
#include "os/input/stream.h"
#include "os/linux/descriptors.h"

namespace clew::script {
namespace {

Shared<GuestBytes> data_of(const BitVector& contents) {
  Shared<GuestBytes> data = Shared<GuestBytes>::make();
  for (unsigned end = contents.width(); end >= 8; end -= 8) data.edit().append(contents.field(end - 8, 8));
  return data;
}

FileNode find(State& state, const System& system, const std::string& path) {
  return FileSystem(system, state)
      .find(state.process().components.find<DescriptorTable>()->working_folder, path, true);
}

const Inode& inode_numbered(const State& state, uint32_t number) {
  const std::vector<Inode>& inodes = state.components.find<FileOverlay>()->inodes;
  if (number >= inodes.size()) throw UserError("the state has no such file");
  return inodes[number];
}

/// What has been read, and a byte that has only been looked at if a line could not end there.
std::vector<Value> read_bytes(Machine& machine, const Stream& stream) {
  std::vector<Value> bytes = used_bytes(machine, stream);
  const Lookahead& next = stream.next;
  if (!next.byte && next.presence == Lookahead::Presence::Present && !next.allowed.has('\n'))
    bytes.emplace_back(next.allowed.example(), 8);
  // A file must be as long as the guest was told. Endless input has its bound for a size.
  if (stream.size && !(stream.id == InputId{} && stream.size->is(stream.bound)))
    bytes.resize(std::max<size_t>(bytes.size(), machine.state().path.model().evaluate(*stream.size)),
                 Value(0, 8));
  return bytes;
}

} // namespace

void set_standard_input(Machine& machine, const BitVector& contents) {
  State& state = machine.state();
  Inode& inode = state.components.edit<FileOverlay>().inodes[standard_input_inode];
  inode.input.reset();
  inode.data = data_of(contents);
  if (open_file(state, 0)) edit_open_file(state, 0).cursor.reset();
}

void add_file(Machine& machine, const System& system, const std::string& path,
              const std::optional<BitVector>& contents) {
  constexpr size_t bound = 4096;
  State& state = machine.state();
  FileSystem files(system, state);
  for (size_t slash = 0; (slash = path.find('/', slash + 1)) != std::string::npos;)
    if (const FileNode folder = find(state, system, path.substr(0, slash));
        folder.kind == FileNode::Kind::Missing && !folder.path.empty())
      files.create(folder.path, {.kind = FileNode::Kind::Folder, .permissions = 0755});
  const FileNode place = find(state, system, path);
  if (place.path.empty() || place.kind == FileNode::Kind::Folder)
    throw UserError("the guest cannot have a file at {}", escaped(path));
  if (contents) return void(files.create(place.path, {.data = data_of(*contents)}));
  const auto index = static_cast<uint32_t>(state.components.find<DeclaredInputs>()->streams.size());
  const InputId id{InputId::Kind::File, index};
  declare_stream(machine, id, {.bound = bound});
  files.create(place.path, {.input = id});
}

bool make_up_file(Machine& machine, const System& system, const std::string& path) {
  // A real C library looks there, and does well without what it does not find.
  for (const char* start : {"/lib", "/usr/", "/proc/", "/sys/", "/dev/", "/etc/ld.", "/etc/localtime"})
    if (path.starts_with(start)) return false;
  if (machine.state().components.find<FileOverlay>()->names.contains(
          find(machine.state(), system, path).path))
    return false;
  try {
    add_file(machine, system, path, std::nullopt);
  } catch (const UserError&) {
    return false;
  }
  return true;
}

bool remove_file(Machine& machine, const System& system, const std::string& path) {
  const FileNode node = find(machine.state(), system, path);
  if (node.inode == FileNode::no_inode) return false;
  FileSystem(system, machine.state()).set_name(node.path, FileNode::no_inode);
  return true;
}

std::optional<uint32_t> inode_at(State& state, const System& system, const std::string& path) {
  const FileNode node = find(state, system, path);
  return node.kind == FileNode::Kind::File && node.inode != FileNode::no_inode ? std::optional(node.inode)
                                                                               : std::nullopt;
}

std::optional<uint32_t> inode_of(const State& state, int descriptor) {
  const OpenFile* file = open_file(state, descriptor);
  return file && file->node->inode != FileNode::no_inode ? std::optional(file->node->inode) : std::nullopt;
}

std::vector<int> open_descriptors(const State& state) {
  std::vector<int> found;
  for (int descriptor = 0; const auto& entry : state.process().components.find<DescriptorTable>()->entries)
    if (const int number = descriptor++; entry.file >= 0) found.push_back(number);
  return found;
}

void set_size(Machine& machine, uint32_t inode, Value size) {
  const std::optional<InputId> input = inode_numbered(machine.state(), inode).input;
  if (!input) throw UserError("the file has contents, and so a size");
  add_condition(machine, ule(resize(size, 64), find_stream(machine, *input).bound));
  edit_stream(machine, *input).size = resize(size, 32);
}

BitVector contents_of(Machine& machine, uint32_t inode, bool pins) {
  const Inode& file = inode_numbered(machine.state(), inode);
  std::vector<Value> bytes = file.data->values();
  if (const std::optional<InputId> input = file.input) {
    const Model model = checked_path(machine).model();
    const Stream& stream = find_stream(machine, *input);
    bytes = read_bytes(machine, stream);
    for (const Piece& piece : pins ? std::span(stream.pieces) : std::span<const Piece>()) {
      const Value open = piece.numeral ? piece.numeral->value : piece.length;
      add_condition(machine, eq(open, model.evaluate(open)));
    }
  }
  BitVector text;
  for (size_t index = bytes.size(); index-- > 0;) text.append(bytes[index]);
  return text;
}

} // namespace clew::script
