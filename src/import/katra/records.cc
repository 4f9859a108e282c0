#include "import/katra/records.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>

#include "import/katra/bincode.h"

namespace assay::katra {
namespace {

constexpr auto kPayloadSizes = [] {
  std::array<uint8_t, kPayloads.size()> sizes{};
  std::ranges::transform(kPayloads, sizes.begin(), [](const auto& each) { return static_cast<uint8_t>(each.size()); });
  return sizes;
}();

void ReadEvent(Bincode& reader, Event& event) {
  event.seq = reader.U64();
  event.ts = reader.U64();
  event.wall_ts = reader.U64();
  event.tid = reader.U64();
  event.pid = reader.U64();
  event.scope = reader.U32();
  event.kind.index = reader.U32();
  event.kind.call = event.kind.index == kD3d12Kind ? reader.U32() : 0;
  event.phase = Phase{reader.U32()};
  event.span_id = reader.Optional<uint64_t>();
  event.request_id = reader.Optional<uint64_t>();
  event.causes = reader.Take(reader.U64(), sizeof(uint64_t));
  event.resource.reset();
  if (reader.Bool()) event.resource = {reader.U32(), reader.U64()};
  event.payload_type = reader.U32();
  event.cost.reset();
  event.confidence.reset();
  if (!event.has_known_payload()) {
    event.payload = reader.Take(reader.rest().size());
    return;
  }
  event.payload = reader.Take(kPayloadSizes[event.payload_type]);
  if (event.payload_type == kCachePayload && reader.ok() && static_cast<uint8_t>(event.payload[1]) > 1)
    reader.Invalidate();
  if (reader.Bool()) event.cost = reader.U64();
  if (reader.Bool()) event.confidence = std::bit_cast<float>(reader.U32());
}

class ArgumentWriter {
 public:
  ArgumentWriter(std::string_view prefix, ArgSink& sink) : prefix_(prefix), sink_(sink) {}

  void Write(const Event& event) {
    Add("seq", event.seq);
    if (event.phase > Phase::kEnd) sink_.AddText(Key("phase"), PhaseName(event.phase));
    if (event.phase == Phase::kEnd) sink_.AddText(Key("kind"), KindName(event.kind));
    if (event.wall_ts != 0) Add("ts_wall_ns", event.wall_ts);
    Add("span_id", event.span_id);
    Add("request_id", event.request_id);
    ByteReader causes(event.causes);
    for (size_t index = 0; !causes.rest().empty(); ++index) Add(fmt::format("causes[{}]", index), causes.U64());
    if (event.resource) {
      const auto [domain, id] = *event.resource;
      Add("resource.domain", domain);
      if (!DomainName(domain).empty()) sink_.AddText(Key("resource.kind"), DomainName(domain));
      Add("resource.id", id);
    }
    WritePayload(event);
    Add("cost_estimate_ns", event.cost);
    if (event.confidence)
      sink_.AddNumber(Key("confidence"), {Number::Kind::kReal, std::bit_cast<uint64_t>(double{*event.confidence})});
  }

 private:
  void WritePayload(const Event& event) {
    if (!event.has_known_payload()) {
      const std::basic_string<uint8_t> bytes(event.payload.begin(), event.payload.end());
      sink_.AddText(Key("payload.type"), fmt::format("payload {}", event.payload_type));
      return sink_.AddText(Key("payload.bytes"), fmt::format("{:02x}", fmt::join(bytes, "")));
    }
    const PayloadLayout& layout = kPayloads.at(event.payload_type);
    if (!layout.types.empty()) sink_.AddText(Key("payload.type"), layout.name);
    ByteReader reader(event.payload);
    for (size_t field = 0; field < layout.types.size(); ++field) {
      const char type = layout.types[field];
      const uint64_t bits = reader.Unsigned(PayloadLayout::WidthOf(type));
      const std::string_view key = Key("payload.", layout.fields.at(field));
      if (type == 'b') {
        sink_.AddBool(key, bits != 0);
      } else {
        sink_.AddNumber(key, type == 'i' ? Number{Number::Kind::kSigned, bits} : Number::OfUnsigned(bits));
      }
    }
  }

  std::string_view Key(std::string_view name, std::string_view rest = {}) {
    return key_.assign(prefix_).append(name).append(rest);
  }

  void Add(std::string_view name, std::optional<uint64_t> value) {
    if (value) sink_.AddNumber(Key(name), Number::OfUnsigned(*value));
  }

  std::string_view prefix_;
  ArgSink& sink_;
  std::string key_;
};

}  // namespace

void Decode(std::string_view body, Record& record) {
  using enum Record::Type;
  Bincode reader(body);
  record.index = reader.U32();
  record.type = static_cast<Record::Type>(std::min(record.index, static_cast<uint32_t>(kUnknown)));
  if (record.type == kEvent) {
    ReadEvent(reader, record.event);
  } else if (record.type == kEpochMarker) {
    record.point = {.name = reader.Text(), .ts = reader.U64(), .value = reader.U64()};
  } else if (record.type == kCounter) {
    record.point.name = reader.Text();
    record.point.value = reader.U64();
    record.point.ts = reader.U64();
  } else if (record.type == kSummary) {
    record.summary = {reader.U64(), reader.U64(), reader.U64(), reader.U64(), reader.U64(), reader.U64(), reader.U64()};
  }
  record.trailing = reader.rest().size();
  if (!reader.ok()) record.type = kUndecodable;
  // A kind that is new may carry a field, which would shift all that follows it.
  const Event& event = record.event;
  if (record.type == kEvent && event.kind.index >= kKinds && (record.trailing > 0 || !event.has_known_payload()))
    record.type = kUndecodable;
}

void DecodeArguments(std::string_view records, ArgSink& sink) {
  ByteReader reader(records);
  Record record;
  for (const std::string_view prefix : {"args.", "args.end."}) {
    Decode(reader.Take(reader.U32()), record);
    if (record.type == Record::Type::kEvent) ArgumentWriter(prefix, sink).Write(record.event);
  }
}

}  // namespace assay::katra
