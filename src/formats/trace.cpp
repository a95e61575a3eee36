#include "formats/trace.h"

#include "base/text.h"
#include "formats/compact_trace.h"

#include <algorithm>
#include <fmt/core.h>

namespace clew {
namespace {

/// Where DynamoRIO's name for an x86 instruction is not Capstone's.
std::string as_dynamorio(std::string name) {
  constexpr std::pair<std::string_view, std::string_view> conditions[] = {
      {"e", "z"}, {"ne", "nz"}, {"ae", "nb"}, {"a", "nbe"}, {"ge", "nl"}, {"g", "nle"}};
  for (const std::string stem : {"j", "set", "cmov"})
    for (const auto& [ours, theirs] : conditions)
      if (name.starts_with(stem) && name.substr(stem.size()) == ours) return stem + std::string(theirs);
  for (const std::string_view stem : {"movs", "stos", "lods", "cmps", "scas"})
    if (name.starts_with("rep") && name.substr(0, name.size() - 1).ends_with(stem)) name.pop_back();
  if (name.starts_with("repe ")) name.erase(3, 1);
  constexpr std::pair<std::string_view, std::string_view> others[] = {
      {"movabs", "mov"}, {"cdqe", "cwde"}, {"cqo", "cdq"}, {"endbr64", "nop"}, {"endbr32", "nop"}};
  for (const auto& [ours, theirs] : others)
    if (name == ours) return std::string(theirs);
  return name;
}

std::string opcode_of(const Arch& arch, std::string_view text) {
  if (arch.id != ArchId::Amd64 && arch.id != ArchId::X86) return std::string(text.substr(0, text.find(' ')));
  for (const std::string_view prefix : {"lock ", "bnd ", "notrack ", "repz "})
    if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
  const size_t after_prefix = text.starts_with("rep") ? text.find(' ') + 1 : 0;
  return as_dynamorio(std::string(text.substr(0, text.find(' ', after_prefix))));
}

class TextWriter : public TraceWriter {
public:
  TextWriter(const CodeTable& code, const std::string& path) : code_(code), out_(path) {}
  void close() override { out_.close(); }

protected:
  /// Such as "libc.so.6+0x271c0".
  std::string module_offset(const TracePiece& piece) const {
    if (piece.module == TracePiece::no_module) return fmt::format("{:#x}", piece.address);
    const CoverageReport::Module& module = code_.modules[piece.module];
    return fmt::format("{}+{:#x}", escaped(module.path.substr(module.path.find_last_of("/\\") + 1)),
                       code_.arch->code_address(piece.pc) - module.start);
  }

  const CodeTable& code_;
  OutputStream out_;
};

class InstraceWriter final : public TextWriter {
public:
  InstraceWriter(const CodeTable& code, const std::string& path) : TextWriter(code, path) {
    out_.put(fmt::format("{}\n", instrace_heading));
  }
  void write(std::span<const uint32_t> pieces) override {
    for (const uint32_t piece : pieces) out_.put(code_.instrace_of(piece));
  }
};

class BlockWriter final : public TextWriter {
public:
  using TextWriter::TextWriter;
  void write(std::span<const uint32_t> pieces) override {
    lines_.resize(code_.pieces.size());
    for (const uint32_t number : pieces) {
      Line& line = lines_[number];
      if (const TracePiece& piece = code_.pieces[number]; line.text.empty())
        line = {fmt::format("{:#x}\n", piece.address), piece.pc,
                piece.end == Transfer::Onward ? piece.next_pc() : 0};
      if (line.pc != onward_) out_.put(line.text);
      onward_ = line.onward;
    }
  }

private:
  struct Line {
    std::string text;
    uint64_t pc = 0, onward = 0;
  };
  std::vector<Line> lines_;
  uint64_t onward_ = 0; ///< where the last block goes on, if it is not over
};

/// A line for each call, and for each jump to the start of another function.
class CallWriter final : public TextWriter {
public:
  using TextWriter::TextWriter;
  void write(std::span<const uint32_t> pieces) override {
    names_.resize(code_.pieces.size());
    for (const uint32_t number : pieces) {
      const TracePiece& piece = code_.pieces[number];
      if (last_ && last_->end == Transfer::Call && last_->next_pc() != piece.pc)
        frames_.push_back({last_->next_pc(), 0, last_->is_wanted, depth()});
      if (last_ && last_->end == Transfer::Return) unwind(piece.pc);
      if (!last_ || last_->end != Transfer::Onward) arrive(number);
      last_ = &piece;
    }
  }

private:
  struct Frame {
    uint64_t return_address = 0;
    uint64_t function = 0; ///< 0 until the call has come through any stubs
    bool is_shown = false;
    size_t indent = 0;
  };

