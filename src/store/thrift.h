#pragma once

#include <cstdint>
#include <protozero/varint.hpp>
#include <string_view>

#include "assay/error.h"

namespace assay::store {

// Reads the varints and byte strings of Parquet, and its structures, which are in Thrift's compact protocol.
// Throws Error or protozero::exception at the end of the bytes.
class ThriftReader {
 public:
  explicit ThriftReader(std::string_view bytes) : at_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  std::string_view rest() const { return {at_, end_}; }
  uint64_t Unsigned() { return protozero::decode_varint(&at_, end_); }
  int64_t Integer() { return protozero::decode_zigzag64(Unsigned()); }
  std::string_view Text() { return Take(Unsigned()); }

  std::string_view Take(uint64_t size) {
    if (size > rest().size()) throw Error("a part of it is cut short");
    at_ += size;
    return {at_ - size, size};
  }

  // `read` gets each field's number. A field that it leaves unread is passed over.
  template <class Reader>
  void Fields(const Reader& read) {
    int64_t number = 0;
    for (uint8_t head = Byte(); head != 0; head = Byte()) {
      number = head >> 4 == 0 ? static_cast<int16_t>(Integer()) : number + (head >> 4);
      const char* const start = at_;
      read(number);
      if (at_ == start) Skip(head & 15);
    }
  }

  // `read` gets the type of the elements, and must read one.
  template <class Reader>
  void List(const Reader& read) {
    const uint8_t head = Byte();
    for (uint64_t left = head >> 4 == 15 ? Unsigned() : head >> 4; left > 0; --left) read(head & 15);
  }

 private:
  enum Type : uint8_t { kTrue = 1, kFalse, kByte, kI16, kI32, kI64, kDouble, kBinary, kList, kStruct = 12 };
  static constexpr int kMostDepth = 16;

  uint8_t Byte() { return static_cast<uint8_t>(Take(1)[0]); }

  void Skip(int type) {
    if (++depth_ > kMostDepth) throw Error("its index is nested too deeply");
    switch (type) {
      case kTrue:
      case kFalse: break;
      case kByte: Take(1); break;
      case kI16:
      case kI32:
      case kI64: Unsigned(); break;
      case kDouble: Take(sizeof(double)); break;
      case kBinary: Text(); break;
      case kList: List([&](int element) { Skip(element <= kFalse ? kByte : element); }); break;
      case kStruct: Fields([](int64_t /*number*/) {}); break;
      default: throw Error("its index has a field of an unknown type");
    }
    --depth_;
  }

  const char* at_;
  const char* end_;
  int depth_ = 0;
};

}  // namespace assay::store
