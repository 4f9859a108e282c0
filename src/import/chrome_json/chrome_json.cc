#include "import/chrome_json/chrome_json.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "assay/error.h"
#include "base/text.h"
#include "import/chrome_json/document_parser.h"
#include "import/chrome_json/kineto.h"
#include "import/chrome_json/v8_profiles.h"
#include "import/json/flatten.h"

namespace assay {
namespace chrome_json {
namespace {

constexpr size_t kLargestItem = size_t{1} << 30;

// A trace whose other times are all later than this was not recorded from time 0.
constexpr int64_t kFarFromZero = 1'000'000'000'000;

constexpr int64_t kYear2001 = 1'000'000'000'000'000'000;

bool MentionsEvents(std::string_view text) {
  text = text.substr(0, 4096);  // Further in, it may be text within a file of another kind.
  return text.find("\"traceEvents\"") != std::string_view::npos || text.find("\"ph\":") != std::string_view::npos;
}

// Embedded ftrace text and profiles have arguments that are not JSON.
ArgDecoder OrFlat(ArgDecoder json) {
  return [json = std::move(json)](std::string_view encoded, ArgSink& sink) {
    FlatArguments::Recognises(encoded) ? FlatArguments::Decode(encoded, sink) : json(encoded, sink);
  };
}

// Workers each read one run in a chunk, from a guessed start. What lies between the runs, usually the two halves of
// one event, is gathered at the seam and given to the document's parser, which thereby checks each guess:
//
//     ...,{...},{"ph":"X","na|me":"a"},{...},{...},{"ph|":...
//         run  |    seam     :        |    run    | seam
//
// A wrong guess only costs time: the chunk is parsed again, in order.
class Importer {
 public:
  explicit Importer(const ImportJob& job) : job_(job), builder_(job.workers, job.options.details) {
    builder_.SetArgDecoder(OrFlat(std::bind_front(FlattenJson, "args")), [simd = job.simd](std::string_view key) {
      return OrFlat(MakePathFlattener("args", key, simd));
    });
  }

  std::optional<Trace> Import() && {
    const bool mentions_events = MentionsEvents(job_.input.Head(kHeadBytes));
    ReadAll();
    const bool may_be_damaged_trace = mentions_events && builder_.trace().ledger.findings.Count(Code::kMalformed) > 0;
    if (!document_.is_trace() && !may_be_damaged_trace) return std::nullopt;
    DecodeDeferred();
    metadata_.FinishSystemTrace();

    Ledger& ledger = builder_.trace().ledger;
    ledger.bytes.total = job_.input.position();
    const bool zero_is_unknown = leftovers_.zero_kernels.Count(Code::kLostTiming) > 0 &&
                                 leftovers_.earliest_nonzero_ts > kFarFromZero &&
                                 leftovers_.earliest_nonzero_ts != kEndOfTime;
    if (zero_is_unknown) ledger.findings.Take(leftovers_.zero_kernels);
    Trace trace =
        std::move(builder_).Finish({.zero_is_unknown = zero_is_unknown, .keeps_origins = !leftovers_.kineto.empty()});
    MarkSummaryThreads(trace);
    // Until it had "baseTimeNanoseconds", Kineto counted from 1970.
    if (trace.source.producer.starts_with("PyTorch") && !trace.clock_offset_ns && trace.bounds.end > kYear2001)
      trace.clock_offset_ns = 0;
    trace.source.has_gpu_work = HasKernels(trace);
    if (!leftovers_.kineto.empty()) LinkKineto(std::move(leftovers_.kineto), trace);
    return trace;
  }

 private:
  struct Slot {
    Chunk chunk;
    std::optional<GuessedRun> run;
    LoadProgress progress;
  };

  std::unique_ptr<RunReader> NewReader() {
    return std::make_unique<RunReader>(builder_.trace().dictionary, builder_.batch_storage(), job_.simd,
                                       job_.options.purpose == Purpose::kAny);
  }

  void ReadAll() {
    std::vector<Slot> slots(3 * job_.workers.size());
    std::vector<std::unique_ptr<RunReader>> readers(job_.workers.size());
    const auto claim = [&](size_t slot) {
      const bool more = job_.input.Claim(job_.options.chunk_bytes, slots[slot].chunk);
      slots[slot].progress = job_.input.progress();
      return more;
    };
    const auto guess = [&](size_t slot, size_t worker) {
      job_.input.Fill(slots[slot].chunk);
      if (!readers[worker]) readers[worker] = NewReader();
      slots[slot].run = readers[worker]->Guess(slots[slot].chunk);
    };
    job_.workers.Pipeline(slots.size(), {claim, guess, [&](size_t slot) { Reconcile(slots[slot]); }});
    ParseSeam(true);
  }