  size_t depth() const { return frames_.back().indent + frames_.back().is_shown; }
  void unwind(uint64_t pc) {
    for (size_t i = frames_.size(); i-- > 1;)
      if (frames_[i].return_address == pc) return frames_.resize(i);
  }
  void arrive(uint32_t number) {
    constexpr size_t longest_stub = 4, deepest_indent = 100;
    const TracePiece& piece = code_.pieces[number];
    if (!names_[number]) names_[number] = code_.name_of(number);
    const std::string& name = *names_[number];
    Frame& frame = frames_.back();
    const bool is_stub = piece.offsets.size() <= longest_stub &&
                         (piece.end == Transfer::Jump || piece.end == Transfer::Branch);
    if (frame.function == piece.pc || (name.empty() && (frame.function != 0 || is_stub))) return;
    frame.function = piece.pc;
    frame.is_shown = frame.is_shown || piece.is_wanted;
    if (frame.is_shown)
      out_.put(fmt::format("{:{}}{:#x} {}\n", "", 2 * std::min(frame.indent, deepest_indent), piece.address,
                           name.empty() ? module_offset(piece) : name));
  }

  std::vector<std::optional<std::string>> names_;
  std::vector<Frame> frames_{1};
  const TracePiece* last_ = nullptr;
};

class DrcovWriter final : public TextWriter {
public:
  using TextWriter::TextWriter;
  void write(std::span<const uint32_t> pieces) override {
    has_run_.resize(code_.pieces.size());
    for (const uint32_t piece : pieces) has_run_[piece] = 1;
  }
  void close() override {
    CoverageReport coverage{.modules = code_.modules};
    std::vector<std::tuple<uint32_t, uint64_t, size_t>> blocks;
    for (size_t number = 0; number < has_run_.size(); ++number)
      if (const TracePiece& piece = code_.pieces[number];
          has_run_[number] && piece.module != TracePiece::no_module && !piece.bytes.empty())
        blocks.emplace_back(piece.module, code_.arch->code_address(piece.pc), piece.bytes.size());
    // Of those that start at one place, the longest comes first.
    std::ranges::sort(blocks, std::greater());
    for (const auto& [number, start, size] : blocks) {
      CoverageReport::Module& module = coverage.modules[number];
      const auto offset = static_cast<uint32_t>(start - module.start);
      if (module.blocks.empty() || module.blocks.back().offset != offset)
        module.blocks.push_back({offset, static_cast<uint16_t>(size)});
    }
    out_.put(write_drcov(coverage));
    out_.close();
  }

private:
  std::vector<uint8_t> has_run_;
};

} // namespace

const std::string& CodeTable::instrace_of(uint32_t number) const {
  if (number >= instrace_.size()) instrace_.resize(pieces.size());
  std::string& text = instrace_[number];
  if (!text.empty()) return text;
  const TracePiece& piece = pieces[number];
  const std::span code(reinterpret_cast<const uint8_t*>(piece.bytes.data()), piece.bytes.size());
  std::vector<Disassembled> listing;
  auto next = listing.end();
  for (const uint16_t offset : piece.offsets) {
    // Capstone stops at an instruction that it does not know.
    if (next == listing.end() || next->address != arch->code_address(piece.pc) + offset) {
      listing = disassemble(*arch, piece.pc + offset, code.subspan(offset));
      next = listing.begin();
    }
    text += fmt::format("{:#x},{}\n", piece.address + offset,
                        next == listing.end() ? "unknown" : opcode_of(*arch, next++->text));
  }
  return text;
}

std::unique_ptr<TraceWriter> TraceWriter::open(TraceFormat format, const CodeTable& code,
                                               const std::string& path) {
  switch (format) {
  case TraceFormat::Instrace: return std::make_unique<InstraceWriter>(code, path);
  case TraceFormat::Blocks: return std::make_unique<BlockWriter>(code, path);
  case TraceFormat::Calls: return std::make_unique<CallWriter>(code, path);
  case TraceFormat::Drcov: return std::make_unique<DrcovWriter>(code, path);
  default: return open_compact_trace(code, path);
  }
}

} // namespace clew
