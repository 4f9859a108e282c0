#include "import/tracerecorder/tracerecorder.h"

#include <fmt/core.h>

#include <utility>

#include "assay/error.h"
#include "import/tracerecorder/core_files.h"
#include "import/tracerecorder/markers.h"
#include "import/tracerecorder/preamble.h"
#include "import/tracerecorder/search.h"
#include "import/tracerecorder/text_dump.h"
#include "model/builders/kernel_timelines.h"

namespace assay {
namespace recorder {
namespace {

// All that a 32-bit target can address, and some room for a file's own headers.
constexpr uint64_t kLargestDump = uint64_t{5} << 30;

class Importer {
 public:
  explicit Importer(const ImportJob& job)
      : job_(job), builder_(job.workers, job.options.details), ledger_(builder_.trace().ledger) {}

  std::optional<Trace> Import() && {
    const std::string head(job_.input.Head(kHeadBytes));
    const bool is_text = LooksLikeTextDump(head);
    std::optional<Recording> recording = StartsWithStreamMagic(head) && !is_text ? ReadStream(head)
                                         : is_text                               ? SearchText()
                                                                                 : SearchBinary();
    if (!recording) return Refuse(is_text);

    const uint64_t around = search_.bytes() - std::min<uint64_t>(search_.bytes(), recording->bytes.size());
    if (around > 0) ledger_.Skip("memory around the recording", {.bytes = around});
    switch (recording->container) {
      case Recording::Container::kSnapshot: ImportSnapshot(*recording, job_.options, builder_); break;
      case Recording::Container::kRing: ImportRing(std::move(*recording), job_.options, builder_); break;
      case Recording::Container::kStream: ImportStream(std::move(*recording), job_, builder_); break;
    }
    if (is_text) AccountForText();
    return job_.options.purpose == Purpose::kSched ? std::move(builder_).Finish()
                                                   : FinishWithKernelTimelines(std::move(builder_));
  }

 private:
  Recording ReadStream(std::string_view head) {
    const auto read = ReadPreamble(head);
    if (const auto* const reason = std::get_if<std::string>(&read))
      throw Error(fmt::format("{} is a TraceRecorder stream, but {}", job_.input.name(), *reason));
    Recording recording = {Recording::Container::kStream, 0};
    ReadWhole(job_.input, job_.workers, kLargestStream, "a stream", recording.bytes);
    ledger_.bytes.total = recording.bytes.size();
    return recording;
  }

  void CheckSize() const {
    if (job_.input.position() <= kLargestDump) return;
    throw Error(fmt::format("{} starts in no known trace format, and passes {} GiB, the limit for a dump of memory",
                            job_.input.name(), kLargestDump >> 30));
  }

  std::optional<Recording> SearchBinary() {
    Chunk chunk;
    search_.Scan([&](PaddedText& bytes) {
      if (!job_.input.Claim(job_.options.chunk_bytes, chunk)) return false;
      CheckSize();
      job_.input.Fill(chunk);
      bytes.Append(chunk.text.view());
      if (job_.options.on_progress) job_.options.on_progress(job_.input.progress());
      return true;
    });
    ledger_.bytes.total = job_.input.position();
    return search_.Take(ledger_.findings);
  }

  std::optional<Recording> SearchText() {
    TextDump dump = ReadTextDump(job_.input, kLargestDump);
    CheckSize();
    for (TextDump::Range& range : dump.ranges) {
      search_.Scan([&](PaddedText& bytes) {
        const std::string piece = std::exchange(range.bytes, {});
        bytes.Append(piece);
        return !piece.empty();
      });
    }
    ledger_.findings.Take(dump.findings);
    ledger_.bytes.total = job_.input.position();
    bad_text_ = dump.bad_bytes;
    return search_.Take(ledger_.findings);
  }

  // So far the ledger has counted bytes of memory, each of which is two digits of the text.
  void AccountForText() {
    ledger_.bytes.decoded *= 2;
    ledger_.bytes.skipped *= 2;
    ledger_.bytes.damaged = 2 * ledger_.bytes.damaged + bad_text_;
    for (auto& [kind, amount] : ledger_.skipped_by_kind) amount.bytes *= 2;
    ledger_.bytes.decoded += job_.input.position() - bad_text_ - 2 * search_.bytes();
  }

  // Throws if there is more to say than that the format is unknown.
  std::nullopt_t Refuse(bool is_text) const {
    const std::string& name = job_.input.name();
    if (const std::optional<std::string> other = is_text ? std::nullopt : FindPreambleFile(job_.input.path()))
      throw PartOfAnother(fmt::format("{} seems to hold one core's events; open {}, which reads it too", name, *other),
                          *other);
    if (!is_text && search_.refusal().empty()) return std::nullopt;
    std::string message = fmt::format("{} holds no TraceRecorder data that can be read", name);
    if (!search_.refusal().empty()) message += ": " + search_.refusal();
    for (const Finding& finding : ledger_.findings.all()) message += "; " + finding.first.front().detail;
    throw Error(message);
  }

  const ImportJob& job_;
  TraceBuilder builder_;
  Ledger& ledger_;
  Search search_;
  uint64_t bad_text_ = 0;
};

}  // namespace
}  // namespace recorder

std::optional<Trace> ImportTraceRecorder(const ImportJob& job) { return recorder::Importer(job).Import(); }

}  // namespace assay
