#include "import/tracerecorder/snapshot_messages.h"

#include <algorithm>
#include <bit>

#include "base/byte_reader.h"
#include "import/tracerecorder/message_format.h"

namespace assay::recorder {
namespace {

constexpr size_t kMostArgumentBytes = 32;

// Reads what the recorder stored for each conversion. For one that it does not know, it stored nothing.
class StoredArguments {
 public:
  StoredArguments(const SnapshotLayout& layout, std::string_view bytes) : layout_(layout), bytes_(bytes) {}

  bool lacks_symbol() const { return lacks_symbol_; }

  Argument Next(const Conversion& conversion) {
    const size_t width = WidthOf(conversion);
    if (width == 0) return {};
    const size_t alignment = std::min<size_t>(width, 4);
    ByteReader reader(bytes_, layout_.order);
    reader.Take(at_ = (at_ + alignment - 1) / alignment * alignment);
    at_ += width;
    const uint64_t bits = reader.Unsigned(width);
    return reader.ok() ? Interpret(conversion.type, width, bits) : Argument();
  }

 private:
  static size_t WidthOf(const Conversion& conversion) {
    const auto& [flags, length, type] = conversion;
    if (flags.find_first_not_of("0#") != std::string_view::npos) return 0;
    if (length == "l") return type == 'f' ? 8 : 0;
    if (length == "h" || length == "b") return type != 'd' && type != 'u' ? 0 : length == "h" ? 2 : 1;
    if (!length.empty()) return 0;
    return type == 's' ? 2 : std::string_view("duxXf").find(type) != std::string_view::npos ? 4 : 0;
  }

  Argument Interpret(char type, size_t width, uint64_t bits) {
    if (type == 'd') return static_cast<int64_t>(bits << (64 - 8 * width)) >> (64 - 8 * width);
    if (type == 's') {
      const std::optional<SnapshotLayout::Symbol> symbol = layout_.FindSymbol(static_cast<uint32_t>(bits));
      lacks_symbol_ |= !symbol;
      return symbol ? Argument(symbol->text) : Argument();
    }
    if (type != 'f') return bits;
    if (!layout_.has_floats) return width == 4 ? Argument(static_cast<double>(bits)) : Argument();
    return width == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  }

  const SnapshotLayout& layout_;
  std::string_view bytes_;
  size_t at_ = 0;
  bool lacks_symbol_ = false;
};

// The buffer has only the low 32 bits of each time, and the number of wraps before the newest.
void Unwrap(std::vector<BufferedMessage>& messages, int64_t wraps) {
  int64_t later = UINT32_MAX;
  for (size_t index = messages.size(); index-- > 0;) {
    int64_t& ticks = messages[index].ticks;
    if (ticks > later && wraps > 0) --wraps;
    later = ticks;
    ticks += wraps << 32;
  }
}

}  // namespace

std::optional<std::string> FormatSnapshotMessage(const SnapshotLayout& layout, uint32_t format,
                                                 std::string_view arguments) {
  const std::optional<SnapshotLayout::Symbol> symbol = layout.FindSymbol(format);
  if (!symbol) return std::nullopt;
  if (arguments.empty()) return std::string(symbol->text);
  StoredArguments stored(layout, arguments);
  std::string text = FormatMessage(symbol->text, [&](const Conversion& each) { return stored.Next(each); });
  return stored.lacks_symbol() ? std::nullopt : std::optional(std::move(text));
}

std::optional<std::vector<BufferedMessage>> ReadMessageBuffer(const SnapshotLayout& layout, std::string_view bytes) {
  ByteReader reader(bytes, layout.order);
  if (reader.U16() != 1) return std::vector<BufferedMessage>();
  reader.Take(2);
  const uint32_t wraps = reader.U32();
  const size_t slots = reader.U32();
  const size_t next = reader.U32();
  const size_t channels = reader.U8();
  reader.Take(3);
  // Older releases have narrower symbols in the table of channels, which only the size shows.
  const size_t tag_bytes = (slots + 3) / 4 * 4;
  const size_t width = reader.rest().size() >= 8 * channels + tag_bytes + 4 * slots + 4 ? 4 : 2;
  const std::string_view pairs = reader.Take(channels, 2 * width);
  const std::string_view tags = reader.Take(tag_bytes);
  const size_t data_at = bytes.size() - reader.rest().size();
  const std::string_view data = reader.Take(slots, 4);
  if (!reader.ok() || next > slots || wraps >> 30 != 0) return std::nullopt;

  std::vector<BufferedMessage> messages;
  for (size_t step = 0; step < slots; ++step) {
    const size_t slot = (next + step) % slots;
    const auto tag = static_cast<uint8_t>(tags[slot]);
    if (tag == 0) continue;
    std::string joined(data.substr(4 * slot, 8 + kMostArgumentBytes));
    joined += data.substr(0, 8 + kMostArgumentBytes - joined.size());
    ByteReader fields(joined, layout.order);
    BufferedMessage& message = messages.emplace_back(fields.U32(), data_at + 4 * slot);
    ByteReader pair(pairs, layout.order);
    pair.Take(tag, 2 * width);
    message.channel = static_cast<uint32_t>(tag == 0xff ? fields.U16() : pair.Unsigned(width));
    message.format = static_cast<uint32_t>(tag == 0xff ? fields.U16() : pair.Unsigned(width));
    message.arguments = fields.rest();
  }
  Unwrap(messages, wraps);
  std::ranges::stable_sort(messages, {}, &BufferedMessage::ticks);
  return messages;
}

}  // namespace assay::recorder
