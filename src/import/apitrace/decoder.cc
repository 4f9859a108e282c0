#include "import/apitrace/decoder.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <cstring>
#include <new>

#include "base/text.h"

namespace assay::apitrace {
namespace {

constexpr uint64_t kFirstWithEnumTables = 3;
constexpr uint64_t kFirstWithThreads = 4;
constexpr uint64_t kFirstWithProperties = 6;

constexpr int kDeepestValue = 64;
constexpr uint64_t kLongestName = 1024;
constexpr uint64_t kLongestProperty = uint64_t{1} << 20;
constexpr uint64_t kMostProperties = 256;
constexpr uint64_t kMostArguments = 256;
constexpr uint64_t kMostFlags = 1024;
constexpr uint64_t kMostEnumNames = uint64_t{1} << 20;

enum class Detail : uint8_t { kEnd, kArgument, kResult, kThread, kBacktrace, kFlags };
enum class FrameDetail : uint8_t { kEnd, kModule, kFunction, kFile, kLine, kOffset };
enum class Tag : uint8_t {
  kNull,
  kFalse,
  kTrue,
  kNegative,
  kUnsigned,
  kFloat,
  kDouble,
  kText,
  kBlob,
  kEnum,
  kMask,
  kArray,
  kStruct,
  kPointer,
  kTwoForms,
  kWideText,
};

template <class Byte>
[[noreturn]] void FailAsUnknown(std::string_view what, Byte byte) {
  throw StreamMalformed(fmt::format("{:#04x} is no kind of {}", static_cast<int>(byte), what));
}

[[noreturn]] void FailAsTooLarge() { throw StreamMalformed("the values of a call take more memory than the limit"); }

}  // namespace

template <class Body, class BodyReader>
const Body& Decoder::ReadSignature(Table<Body>& table, const BodyReader& read_body) {
  const uint64_t id = reader_.Number();
  if (const auto known = table.find(id); known != table.end()) return *known->second;
  auto body = std::make_unique<Body>();
  read_body(*body);
  return *(table[id] = std::move(body));
}

uint64_t Decoder::ReadCount(uint64_t most, std::string_view what) {
  const uint64_t count = reader_.Number();
  if (count > most) throw StreamMalformed(fmt::format("{} {}, where the limit is {}", count, what, most));
  return count;
}

std::string Decoder::ReadString(uint64_t longest) {
  std::string text;
  reader_.Take(ReadCount(longest, "bytes in a name"), [&](std::string_view piece) { text += piece; });
  return text;
}

uint64_t Decoder::ReadTaggedInteger() {
  const auto tag = static_cast<Tag>(reader_.Byte());
  if (tag != Tag::kNegative && tag != Tag::kUnsigned) FailAsUnknown("integer", tag);
  return tag == Tag::kNegative ? -reader_.Number() : reader_.Number();
}

void Decoder::ReadProperties(Properties& properties) {
  if (version_ < kFirstWithProperties) return;
  reader_.Number();  // The semantic version, which only tells a replayer what to expect.
  for (std::string name; !(name = ReadString(kLongestName)).empty();) {
    if (properties.size() == kMostProperties) throw StreamMalformed("the properties do not end");
    properties.emplace_back(name, ReadString(kLongestProperty));
  }
}

void Decoder::ReadStart(Call& call) {
  call.thread = version_ >= kFirstWithThreads ? reader_.Number() : 0;
  call.signature = &ReadSignature(functions_, [&](Signature& signature) {
    signature.index = functions_.size();
    signature.name = ReadString(kLongestName);
    signature.arguments.resize(ReadCount(kMostArguments, "arguments"));
    for (std::string& argument : signature.arguments) argument = ReadString(kLongestName);
  });
  call.is_fake = false;
  call.result = Call::kNoNode;
  call.arguments.assign(call.signature->arguments.size(), Call::kNoNode);
  call.nodes.clear();
  call.bytes.clear();
}

void Decoder::ReadDetails(Call& call, size_t room) {
  room_ = room;
  while (true) {
    const auto node = static_cast<uint32_t>(call.nodes.size());
    switch (const auto detail = static_cast<Detail>(reader_.Byte())) {
      case Detail::kEnd: return;
      case Detail::kArgument: {
        const uint64_t argument = reader_.Number();
        ReadValue(call, 0);
        if (argument < call.size()) call.arguments[argument] = node;
        break;
      }
      case Detail::kResult:
        ReadValue(call, 0);
        call.result = node;
        break;
      case Detail::kThread: call.thread = reader_.Number(); break;
      case Detail::kBacktrace: SkipBacktrace(); break;
      case Detail::kFlags: call.is_fake |= (reader_.Number() & 1) != 0; break;
      default: FailAsUnknown("detail", detail);
    }
  }
}

void Decoder::SkipBacktrace() {
  for (uint64_t frames = reader_.Number(); frames > 0; --frames) {
    if (!backtrace_frames_.insert(reader_.Number()).second) continue;
    for (FrameDetail detail{}; (detail = static_cast<FrameDetail>(reader_.Byte())) != FrameDetail::kEnd;) {
      if (detail > FrameDetail::kOffset) FailAsUnknown("detail in a backtrace", detail);
      const uint64_t number = reader_.Number();
      if (detail <= FrameDetail::kFile) reader_.Take(number, [](std::string_view /*piece*/) {});
    }
  }
}

inline void Decoder::CheckRoom(const Call& call) const {
  if (call.Memory() > room_) FailAsTooLarge();
}

void Decoder::ReadValue(Call& call, int depth) {
  if (depth > kDeepestValue) throw StreamMalformed(fmt::format("values nest more than {} deep", kDeepestValue));
  CheckRoom(call);
  const size_t index = call.nodes.size();
  call.nodes.emplace_back();
  const auto add = [&](Kind kind, uint64_t bits) -> Node& {
    Node& node = call.nodes[index];
    node.kind = kind;
    node.bits = bits;
    return node;
  };
  switch (const auto tag = static_cast<Tag>(reader_.Byte())) {
    case Tag::kNull: add(Kind::kNull, 0); break;
    case Tag::kFalse: add(Kind::kBool, 0); break;
    case Tag::kTrue: add(Kind::kBool, 1); break;
    case Tag::kNegative: add(Kind::kNegative, -reader_.Number()); break;
    case Tag::kUnsigned: add(Kind::kUnsigned, reader_.Number()); break;
    case Tag::kFloat: add(Kind::kFloat, reader_.Fixed<uint32_t>()); break;
    case Tag::kDouble: add(Kind::kDouble, reader_.Fixed<uint64_t>()); break;
    case Tag::kPointer: add(Kind::kPointer, reader_.Number()); break;
    case Tag::kEnum: ReadEnum(add(Kind::kEnum, 0)); break;
    case Tag::kMask: ReadMask(add(Kind::kMask, 0)); break;
    case Tag::kArray: ReadItems(call, add(Kind::kArray, reader_.Number()).bits, depth); break;
    case Tag::kStruct: ReadItems(call, add(Kind::kStruct, ReadMemberCount()).bits, depth); break;
    case Tag::kText:
      add(Kind::kText, reader_.Number()).first_byte = call.bytes.size();
      reader_.Take(call.nodes.back().bits, [&](std::string_view piece) {
        call.bytes += piece;
        CheckRoom(call);
      });
      break;
    case Tag::kWideText:
      add(Kind::kText, 0).first_byte = call.bytes.size();
      ReadWideText(call);
      call.nodes.back().bits = call.bytes.size() - call.nodes.back().first_byte;
      break;
    case Tag::kBlob:
      add(Kind::kBlob, reader_.Number()).first_byte = call.bytes.size();
      ReadBlob(call, call.nodes.back().bits);
      break;
    case Tag::kTwoForms: {
      // The first is for people to read, and the second is exact.
      ReadValue(call, depth + 1);
      call.nodes.resize(index);
      ReadValue(call, depth + 1);
      break;
    }
    default: FailAsUnknown("value", tag);
  }
}

void Decoder::ReadItems(Call& call, uint64_t count, int depth) {
  const size_t first = call.nodes.size() - 1;
  for (uint64_t item = 0; item < count; ++item) ReadValue(call, depth + 1);
  call.nodes[first].extent = static_cast<uint32_t>(call.nodes.size() - first);
}

void Decoder::ReadEnum(Node& node) {
  const bool has_table = version_ >= kFirstWithEnumTables;
  node.names = &ReadSignature(enums_, [&](Names& names) {
    for (uint64_t count = has_table ? ReadCount(kMostEnumNames, "names in an enum") : 1; count > 0; --count) {
      std::string name = ReadString(kLongestName);
      names.by_number.try_emplace(ReadTaggedInteger(), std::move(name));
    }
  });
  node.bits = has_table ? ReadTaggedInteger() : node.names->by_number.begin()->first;
}

void Decoder::ReadMask(Node& node) {
  node.names = &ReadSignature(masks_, [&](Names& names) {
    names.in_order.resize(ReadCount(kMostFlags, "flags in a mask"));
    for (auto& [name, flag] : names.in_order) {
      name = ReadString(kLongestName);
      flag = reader_.Number();
    }
  });
  node.bits = reader_.Number();
}

uint64_t Decoder::ReadMemberCount() {
  return ReadSignature(member_counts_, [&](uint64_t& members) {
    ReadString(kLongestName);
    members = reader_.Number();
    for (uint64_t member = 0; member < members; ++member) ReadString(kLongestName);
  });
}

void Decoder::ReadBlob(Call& call, uint64_t size) {
  const size_t start = call.bytes.size();
  call.bytes.append(sizeof(Digest), '\0');
  Digest digest;
  if (size <= kLargestReadableBlob) {
    reader_.Take(size, [&](std::string_view piece) { call.bytes += piece; });
    digest = Digest::Of(std::string_view(call.bytes).substr(start + sizeof(Digest)));
  } else {
    const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
    if (!state) throw std::bad_alloc();
    XXH3_128bits_reset(state.get());
    reader_.Take(size, [&](std::string_view piece) { XXH3_128bits_update(state.get(), piece.data(), piece.size()); });
    const XXH128_hash_t hash = XXH3_128bits_digest(state.get());
    digest = {hash.high64, hash.low64};
  }
  std::memcpy(&call.bytes[start], &digest, sizeof(digest));
}

// Its units are UTF-16 from Windows, and whole code points from elsewhere.
void Decoder::ReadWideText(Call& call) {
  constexpr char32_t kReplacement = 0xfffd;
  uint64_t lead = 0;
  for (uint64_t count = reader_.Number(); count > 0; --count) {
    uint64_t unit = reader_.Number();
    if (lead != 0 && unit >> 10 == 0xdc00 >> 10) {
      unit = 0x10000 + ((lead & 0x3ff) << 10 | (unit & 0x3ff));
    } else if (lead != 0) {
      AppendUtf8(call.bytes, kReplacement);
    }
    lead = unit >> 10 == 0xd800 >> 10 && count > 1 ? unit : 0;
    const bool is_character = unit < 0xd800 || (unit >= 0xe000 && unit <= 0x10ffff);
    if (lead == 0) AppendUtf8(call.bytes, is_character ? static_cast<char32_t>(unit) : kReplacement);
    CheckRoom(call);
  }
}

}  // namespace assay::apitrace
