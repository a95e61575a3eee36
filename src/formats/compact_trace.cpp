#include "formats/compact_trace.h"

#include "base/error.h"
#include "base/text.h"

#include <algorithm>
#include <array>
#include <utility>

namespace clew {
namespace {

constexpr std::string_view magic = "CLEWTRACE1\n";
enum Record : uint8_t { End, NewModule, NewPiece, Copy, FirstPiece };
/// The sequence comes in parts of this many pieces, and a copy stays within its part.
constexpr uint32_t window = 1 << 17;

/// LZ77 on pieces, with one guess for each copy: what followed when the last three pieces last surprised it.
/// So a loop costs a comparison a round, and only a branch that goes another way costs more.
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
  void put_text(std::string_view text) { out_.put_number(text.size()), out_.put(text); }
  void put_numbers(std::initializer_list<uint64_t> numbers) {
    for (const uint64_t number : numbers) out_.put_number(number);
  }
  void define(uint32_t number);
  size_t common_length(size_t earlier, size_t at) const;
  void encode();

  const CodeTable& code_;
  OutputStream out_;
  std::vector<uint32_t> history_;
  std::vector<uint32_t> records_; ///< that stand for each piece in this file; 0 if it is not defined
  uint32_t next_record_ = FirstPiece;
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
  records_[number] = next_record_++;
}

size_t CompactWriter::common_length(size_t earlier, size_t at) const {
  constexpr size_t stride = 8;
  const uint32_t *const first = history_.data() + earlier, *const second = history_.data() + at;
  const size_t most = history_.size() - at;
  size_t length = 0;
  while (length + stride <= most && std::memcmp(first + length, second + length, stride * sizeof *first) == 0)
    length += stride;
  while (length < most && first[length] == second[length]) ++length;
  return length;
}

void CompactWriter::encode() {
  constexpr unsigned guess_bits = 12;
  std::array<uint32_t, 1 << guess_bits> guesses{};
  records_.resize(code_.pieces.size());
  for (size_t at = 0; at < history_.size();) {
    const uint32_t piece = history_[at++];
    if (records_[piece] == 0) define(piece);
    out_.put_number(records_[piece]);
    if (at < 3) continue;
    const uint32_t context = (piece + (history_[at - 2] << 11) + (history_[at - 3] << 21)) * 0x9e3779b1;
    const uint32_t earlier = std::exchange(guesses[context >> (32 - guess_bits)], at);
    if (const size_t length = common_length(earlier, at); length > 1) {
      out_.put_number(Copy), out_.put_number(at - earlier), out_.put_number(length);
      at += length;
    }
  }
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
  code_.name_of = [names = names_](uint32_t piece) { return (*names)[piece]; };
  std::vector<uint32_t> history;
  for (uint64_t record = 0; (record = number(FirstPiece + code_.pieces.size() - 1)) != End;) {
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
    } else {
      history.push_back(record - FirstPiece);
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
