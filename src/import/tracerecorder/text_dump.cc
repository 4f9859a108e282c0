#include "import/tracerecorder/text_dump.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/byte_reader.h"
#include "base/text.h"

namespace assay::recorder {
namespace {

// Several times what a record can take.
constexpr size_t kLongestLine = 4096;

struct DumpLine {
  enum class Kind : uint8_t { kIgnored, kBad, kData, kRelativeData, kBase };

  Kind kind = Kind::kIgnored;
  uint64_t address = 0;
  std::string data;  // What is wrong, if it is bad.
};

DumpLine Bad(std::string reason) { return {DumpLine::Kind::kBad, 0, std::move(reason)}; }

DumpLine ReadIntelRecord(ByteReader reader) {
  const size_t count = reader.U8();
  const uint64_t address = reader.U16();
  const uint8_t type = reader.U8();
  const std::string_view data = reader.rest();
  if (!reader.ok() || data.size() != count) return Bad("its length is not what its count says");
  if (type == 0) return {DumpLine::Kind::kRelativeData, address, std::string(data)};
  if (type == 2 || type == 4) return {DumpLine::Kind::kBase, uint64_t{reader.U16()} << (type == 2 ? 4 : 16)};
  return {};
}

DumpLine ReadMotorolaRecord(char type, ByteReader reader) {
  if (const size_t count = reader.U8(); count != reader.rest().size() + 1)
    return Bad("its length is not what its count says");
  if (type < '1' || type > '3') return {};
  uint64_t address = 0;
  for (char byte = '0'; byte <= type; ++byte) address = address << 8 | reader.U8();
  return {DumpLine::Kind::kData, address, std::string(reader.rest())};
}

DumpLine ReadLine(std::string_view line) {
  if (line.starts_with(kByteOrderMark)) line.remove_prefix(kByteOrderMark.size());
  std::string text(line);
  std::erase_if(text, [](char c) { return absl::ascii_isspace(c) || c == '\x1a'; });  // DOS ends a file with that.
  if (text.empty()) return {};
  const bool is_intel = text[0] == ':';
  const bool is_motorola = absl::ascii_toupper(text[0]) == 'S' && text.size() > 1 && absl::ascii_isdigit(text[1]);
  const absl::string_view digits = absl::string_view(text).substr(is_motorola ? 2 : 1);
  if ((!is_intel && !is_motorola) || digits.size() < 2 || digits.size() % 2 != 0 ||
      !std::ranges::all_of(digits, absl::ascii_isxdigit))
    return Bad("it is no record: " + Excerpt(line));

  std::string bytes = absl::HexStringToBytes(digits);
  const auto stated = static_cast<uint8_t>(bytes.back());
  bytes.pop_back();
  const auto due = static_cast<uint8_t>((is_intel ? 0 : -1) - std::accumulate(bytes.begin(), bytes.end(), 0));
  const ByteReader reader(bytes, std::endian::big);
  DumpLine read = is_intel ? ReadIntelRecord(reader) : ReadMotorolaRecord(text[1], reader);
  if (stated == due || read.kind == DumpLine::Kind::kBad) return read;
  return Bad(fmt::format("its checksum is {:02X}, and its bytes give {:02X}", stated, due));
}

class DumpReader {
 public:
  void Add(std::string_view text) {
    while (!text.empty()) {
      const size_t end = std::ranges::find_if(text, [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
      line_ += text.substr(0, std::min(end, kLongestLine - line_.size()));
      length_ += end;
      if (end == text.size()) return;
      const bool is_second_half = std::exchange(ending_, text[end]) == '\r' && ending_ == '\n' && length_ == 0;
      if (!is_second_half) EndLine();
      ++offset_;
      text.remove_prefix(end + 1);
    }
  }

  TextDump Finish() && {
    EndLine();
    std::vector<TextDump::Range> pieces = std::exchange(dump_.ranges, {});
    std::ranges::stable_sort(pieces, {}, &TextDump::Range::address);
    for (TextDump::Range& piece : pieces) Store(piece.address, std::move(piece.bytes));
    return std::move(dump_);
  }

 private:
  void Store(uint64_t address, std::string data) {
    std::vector<TextDump::Range>& ranges = dump_.ranges;
    if (!ranges.empty() && ranges.back().address + ranges.back().bytes.size() == address) {
      ranges.back().bytes += data;
    } else {
      ranges.push_back({address, std::move(data)});
    }
  }

  void EndLine() {
    ++number_;
    DumpLine line = length_ > line_.size() ? Bad("it is too long for a record") : ReadLine(line_);
    if (line.kind == DumpLine::Kind::kBad) {
      dump_.bad_bytes += length_;
      dump_.findings.Add(Code::kMalformed, {.offset = offset_, .line = number_},
                         [&] { return fmt::format("line {} is left out, as {}", number_, line.data); });
    } else if (line.kind == DumpLine::Kind::kBase) {
      base_ = line.address;
    } else if (line.kind != DumpLine::Kind::kIgnored) {
      Store(line.address + (line.kind == DumpLine::Kind::kRelativeData ? base_ : 0), std::move(line.data));
    }
    offset_ += std::exchange(length_, 0);
    line_.clear();
  }

  TextDump dump_;
  std::string line_;
  uint64_t length_ = 0;
  uint64_t offset_ = 0;
  uint64_t number_ = 0;
  uint64_t base_ = 0;
  char ending_ = 0;
};

}  // namespace

bool LooksLikeTextDump(std::string_view head) {
  if (head.find('\0') != std::string_view::npos) return false;
  DumpReader reader;
  reader.Add(head);
  return !std::move(reader).Finish().ranges.empty();
}

TextDump ReadTextDump(Input& input, uint64_t most_bytes) {
  DumpReader reader;
  for (Chunk chunk; input.position() <= most_bytes && input.Claim(LoadOptions().chunk_bytes, chunk);) {
    input.Fill(chunk);
    reader.Add(chunk.text.view());
  }
  return std::move(reader).Finish();
}

}  // namespace assay::recorder
