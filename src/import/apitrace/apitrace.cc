#include "import/apitrace/apitrace.h"

#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "base/text.h"
#include "import/apitrace/call_reader.h"
#include "import/apitrace/container.h"
#include "import/apitrace/player.h"
#include "model/builders/trace_builder.h"

namespace assay {
namespace apitrace {
namespace {

struct alignas(128) CallBatch {
  static constexpr size_t kMostCalls = 512;
  static constexpr size_t kEnoughMemory = size_t{1} << 20;

  bool Fill(CallReader& reader) {
    size_t memory = 0;
    for (size = 0; size < kMostCalls && memory < kEnoughMemory && reader.Next(calls[size]); ++size)
      memory += calls[size].Memory();
    return size > 0;
  }

  std::vector<Call> calls{kMostCalls};
  size_t size = 0;
  LoadProgress progress;
};

std::unique_ptr<Container> OpenContainer(const ImportJob& job) {
  const std::string_view head = job.input.Head(kHeadBytes);
  if (StartsWithSnappyBlock(head)) return OpenSnappy(job.input);
  return (StartsWithHeader(head) ? OpenPlain : OpenBrotli)(job.input, job.options.chunk_bytes);
}

void KeepProperties(const Properties& properties, Trace& trace, ProcessId process) {
  for (const auto& [name, value] : properties) {
    const std::string text = RepairUtf8(value);
    trace.metadata.push_back({.name = RepairUtf8(name), .text = text});
    if (name == "process.name")
      trace.processes[process.index].name = trace.dictionary.Intern(text.substr(text.find_last_of("/\\") + 1));
  }
}

// The stream can only be read in order, so one worker decompresses, decodes and hashes while another follows the state.
Trace ImportCalls(const ImportJob& job) {
  const std::unique_ptr<Container> container = OpenContainer(job);
  const auto reader = std::make_unique<CallReader>(*container, job.input);
  TraceBuilder builder(job.workers, job.options.details);
  Player player(builder);
  KeepProperties(reader->properties(), builder.trace(), player.process());

  std::array<CallBatch, 4> batches;
  const auto decode = [&](size_t slot) {
    batches.at(slot).progress = job.input.progress();
    return batches.at(slot).Fill(*reader);
  };
  const auto play = [&](size_t slot) {
    const CallBatch& batch = batches.at(slot);
    if (job.options.on_progress) job.options.on_progress(batch.progress);
    for (size_t call = 0; call < batch.size; ++call) player.Play(batch.calls[call]);
  };
  job.workers.Pipeline(batches.size(), {decode, [](size_t /*slot*/, size_t /*worker*/) {}, play});

  player.Finish();
  builder.trace().ledger.Take(reader->ledger());
  builder.trace().source.compression = container->name();
  return std::move(builder).Finish();
}

}  // namespace
}  // namespace apitrace

bool LooksLikeApitrace(std::string_view head) {
  return apitrace::StartsWithSnappyBlock(head) || apitrace::StartsWithHeader(head) ||
         apitrace::StartsWithHeader(apitrace::PeekThroughBrotli(head));
}

std::optional<Trace> ImportApitrace(const ImportJob& job) { return apitrace::ImportCalls(job); }

}  // namespace assay
