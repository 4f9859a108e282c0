#include "import/profiles/pprof_fields.h"

#include <fmt/core.h>

#include "base/units.h"

namespace assay::profiles {
namespace {

using protozero::pbf_wire_type;
namespace profile = pprof::profile;

// For each of a profile's messages, a bit for each field that may be an integer, and for each that may have a length.
struct MessageShape {
  uint32_t integers;
  uint32_t delimited;
};
constexpr std::array<MessageShape, profile::kFunction + 1> kMessageShapes = {
    {{}, {0b110, 0}, {0b110, 0b1110}, {0b111'1111'1110, 0}, {0b10'1110, 0b1'0000}, {0b11'1110, 0}}};

bool HasWireTypeOf(uint32_t number, pbf_wire_type type) {
  if (number > profile::kDocUrl) return true;
  const bool has_length = number <= profile::kStringTable || number == profile::kPeriodType;
  if (type == pbf_wire_type::varint) return !has_length;
  return type == pbf_wire_type::length_delimited && (has_length || number == profile::kComment);
}

struct Framed {
  enum class Status : uint8_t { kWhole, kCut, kInvalid };
  Status status;
  uint32_t number = 0;
  size_t size = 0;
};

Framed FrameField(std::string_view bytes) {
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    if (!reader.next() || !HasWireTypeOf(reader.tag(), reader.wire_type())) return {Framed::Status::kInvalid};
    const uint32_t number = reader.tag();
    reader.skip();
    return {Framed::Status::kWhole, number, bytes.size() - reader.length()};
  } catch (const protozero::end_of_buffer_exception&) {
    return {Framed::Status::kCut};
  } catch (const protozero::exception&) {
    return {Framed::Status::kInvalid};
  }
}

bool HasShape(protozero::pbf_reader message, MessageShape shape) {
  try {
    const bool is_empty = message.length() == 0;
    for (; message.next(); message.skip()) {
      const uint32_t allowed = message.wire_type() == pbf_wire_type::varint             ? shape.integers
                               : message.wire_type() == pbf_wire_type::length_delimited ? shape.delimited
                                                                                        : 0;
      if (message.tag() >= 32 || (allowed >> message.tag() & 1) == 0) return false;
    }
    return !is_empty;
  } catch (const protozero::exception&) {
    return false;
  }
}

// How far the start of some bytes is a profile's. A message of the right shape says more than a string does.
struct Evidence {
  static constexpr size_t kOfMessage = 3;
  static constexpr size_t kAmple = 3 * kOfMessage;

  size_t weight = 0;
  bool is_clean = true;
};

Evidence Weigh(std::string_view bytes, bool stops_at_doubt) {
  Evidence evidence;
  bool has_strings = false;
  while (!bytes.empty() && evidence.weight < Evidence::kAmple) {
    const Framed field = FrameField(bytes);
    if (field.status != Framed::Status::kWhole) return {evidence.weight, field.status == Framed::Status::kCut};
    protozero::pbf_reader reader = ProfileField{bytes, 0}.Open();
    bytes.remove_prefix(field.size);
    if (field.number == profile::kStringTable) {
      const bool is_empty = ReadBytes(reader).empty();
      if (!has_strings && !is_empty && evidence.weight == 0) return {0, false};  // The table starts with "".
      evidence.weight += is_empty ? 0 : 1;
      has_strings = true;
    } else if (field.number < kMessageShapes.size() && HasShape(ReadMessage(reader), kMessageShapes.at(field.number))) {
      evidence.weight += Evidence::kOfMessage;
    } else if (stops_at_doubt) {
      return {evidence.weight, false};
    }
  }
  return evidence;
}

// Where fields start again after damage, or the size of `bytes`.
size_t FindNextFields(std::string_view bytes) {
  constexpr size_t kWindow = 1024;  // Keeps the search linear.
  for (size_t at = 1; at < bytes.size(); ++at) {
    const auto tag = static_cast<uint8_t>(bytes[at]);
    const bool may_start = tag % 8 == 2 && tag / 8 >= profile::kSampleType && tag / 8 <= profile::kStringTable;
    if (may_start && Weigh(bytes.substr(at, kWindow), true).weight >= Evidence::kAmple) return at;
  }
  return bytes.size();
}

void ExpectWireType(const protozero::pbf_reader& reader, pbf_wire_type type) {
  if (reader.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
}

}  // namespace

protozero::pbf_reader ProfileField::Open() const {
  protozero::pbf_reader reader(whole.data(), whole.size());
  reader.next();
  return reader;
}

bool StartsWithProfileFields(std::string_view bytes) {
  const Evidence evidence = Weigh(bytes, false);
  return evidence.weight >= (evidence.is_clean ? Evidence::kOfMessage : 2 * Evidence::kOfMessage);
}

ProfileFields FindProfileFields(std::string_view bytes, Ledger& ledger) {
  ProfileFields fields;
  std::vector<ProfileField>& strings = fields[profile::kStringTable];
  // Strings are known by their position, so those after a gap in the table would get the places of others.
  bool strings_have_gap = false;
  for (size_t offset = 0; offset < bytes.size();) {
    const std::string_view rest = bytes.substr(offset);
    const Framed field = FrameField(rest);
    const size_t size = field.status == Framed::Status::kWhole ? field.size : FindNextFields(rest);
    const ProfileField found = {rest.substr(0, size), offset};
    offset += size;
    if (field.status != Framed::Status::kWhole) {
      const bool is_cut = field.status == Framed::Status::kCut && size == rest.size();
      ledger.bytes.damaged += size;
      ledger.findings.Add(is_cut ? Code::kTruncated : Code::kMalformed, {.offset = found.offset}, [&] {
        return is_cut ? "it ends inside a field" : Counted(size, "byte") + " in place of a profile's field";
      });
      strings_have_gap = strings_have_gap || !strings.empty();
    } else if (field.number >= fields.size()) {
      ledger.Skip("unknown fields", {.bytes = size});
    } else if (field.number == profile::kStringTable && (strings_have_gap || (strings.empty() && size > 2))) {
      strings_have_gap = true;
      ledger.bytes.damaged += size;
      ledger.findings.Add(Code::kLostState, {.offset = found.offset},
                          [] { return "a string's place in the table is not known"; });
    } else {
      fields.at(field.number).push_back(found);
    }
  }
  return fields;
}

uint64_t ReadInteger(protozero::pbf_reader& reader) {
  ExpectWireType(reader, pbf_wire_type::varint);
  return reader.get_uint64();
}

std::string_view ReadBytes(protozero::pbf_reader& reader) {
  ExpectWireType(reader, pbf_wire_type::length_delimited);
  const protozero::data_view view = reader.get_view();
  return {view.data(), view.size()};
}

protozero::pbf_reader ReadMessage(protozero::pbf_reader& reader) {
  ExpectWireType(reader, pbf_wire_type::length_delimited);
  return reader.get_message();
}

void AppendIntegers(protozero::pbf_reader& reader, std::vector<uint64_t>& values) {
  if (reader.wire_type() == pbf_wire_type::varint) return values.push_back(reader.get_uint64());
  const std::string_view packed = ReadBytes(reader);
  const char* const end = packed.data() + packed.size();
  for (const char* at = packed.data(); at != end;) values.push_back(protozero::decode_varint(&at, end));
}

IntegerFields ReadIntegerFields(protozero::pbf_reader message) {
  IntegerFields values{};
  while (message.next()) {
    if (message.tag() < values.size() && message.wire_type() == pbf_wire_type::varint) {
      const uint32_t number = message.tag();
      values.at(number) = message.get_uint64();
    } else {
      message.skip();
    }
  }
  return values;
}

}  // namespace assay::profiles
