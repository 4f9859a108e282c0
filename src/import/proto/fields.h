#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <protozero/exception.hpp>
#include <protozero/types.hpp>
#include <string_view>
#include <utility>

// Protobuf fields whose type is not taken on trust. Protozero's own reader asserts that the caller knows it, and throws
// on the bytes that a search through damage is full of.
namespace assay::proto {

using WireType = protozero::pbf_wire_type;

// Of the wrong type, it reads as 0 or as empty.
struct Field {
  uint32_t number = 0;
  WireType type = WireType::varint;
  uint64_t value = 0;
  std::string_view bytes;
  const char* start = nullptr;  // Of its tag.

  bool has_bytes() const { return type == WireType::length_delimited; }
  int64_t i64() const { return static_cast<int64_t>(value); }
  int32_t i32() const { return static_cast<int32_t>(value); }
  uint32_t u32() const { return static_cast<uint32_t>(value); }
  double real() const { return std::bit_cast<double>(value); }
};

class FieldReader {
 public:
  enum class State : uint8_t { kGood, kCut, kMalformed };

  explicit FieldReader(std::string_view message) : at_(message.data()), end_(at_ + message.size()) {}

  State state() const { return state_; }
  const char* position() const { return at_; }

  // False at the end, or where the message goes wrong. A field that is cut has its number and its announced size.
  [[gnu::always_inline]] bool Next(Field& field) {
    if (at_ == end_) return false;
    field = {.start = at_};
    uint64_t tag = 0;
    if (!ReadVarint(tag)) return false;
    if (tag < 8 || tag > UINT32_MAX) return Fail(State::kMalformed);
    field.number = static_cast<uint32_t>(tag >> 3);
    field.type = static_cast<WireType>(tag & 7);
    switch (field.type) {
      case WireType::varint: return ReadVarint(field.value);
      case WireType::fixed64: return ReadFixed(8, field.value);
      case WireType::fixed32: return ReadFixed(4, field.value);
      case WireType::length_delimited:
        if (!ReadVarint(field.value)) return false;
        if (field.value > static_cast<uint64_t>(end_ - at_)) return Fail(State::kCut);
        field.bytes = {at_, std::exchange(field.value, 0)};
        at_ += field.bytes.size();
        return true;
      default: return Fail(State::kMalformed);
    }
  }

  [[gnu::always_inline]] bool ReadVarint(uint64_t& value) {
    value = 0;
    for (int shift = 0; shift < 64; shift += 7) {
      if (at_ == end_) return Fail(State::kCut);
      const auto byte = static_cast<uint8_t>(*at_++);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return true;
    }
    return Fail(State::kMalformed);
  }

  bool ReadFixed(size_t size, uint64_t& value) {
    if (static_cast<size_t>(end_ - at_) < size) return Fail(State::kCut);
    std::memcpy(&value, at_, size);
    at_ += size;
    return true;
  }

 private:
  bool Fail(State state) {
    state_ = state;
    return false;
  }

  const char* at_;
  const char* end_;
  State state_ = State::kGood;
};

using Malformed = protozero::exception;

// Throws Malformed, after visiting the fields before the fault.
template <class Visitor>
[[gnu::always_inline]] inline void ForEachField(std::string_view message, const Visitor& visit) {
  FieldReader reader(message);
  for (Field field; reader.Next(field);) visit(field);
  if (reader.state() != FieldReader::State::kGood) throw protozero::end_of_buffer_exception();
}

// The numbers of a repeated field, packed or not.
template <class Visitor>
void ForEachNumber(const Field& field, const Visitor& visit, WireType packed_as = WireType::varint) {
  if (!field.has_bytes()) return visit(field.value);
  FieldReader reader(field.bytes);
  for (uint64_t value = 0; reader.position() != field.bytes.data() + field.bytes.size(); visit(value)) {
    if (!(packed_as == WireType::varint ? reader.ReadVarint(value) : reader.ReadFixed(8, value)))
      throw protozero::end_of_buffer_exception();
  }
}

// Of several, the last. Its number is 0 if there is none.
inline Field FindField(std::string_view message, uint32_t number) {
  Field found;
  ForEachField(message, [&](const Field& field) {
    if (field.number == number) found = field;
  });
  return found;
}

}  // namespace assay::proto
