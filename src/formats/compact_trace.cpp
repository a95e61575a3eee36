#include "formats/compact_trace.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <array>

namespace clew {
namespace {

constexpr std::string_view magic = "CLEWTRACE1\n";
/// A group's record is its slot, and takes two bytes.
enum Record : uint8_t { End, NewModule, NewPiece, OnePiece, NewGroup, Copy, FirstSlot = 128 };
/// The sequence comes in parts of this many pieces, and a copy stays within its part.
constexpr uint32_t window = 1 << 15;
constexpr unsigned slot_bits = 13;
using Group = std::array<uint32_t, 8>;
constexpr size_t group_size = Group().size();

/// Looks up eight pieces at a time in a table of such groups, which takes no decision that depends on the
/// guest's branches: plain LZ77 would cost more than running them. Only long repeats become copies.
class CompactWriter final : public TraceWriter {
public:
  CompactWriter(const CodeTable& code, const std::string& path) : code_(code), out_(path) {
    out_.put(magic);
    put_text(code.arch->name);
    history_.reserve(window);
  }

  void write(std::span<const uint32_t> pieces) override {
    while (!pieces.empty()) {
      const auto part = pieces.first(std::min(pieces.size(), window - history_.size()));
      history_.insert(history_.end(), part.begin(), part.end());
      pieces = pieces.subspan(part.size());
      if (history_.size() == window) encode();
    }
  }
  void close() override {
    encode();
    out_.put_number(End);
    out_.close();
  }

private:
  static constexpr uint32_t unknown = ~uint32_t{0};

  void put_text(std::string_view text) { out_.put_number(text.size()), out_.put(text); }
  void put_numbers(std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers) out_.put_number(number);
  }
  void define(uint32_t number);
  void put_pieces(std::initializer_list<uint64_t> head, std::span<const uint32_t> pieces);
  size_t slot_at(size_t at) const;
  bool holds(size_t at, const uint32_t* group) const {
    return std::memcmp(&history_[at], group, sizeof(Group)) == 0;
  }
  void encode();

  const CodeTable& code_;
  OutputStream out_;
  std::vector<uint32_t> history_;
  std::vector<Group> groups_ = std::vector<Group>(1 << slot_bits, Group{unknown});
  std::vector<uint16_t> last_places_ = std::vector<uint16_t>(1 << slot_bits); ///< of each in the history
  std::vector<uint32_t> numbers_;                                             ///< of the pieces in this file
  uint32_t next_number_ = 0;
  size_t modules_ = 0;
};

void CompactWriter::define(uint32_t number) {
  for (; modules_ < code_.modules.size(); ++modules_) {
    const CoverageReport::Module& module = code_.modules[modules_];
    put_numbers({NewModule, module.start, module.end, module.entry});
    put_text(module.path);
  }
  const TracePiece& piece = code_.pieces[number];
  put_numbers({NewPiece, piece.pc, piece.address, static_cast<uint32_t>(piece.module + 1),
               static_cast<uint64_t>(piece.end)});
  put_text(piece.bytes);
  put_text(code_.name_of(number));
  out_.put_number(piece.offsets.size());
  for (const uint16_t offset : piece.offsets) out_.put_number(offset);
  numbers_[number] = next_number_++;
}

void CompactWriter::put_pieces(std::initializer_list<uint64_t> head, std::span<const uint32_t> pieces) {
  for (const uint32_t piece : pieces)
    if (numbers_[piece] == unknown) define(piece);
  put_numbers(head);
  for (const uint32_t piece : pieces) out_.put_number(numbers_[piece]);
}

size_t CompactWriter::slot_at(size_t at) const {
  std::array<uint64_t, 4> pairs;
  std::memcpy(pairs.data(), &history_[at], sizeof pairs);
  return (pairs[0] * 0x9e3779b97f4a7c15 + pairs[1] * 0xd6e8feb86659fd93 + pairs[2] * 0xbf58476d1ce4e5b9 +
          pairs[3] * 0x94d049bb133111eb) >>
         (64 - slot_bits);
}

void CompactWriter::encode() {
  constexpr size_t between_looks = 32 * group_size, shortest_copy = 8 * group_size;
  numbers_.resize(code_.pieces.size(), unknown);
  const size_t end = history_.size() / group_size * group_size;
  for (size_t at = 0; at < end;) {
    const size_t earlier = last_places_[slot_at(at)];
    size_t length = 0;
    while (earlier < at && at + length < end && holds(at + length, &history_[earlier + length]))
      length += group_size;
    if (length >= shortest_copy) {
      put_numbers({Copy, at - earlier, length});
      at += length;
    }
    for (const size_t next_look = std::min(end, at + between_looks); at < next_look; at += group_size) {
      const size_t slot = slot_at(at);
      last_places_[slot] = at;
      if (holds(at, groups_[slot].data())) {
        out_.put_number(FirstSlot + slot);
        continue;
      }
      std::copy_n(&history_[at], group_size, groups_[slot].begin());
      put_pieces({NewGroup, slot}, groups_[slot]);
    }
  }
  for (size_t at = end; at < history_.size(); ++at) put_pieces({OnePiece}, {&history_[at], 1});
  history_.clear();
}

class CompactReader {
public:
  CompactReader(InputStream& file, CodeTable& code) : file_(file), code_(code) {}
  void read(const std::function<bool(std::span<const uint32_t>)>& take);

private:
  void require(bool holds) const {
    if (!holds) throw UserError("the trace {} is damaged", escaped(file_.path()));
  }
  std::string_view bytes(size_t count) {
    while (file_.ahead().size() < count)
      if (!file_.read_more()) throw UserError("the trace {} is cut off", escaped(file_.path()));
    const std::string_view taken = file_.ahead().substr(0, count);
    file_.skip(count);
    return taken;
  }
  uint64_t number(uint64_t most = ~uint64_t{0}) {
    uint64_t value = 0;
    for (unsigned shift = 0;; shift += 7) {
      require(shift < 64);
      const uint8_t byte = bytes(1)[0];
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return require(value <= most), value;
    }
  }
  std::string text() { return std::string(bytes(number(1 << 16))); }
  void read_piece();
  uint32_t known_piece() { return require(!code_.pieces.empty()), number(code_.pieces.size() - 1); }

