#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "import/katra/vocabulary.h"
#include "model/arguments.h"

namespace assay::katra {

inline constexpr size_t kLengthSize = 4;

struct Event {
  struct Resource {
    uint32_t domain;
    uint64_t id;
  };

  uint64_t seq;
  uint64_t ts;
  uint64_t wall_ts;
  uint64_t tid;
  uint64_t pid;
  uint32_t scope;
  Kind kind;
  Phase phase;
  std::optional<uint64_t> span_id;
  std::optional<uint64_t> request_id;
  std::string_view causes;  // Eight bytes each.
  std::optional<Resource> resource;
  uint32_t payload_type;
  // For an unknown type, all the rest of the record, which hides the two fields below.
  std::string_view payload;
  std::optional<uint64_t> cost;
  std::optional<float> confidence;

  bool has_known_payload() const { return payload_type < kPayloads.size(); }
};

// An epoch's marker, or a counter's value.
struct NamedPoint {
  std::string_view name;
  uint64_t ts;
  uint64_t value;
};

struct Summary {
  uint64_t events;
  uint64_t duration;
  uint64_t spans;
  uint64_t requests;
  uint64_t counters;
  uint64_t overhead;
  uint64_t dropped;
};

// Only the member for its type is set. Not a variant, so that one is reused without being copied or cleared.
struct Record {
  enum class Type : uint8_t { kEvent, kEpochMarker, kCounter, kSummary, kUnknown, kUndecodable };

  // Every byte has a known meaning.
  bool is_exact() const { return type < Type::kUnknown && trailing == 0; }

  Type type;
  uint32_t index;   // Of the type, as written.
  size_t trailing;  // Bytes after the last field.
  Event event;
  NamedPoint point;
  Summary summary;
};

// `body` is what follows the length, and the record points into it.
void Decode(std::string_view body, Record& record);

// For one or two whole event records, each with its length: a begin and its end.
void DecodeArguments(std::string_view records, ArgSink& sink);

}  // namespace assay::katra
