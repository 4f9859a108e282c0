#include "import/tracerecorder/snapshot_layout.h"

#include <fmt/core.h>

#include "base/byte_reader.h"
#include "import/tracerecorder/markers.h"

namespace assay::recorder {
namespace {

constexpr uint32_t kMostClasses = 16;
constexpr size_t kLongestSymbol = 255;

uint64_t RoundUpTo(uint64_t value, uint64_t unit) { return (value + unit - 1) / unit * unit; }

// The heap's fields moved in minor version 7, and the marker after them tells where they are.
bool ReadHeader(ByteReader& reader, SnapshotLayout& layout) {
  layout.minor_version = reader.U8();
  reader.Take(1);
  layout.size = reader.U32();
  reader.Take(4);
  layout.capacity = reader.U32();
  layout.next = reader.U32();
  layout.has_wrapped = reader.U32() != 0;
  layout.frequency = reader.U32();
  layout.last_time = reader.U32();
  layout.last_time += uint64_t{reader.U32()} * layout.frequency;
  layout.was_active = reader.U32() != 0;
  reader.Take(4);
  const uint32_t peak = reader.U32();
  layout.heap_in_use = reader.U32();
  if (reader.U32() == 0xf0f0f0f0) {
    layout.heap_peak = peak;
    return true;
  }
  reader.Take(12);
  layout.heap_in_use = reader.U32();
  return reader.U32() == 0xf0f0f0f0;
}

bool ReadObjectTable(ByteReader& reader, SnapshotLayout& layout) {
  // Minor version 2 has no flag for wide handles, and starts with the number of classes.
  const uint32_t first = reader.U32();
  const uint32_t count = first > 1 ? first : reader.U32();
  const uint32_t table_size = reader.U32();
  if (count > kMostClasses) return false;
  layout.classes.resize(count);
  const auto read = [&](uint32_t SnapshotLayout::Class::*member, size_t width) {
    ByteReader array(reader.Take(RoundUpTo(count * width, 4)), reader.order());
    for (SnapshotLayout::Class& each : layout.classes) each.*member = static_cast<uint32_t>(array.Unsigned(width));
  };
  read(&SnapshotLayout::Class::objects, first == 1 ? 2 : 1);
  read(&SnapshotLayout::Class::name_size, 1);
  read(&SnapshotLayout::Class::size, 1);
  read(&SnapshotLayout::Class::start, 2);
  layout.objects = reader.Take(RoundUpTo(table_size, 4));
  return reader.U32() == 0xf1f1f1f1;
}

bool ReadSymbolTable(ByteReader& reader, SnapshotLayout& layout) {
  constexpr size_t kHashBytes = 128;
  constexpr size_t kDescriptionBytes = 80;
  const uint32_t size = reader.U32();
  const uint32_t used = reader.U32();
  layout.symbols = reader.Take(RoundUpTo(size, 4)).substr(0, used);
  reader.Take(kHashBytes);
  layout.has_floats = reader.U32() != 0;
  layout.has_error = reader.U32() != 0;
  const bool has_marker = reader.U32() == 0xf2f2f2f2;
  layout.description = reader.TakePaddedText(kDescriptionBytes);
  return has_marker && reader.U32() == 0xf3f3f3f3;
}

}  // namespace

std::optional<SnapshotLayout::Object> SnapshotLayout::FindObject(size_t class_index, uint32_t handle) const {
  if (class_index >= classes.size() || handle == 0 || handle > classes[class_index].objects) return std::nullopt;
  const Class& entry = classes[class_index];
  ByteReader table(objects);
  table.Take(entry.start + (handle - 1) * entry.size);
  ByteReader reader(table.Take(entry.size));
  if (!table.ok()) return std::nullopt;
  const std::string_view name = reader.TakePaddedText(entry.name_size);
  return Object{name.starts_with('\x01') ? "" : name, reader.U8(), reader.U8()};
}

std::optional<SnapshotLayout::Symbol> SnapshotLayout::FindSymbol(uint32_t reference) const {
  ByteReader reader(symbols);  // The channel has its low byte first on every target.
  reader.Take(uint64_t{reference} + 2);
  const uint16_t channel = reader.U16();
  if (reference == 0 || !reader.ok()) return std::nullopt;
  const std::string_view text = reader.rest().substr(0, kLongestSymbol);
  return Symbol{text.substr(0, text.find('\0')), channel};
}

std::variant<SnapshotLayout, std::string> ReadSnapshotLayout(std::string_view bytes) {
  bytes = bytes.substr(0, SnapshotLayout::kLongest);
  SnapshotLayout layout;
  const std::string_view rest = bytes.substr(kSnapshotMarker.size());
  layout.order = rest.starts_with("\x1a\xa1") ? std::endian::big : std::endian::little;
  ByteReader reader(rest, layout.order);
  const uint16_t kernel = reader.U16();
  if (reader.ok() && kernel != 0x1aa1) return fmt::format("its kernel id is {:#06x}, and not FreeRTOS's", kernel);
  if (!ReadHeader(reader, layout) || !ReadObjectTable(reader, layout) || !ReadSymbolTable(reader, layout))
    return reader.ok() ? "its tables are not where its header says" : "it is cut short within its tables";
  layout.records_at = bytes.size() - reader.rest().size();
  if (layout.next > layout.capacity || layout.size > kLargestBuffer ||
      layout.records_at + uint64_t{4} * layout.capacity + kEndMarker.size() > layout.size)
    return "its sizes contradict each other, or pass the limit of 1 GiB";
  return layout;
}

}  // namespace assay::recorder