  InputStream& file_;
  CodeTable& code_;
  std::shared_ptr<std::vector<std::string>> names_ = std::make_shared<std::vector<std::string>>();
};

void CompactReader::read_piece() {
  TracePiece piece{.pc = number(),
                   .address = number(),
                   .module = static_cast<uint32_t>(number(code_.modules.size()) - 1),
                   .end = static_cast<Transfer>(number(static_cast<uint64_t>(Transfer::Return))),
                   .bytes = text()};
  require(std::ranges::all_of(names_->emplace_back(text()), is_printable));
  piece.offsets.resize(number(piece.bytes.size()));
  for (uint16_t& offset : piece.offsets) offset = number(piece.bytes.size() - 1);
  code_.pieces.push_back(std::move(piece));
}

void CompactReader::read(const std::function<bool(std::span<const uint32_t>)>& take) {
  file_.skip(magic.size());
  code_.arch = arch_named(text());
  require(code_.arch != nullptr);
  code_.name_of = [names = names_](uint32_t named) { return (*names)[named]; };
  std::vector<uint32_t> history;
  std::vector<std::optional<Group>> groups(1 << slot_bits);
  for (uint64_t record = 0; (record = number(FirstSlot + groups.size() - 1)) != End;) {
    if (record == NewModule) {
      CoverageReport::Module module{.start = number(), .end = number(), .entry = number()};
      module.path = text();
      code_.modules.push_back(std::move(module));
    } else if (record == NewPiece) {
      read_piece();
    } else if (record == Copy) {
      const size_t distance = number(history.size()), start = history.size();
      require(distance != 0);
      history.resize(start + number(window - start));
      for (size_t at = start; at < history.size(); ++at) history[at] = history[at - distance];
    } else if (record == OnePiece) {
      history.push_back(known_piece());
    } else if (record == NewGroup) {
      for (uint32_t& piece : groups[number(groups.size() - 1)].emplace())
        history.push_back(piece = known_piece());
    } else {
      require(record >= FirstSlot && groups[record - FirstSlot]);
      history.insert(history.end(), groups[record - FirstSlot]->begin(), groups[record - FirstSlot]->end());
    }
    if (history.size() < window) continue;
    if (!take(history)) return;
    history.clear();
  }
  take(history);
}

} // namespace

std::unique_ptr<TraceWriter> open_compact_trace(const CodeTable& code, const std::string& path) {
  return std::make_unique<CompactWriter>(code, path);
}

bool is_compact_trace(InputStream& file) {
  if (file.ahead().empty()) file.read_more();
  return file.ahead().starts_with(magic);
}

void read_compact_trace(InputStream& file, CodeTable& code,
                        const std::function<bool(std::span<const uint32_t>)>& take) {
  CompactReader(file, code).read(take);
}

} // namespace clew
