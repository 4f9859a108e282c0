#include "import/katra/framing.h"

#include <algorithm>
#include <string>

#include "base/byte_reader.h"

namespace assay::katra {
namespace {

// Only such records are searched for, so that each place costs little to try.
constexpr size_t kLongestShortRecord = 1024;
constexpr size_t kReadAhead = size_t{64} << 10;

}  // namespace

void Framer::Load(uint64_t offset, size_t size) {
  size = std::min<uint64_t>(size + kLongestShortRecord, file_->size() - offset);
  if (buffer_.size() < size) buffer_ = Block(size);
  char* const data = static_cast<char*>(buffer_.data());
  file_->ReadAt(offset, {data, size});
  start_ = offset;
  loaded_ = {data, size};
}

std::string_view Framer::Need(uint64_t offset, size_t size) {
  size = std::min<uint64_t>(size, file_->size() - offset);
  if (offset < start_ || offset + size > start_ + loaded_.size()) Load(offset, size + kReadAhead);
  return loaded_.substr(offset - start_, size);
}

uint32_t Framer::LengthAt(uint64_t offset) const {
  if (offset >= start_ && offset + kLengthSize <= start_ + loaded_.size())
    return ByteReader(loaded_.substr(offset - start_)).U32();
  return ByteReader(file_->Read(offset, kLengthSize)).U32();
}

bool Framer::Fits(uint64_t offset, uint32_t length) const {
  return length >= sizeof(uint32_t) && length <= kLongestRecord && offset + kLengthSize + length <= file_->size();
}

bool Framer::CanGoOnAt(uint64_t offset) const { return offset == file_->size() || Fits(offset, LengthAt(offset)); }

size_t Framer::ReadExact(uint64_t offset, Record& record) const {
  if (offset - start_ >= loaded_.size()) return 0;
  ByteReader reader(loaded_.substr(offset - start_));
  const std::string_view body = reader.Take(reader.U32());
  if (body.size() > kLongestShortRecord - kLengthSize) return 0;
  Decode(body, record);
  return record.is_exact() ? kLengthSize + body.size() : 0;
}

std::optional<uint64_t> Framer::FindRecord(uint64_t offset, uint64_t until) {
  for (Record record; offset < until; ++offset) {
    Need(offset, kLongestShortRecord);
    // An unknown payload would take any bytes.
    if (ReadExact(offset, record) > 0 && (record.type != Record::Type::kEvent || record.event.has_known_payload()))
      return offset;
  }
  return std::nullopt;
}

Framer::Frame Framer::Read(uint64_t offset, Record& record) {
  const uint32_t length = ByteReader(Need(offset, kLengthSize)).U32();
  const uint64_t size = kLengthSize + length;
  const bool fits = Fits(offset, length);
  const auto decode = [&] { Decode(Need(offset, size).substr(kLengthSize), record); };
  // A long record that fails is not worth reading twice, so its length must first lead somewhere.
  if (fits && size <= kLongestShortRecord) {
    decode();
    if (record.is_exact()) return {size};
  }
  if (fits && CanGoOnAt(offset + size)) {
    decode();
    return {size};
  }
  // This length is wrong, or the next one is.
  std::optional<uint64_t> next = FindRecord(offset + 1, fits ? offset + size : file_->size());
  if (fits && !next) {
    decode();
    if (record.type != Record::Type::kUndecodable) return {size};
    next = FindRecord(offset + size, file_->size());
    return {next ? *next - offset : size};
  }
  record.type = Record::Type::kUndecodable;
  if (next) return {*next - offset};
  return {.size = file_->size() - offset, .is_cut = offset + size > file_->size()};
}

}  // namespace assay::katra
