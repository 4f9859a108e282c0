#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/input.h"
#include "import/perfetto/packet.h"

namespace assay::perfetto {

// A stretch of bytes that is one packet, or that is none.
struct Framed {
  enum class Kind : uint8_t { kPacket, kDamage, kMoreDamage, kCut, kNeedsMore };

  Kind kind;
  uint8_t header_size = 0;  // A packet's tag and length.
  uint32_t size = 0;        // With them.
};

// Cuts a trace into packets. A packet has no checksum, so after damage it searches for two in a row that make sense.
class Framer {
 public:
  explicit Framer(bool is_searching = false) : is_searching_(is_searching) {}

  // What is at the start of `bytes`, which are not empty. It never needs more of the last ones.
  Framed Next(std::string_view bytes, bool is_last);

 private:
  Framed Search(std::string_view bytes, size_t from, bool is_last);

  bool is_searching_;
};

// Gives a megabyte or so of whole packets at a time. Where it cuts depends on nothing but the input.
class WindowReader {
 public:
  explicit WindowReader(Input& input) : input_(input) {}

  // False at the end.
  bool Next(PaddedText& bytes, std::vector<Framed>& frames);

 private:
  Input& input_;
  Framer framer_;
  Chunk chunk_;
  std::string rest_;
  bool is_last_ = false;
};

// The packets that the head of a file starts with, or goes on with after a little damage, make sense.
bool StartsWithPackets(std::string_view head, bool is_whole);

}  // namespace assay::perfetto
