#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "import/apitrace/call.h"
#include "import/apitrace/stream_reader.h"

namespace assay::apitrace {

inline constexpr uint64_t kNewestVersion = 6;

using Properties = std::vector<std::pair<std::string, std::string>>;

// Decodes the parts of events, and remembers the signatures, which the stream gives only once. A signature never
// changes or moves, so another thread may read calls while later ones are decoded.
class Decoder {
 public:
  explicit Decoder(StreamReader& reader) : reader_(reader) {}

  uint64_t ReadVersion() { return version_ = reader_.Number(); }
  void ReadProperties(Properties& properties);
  // Makes `call` a new one, from its thread and function.
  void ReadStart(Call& call);
  // `room` is how much memory the call's values may take.
  void ReadDetails(Call& call, size_t room);

 private:
  template <class Body>
  using Table = absl::flat_hash_map<uint64_t, std::unique_ptr<Body>>;

  template <class Body, class BodyReader>
  const Body& ReadSignature(Table<Body>& table, const BodyReader& read_body);
  uint64_t ReadCount(uint64_t most, std::string_view what);
  std::string ReadString(uint64_t longest);
  uint64_t ReadTaggedInteger();
  void SkipBacktrace();

  void ReadValue(Call& call, int depth);
  // Those of the last node.
  void ReadItems(Call& call, uint64_t count, int depth);
  void ReadEnum(Node& node);
  void ReadMask(Node& node);
  uint64_t ReadMemberCount();
  void ReadBlob(Call& call, uint64_t size);
  void ReadWideText(Call& call);
  void CheckRoom(const Call& call) const;

  StreamReader& reader_;
  uint64_t version_ = 0;
  size_t room_ = 0;
  Table<Signature> functions_;
  Table<Names> enums_;
  Table<Names> masks_;
  Table<uint64_t> member_counts_;
  absl::flat_hash_set<uint64_t> backtrace_frames_;
};

}  // namespace assay::apitrace
