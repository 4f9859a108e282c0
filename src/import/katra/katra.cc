#include "import/katra/katra.h"

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "base/byte_reader.h"
#include "import/katra/header.h"
#include "import/katra/record_handler.h"
#include "import/marks/marked_draws.h"
#include "model/builders/causal_timelines.h"

namespace assay {
namespace katra {
namespace {

// Workers each load a chunk, look for a record's start in it, and decode from there while the records are exact. One
// handler follows the file in order, and takes their records if it arrives at just that start. Whatever else there
// is it reads itself, so the result cannot depend on the chunks.
class Importer {
 public:
  explicit Importer(const ImportJob& job)
      : job_(job), file_(job.input.Seekable()), builder_(job.workers, job.options.details) {
    builder_.SetArgDecoder(DecodeArguments);
  }

  Trace Import() && {
    builder_.trace().ledger.bytes.total = file_->size();
    const std::optional<uint64_t> first_record = ReadHeader(*file_, job_.input.name(), builder_);
    std::vector<Journal::Origin> origins;
    {
      RecordHandler handler(builder_, file_->size());
      if (first_record) ReadRecords(*first_record, handler);
      const std::optional<StreamFault> fault = job_.input.fault();
      handler.Finish(!first_record || (fault && fault->cut));
      origins = handler.TakeOrigins();
    }
    if (job_.options.purpose == Purpose::kVerify) return std::move(builder_).Finish();
    const std::string bytes = file_->Read(0, job_.options.details ? file_->size() : 0);
    return FinishWithCausalTimelines(std::move(builder_), job_.workers, [&](size_t event, std::string& arguments) {
      for (const std::optional<uint64_t> offset : {std::optional(origins[event].first), origins[event].end}) {
        if (!offset) continue;
        const std::string_view rest = std::string_view(bytes).substr(*offset);
        arguments += rest.substr(0, kLengthSize + ByteReader(rest).U32());
      }
      return origins[event].first;
    });
  }

 private:
  struct Decoded {
    Record record;
    size_t size;
  };

  struct alignas(128) Slot {
    explicit Slot(const SeekableFile& file) : framer(file) {}

    Framer framer;
    uint64_t from = 0;
    uint64_t until = 0;
    std::optional<uint64_t> first;
    std::vector<Decoded> records;
    size_t count = 0;
  };

  static void Guess(Slot& slot) {
    slot.framer.Load(slot.from, slot.until - slot.from);
    slot.first = slot.framer.FindRecord(slot.from, slot.until);
    slot.count = 0;
    for (uint64_t offset = slot.first.value_or(slot.until); offset < slot.until; ++slot.count) {
      if (slot.count == slot.records.size()) slot.records.resize(2 * slot.count + 1);
      Decoded& next = slot.records[slot.count];
      next.size = slot.framer.ReadExact(offset, next.record);
      if (next.size == 0) break;
      offset += next.size;
    }
  }

  void ReadRecords(uint64_t offset, RecordHandler& handler) {
    std::vector<Slot> slots;
    while (slots.size() < 2 * job_.workers.size()) slots.emplace_back(*file_);
    uint64_t claimed = offset;
    const auto claim = [&](size_t slot) {
      slots[slot].from = claimed;
      slots[slot].until = claimed = std::min(claimed + job_.options.chunk_bytes, file_->size());
      return slots[slot].from < claimed;
    };
    Framer framer(*file_);
    Record record;
    const auto commit = [&](size_t index) {
      const Slot& slot = slots[index];
      while (offset < slot.until) {
        if (offset == slot.first) {
          for (const Decoded& each : std::span(slot.records).first(slot.count))
            handler.Add(each.record, std::exchange(offset, offset + each.size), {each.size});
          continue;
        }
        const Framer::Frame frame = framer.Read(offset, record);
        handler.Add(record, std::exchange(offset, offset + frame.size), frame);
      }
      if (job_.options.on_progress) job_.options.on_progress({offset, file_->size()});
    };
    job_.workers.Pipeline(slots.size(), {claim, [&](size_t slot, size_t /*worker*/) { Guess(slots[slot]); }, commit});
  }

  const ImportJob& job_;
  std::shared_ptr<const SeekableFile> file_;
  TraceBuilder builder_;
};

}  // namespace
}  // namespace katra

bool LooksLikeKatra(std::string_view head) { return head.starts_with(katra::kMagic); }

std::optional<Trace> ImportKatra(const ImportJob& job) {
  Trace trace = katra::Importer(job).Import();
  AddPresentedFrames(trace);
  return trace;
}

}  // namespace assay