  void Reconcile(Slot& slot) {
    if (job_.options.on_progress) job_.options.on_progress(slot.progress);
    std::string_view text = slot.chunk.text.view();
    if (slot.run && stalled_size_ <= text.size()) {
      GuessedRun& run = *slot.run;
      seam_.Append(text.substr(0, run.begin));
      text.remove_prefix(run.begin);
      ParseSeam(false);
      if (seam_.size() == 0 && document_.AcceptRun(run.separator)) {
        const size_t size = run.end - run.begin;
        Commit(std::move(run.batch), text.substr(0, size), run.newlines);
        seam_.Append(text.substr(size));
        return;
      }
    }
    seam_.Append(text);
    // An item that spans many chunks is tried again only when there is twice as much, which keeps the work linear.
    if (seam_.size() >= std::min(2 * stalled_size_, kLargestItem)) ParseSeam(false);
  }

  void ParseSeam(bool is_last) {
    seam_reader_->Start(seam_, offset_);
    const std::string_view taken = seam_.view().substr(0, document_.Parse(seam_.view(), is_last));
    Commit(seam_reader_->Seal(), taken, seam_reader_->CountNewlines(taken));
    seam_.DropFront(taken.size());
    stalled_size_ = seam_.size();
    if (stalled_size_ >= kLargestItem) {
      throw Error(
          fmt::format("{}: the value at byte {} (line {}) is larger than {} GiB, the limit for one event or key",
                      job_.input.name(), offset_, line_, kLargestItem >> 30));
    }
  }

  // `text` is what the batch was made from, and comes next in the input.
  void Commit(DecodedBatch batch, std::string_view text, size_t newlines) {
    builder_.trace().ledger.findings.Take(batch.events.ledger.findings, [&](Place& place) {
      place.line = line_ + seam_reader_->CountNewlines(text.substr(0, place.offset.value_or(offset_) - offset_));
    });
    builder_.Append(std::move(batch.events));
    leftovers_.Take(batch.leftovers);
    offset_ += text.size();
    line_ += newlines;
  }

  void DecodeDeferred() {
    V8Profiles profiles(builder_);
    PaddedText text;
    for (DeferredEvent& deferred : leftovers_.deferred) {
      text.Truncate(0);
      text.Append(std::exchange(deferred.text, {}));
      seam_reader_->Start(text, deferred.origin);
      JsonScanner scanner(text.view());
      DecodeDeferred(*seam_reader_->ReadObject(scanner), profiles);
    }
    profiles.Finish();
    samples_.Finish();
  }

  void DecodeDeferred(const Event& event, V8Profiles& profiles) {
    Ledger& ledger = builder_.trace().ledger;
    const std::string phase = event[Key::kPh].Text();
    bool is_usable = true;
    if (phase == "M") {
      metadata_.AddEvent(event);
    } else if (phase != "P") {  // An instant, which is in the ledger already.
      profiles.Add(event);
      return;
    } else if (event.HasAny(Key::kSf)) {
      is_usable = samples_.AddSample(event, ledger.findings);
    } else if (!profiles.Add(event)) {
      return ledger.Skip("sample events without a stack (ph P)", {.records = 1, .bytes = event.text.size()});
    }
    ++(is_usable ? ledger.records.imported : ledger.records.rejected);
    (is_usable ? ledger.bytes.decoded : ledger.bytes.damaged) += event.text.size();
  }

  const ImportJob& job_;
  TraceBuilder builder_;
  Metadata metadata_{builder_};
  SampleTable samples_{builder_};
  std::unique_ptr<RunReader> seam_reader_ = NewReader();
  DocumentParser document_{*seam_reader_, metadata_, samples_};
  Leftovers leftovers_;

  PaddedText seam_;  // Read, but not parsed yet.
  size_t stalled_size_ = 0;
  uint64_t offset_ = 0;  // Of the seam.
  uint64_t line_ = 1;
};

}  // namespace
}  // namespace chrome_json

bool LooksLikeChromeJson(std::string_view head) {
  if (chrome_json::MentionsEvents(head)) return true;  // Even if its first bytes are damaged.
  if (head.starts_with(kByteOrderMark)) head.remove_prefix(kByteOrderMark.size());
  std::string start;
  std::copy_if(head.begin(), head.end(), std::back_inserter(start), [](char c) { return !IsJsonSpace(c); });
  start.resize(std::min<size_t>(start.size(), 2));
  static constexpr auto kStarts = std::to_array<std::string_view>({"[{", "[]", "[,", "{\""});
  return std::any_of(kStarts.begin(), kStarts.end(), [&](std::string_view each) { return each.starts_with(start); });
}

std::optional<Trace> ImportChromeJson(const ImportJob& job) { return chrome_json::Importer(job).Import(); }

}  // namespace assay
