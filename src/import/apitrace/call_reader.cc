#include "import/apitrace/call_reader.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "assay/error.h"

namespace assay::apitrace {
namespace {

constexpr uint8_t kEnterEvent = 0;
constexpr uint8_t kLeaveEvent = 1;

constexpr size_t kMostOpenCalls = 16384;
constexpr size_t kMostOpenMemory = size_t{256} << 20;
constexpr size_t kMostReusedMemory = size_t{16} << 10;

bool IsIdentifier(std::string_view name) {
  return name.size() > 2 && std::isalpha(static_cast<unsigned char>(name[0])) != 0 &&
         std::ranges::all_of(name,
                             [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == ':' || c == '.'; });
}

}  // namespace

bool StartsWithHeader(std::string_view head) {
  constexpr uint64_t kNewestPlausibleVersion = 31;
  StreamReader reader([&] { return std::exchange(head, {}); });
  Decoder decoder(reader);
  Properties properties;
  try {
    if (decoder.ReadVersion() > kNewestPlausibleVersion) return false;
    decoder.ReadProperties(properties);
    if (!properties.empty()) return std::ranges::all_of(properties, IsIdentifier, &Properties::value_type::first);
    if (reader.Byte() != kEnterEvent) return false;
    Call first;
    decoder.ReadStart(first);
    decoder.ReadDetails(first, kMostOpenMemory);
    return IsIdentifier(first.signature->name);
  } catch (const StreamEnded&) {
    return !properties.empty() && properties[0].first.starts_with("process.");
  } catch (const StreamMalformed&) {
    return false;
  }
}

template <class Reader>
void CallReader::Guarded(const Reader& read) {
  try {
    read();
  } catch (const StreamEnded&) {
    EndStream(true);
  } catch (const StreamMalformed& damage) {
    const uint64_t found_at = reader_.offset();
    reader_.SkipToEnd();
    ledger_.findings.Add(Code::kMalformed, {.offset = event_start_}, [&] {
      return fmt::format("{}, before byte {}; nothing after that can be read", damage.what(), found_at);
    });
    EndStream(false);
  }
}

CallReader::CallReader(Container& container, const Input& input)
    : container_(container), input_(input), reader_([&container] { return container.Next(); }) {
  Guarded([&] {
    if (const uint64_t version = decoder_.ReadVersion(); version > kNewestVersion) {
      throw Error(fmt::format("{} is in version {} of apitrace's format, and the newest that Assay reads is {}",
                              input.name(), version, kNewestVersion));
    }
    decoder_.ReadProperties(properties_);
    ledger_.bytes.decoded += reader_.offset();
  });
}

bool CallReader::Next(Call& call) {
  if (call.nodes.capacity() * sizeof(Node) + call.bytes.capacity() > kMostReusedMemory) {
    call.nodes = std::vector<Node>();
    std::string().swap(call.bytes);
  }
  bool has_returned = false;
  Guarded([&] {
    while (!has_ended_ && !has_returned && open_.size() < kMostOpenCalls) has_returned = ReadEvent(call);
  });
  if (has_returned) return true;
  SetAside(call);
  if (open_.empty()) return false;
  GiveUpOldest(call);
  return true;
}

bool CallReader::ReadEvent(Call& call) {
  event_start_ = reader_.offset();
  if (reader_.AtEnd()) {
    EndStream(false);
    return false;
  }
  const uint8_t event = reader_.Byte();
  if (event == kLeaveEvent) return Leave(call);
  if (event != kEnterEvent) throw StreamMalformed(fmt::format("{:#04x} is no kind of event", event));
  Enter(call);
  return false;
}

void CallReader::Enter(Call& call) {
  SetAside(call);
  ++ledger_.records.read;
  is_entering_ = true;
  decoder_.ReadStart(call);
  decoder_.ReadDetails(call, kMostOpenMemory - std::min(open_memory_, kMostOpenMemory));
  is_entering_ = false;
  is_given_call_open_ = true;
  call.number = entered_++;
  call.offset = event_start_;
  call.encoded_size = reader_.offset() - event_start_;
}

bool CallReader::Leave(Call& call) {
  const uint64_t number = reader_.Number();
  if (!is_given_call_open_ || call.number != number) {
    SetAside(call);
    auto found = open_.extract(number);
    if (!found) {
      decoder_.ReadDetails(call = {}, kMostOpenMemory);
      ledger_.bytes.damaged += reader_.offset() - event_start_;
      ledger_.findings.Add(Code::kMalformed, {.offset = event_start_},
                           [&] { return fmt::format("call {} returns, but is not under way", number); });
      return false;
    }
    call = std::move(found.mapped());
    is_given_call_open_ = true;
    open_memory_ -= call.Memory();
  }
  decoder_.ReadDetails(call, kMostOpenMemory);
  is_given_call_open_ = false;
  call.encoded_size += reader_.offset() - event_start_;
  return true;
}

void CallReader::SetAside(Call& call) {
  if (!std::exchange(is_given_call_open_, false)) return;
  open_memory_ += call.Memory();
  Call& place = open_[call.number];
  place = std::exchange(call, {});
}

void CallReader::GiveUpOldest(Call& call) {
  call = std::move(open_.extract(open_.begin()).mapped());
  open_memory_ -= call.Memory();
  ledger_.findings.Add(Code::kIncompleteCall, {.offset = call.offset, .record = call.number},
                       [&] { return fmt::format("{} on thread {}", call.signature->name, call.thread); });
}

void CallReader::EndStream(bool is_within_event) {
  has_ended_ = true;
  const uint64_t unused = reader_.offset() - event_start_;
  ledger_.bytes.total = reader_.offset();
  ledger_.bytes.damaged += unused;
  ledger_.records.rejected += is_entering_ ? 1 : 0;

  // A fault in the compression is the cause of whatever is missing. Import reports those of the input itself.
  if (input_.fault()) return;
  if (const std::optional<StreamFault>& fault = container_.fault()) {
    ledger_.findings.Add(fault->cut ? Code::kTruncated : Code::kCorruptCompression,
                         {.offset = is_within_event ? event_start_ : reader_.offset()}, [&] { return fault->message; });
  } else if (is_within_event) {
    ledger_.findings.Add(Code::kTruncated, {.offset = event_start_}, [&] {
      return fmt::format("it ends {} bytes into {}", unused, event_start_ == 0 ? "the header" : "this event");
    });
  }
}

}  // namespace assay::apitrace
