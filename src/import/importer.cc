#include "import/importer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "assay/error.h"
#include "base/text.h"
#include "import/apitrace/apitrace.h"
#include "import/chrome_json/chrome_json.h"
#include "import/ftrace/text_reader.h"
#include "import/gfxr/gfxr.h"
#include "import/katra/katra.h"
#include "import/marks/marked_draws.h"
#include "import/perf/perf.h"
#include "import/perfetto/perfetto.h"
#include "import/profiles/cpuprofile.h"
#include "import/profiles/folded_stacks.h"
#include "import/profiles/perf_script.h"
#include "import/profiles/pprof.h"
#include "import/tracerecorder/tracerecorder.h"

namespace assay {
namespace {

constexpr std::array kFormats = {
    Format{"perf", "perf.data from Linux perf or simpleperf", LooksLikePerfData, ImportPerfData},
    Format{"katra", "Katra3D captures", LooksLikeKatra, ImportKatra},
    Format{"perfetto", "Perfetto protobuf (Android, Chrome, the Perfetto SDK)", LooksLikePerfetto, ImportPerfetto},
    Format{"pprof", "pprof profiles (Go, Parca, pprof-rs)", LooksLikePprof, ImportPprof},
    Format{"gfxreconstruct", "GFXReconstruct's JSON lines (Vulkan)", LooksLikeGfxReconstruct, ImportGfxReconstruct},
    Format{"cpuprofile", "V8 .cpuprofile (Chrome, Node)", LooksLikeCpuProfile, ImportCpuProfile},
    Format{"chrome-json", "Chrome trace JSON (PyTorch, Clang, Bazel, Node, browsers, VizTracer)", LooksLikeChromeJson,
           ImportChromeJson},
    Format{"ftrace-text", "ftrace text (the kernel's, trace-cmd report, atrace)", LooksLikeFtraceText,
           ImportFtraceText},
    Format{"perf-script", "the text of 'perf script'", LooksLikePerfScript, ImportPerfScript},
    Format{"folded", "folded stacks (py-spy, async-profiler, stackcollapse)", LooksLikeFoldedStacks,
           ImportFoldedStacks},
    // It may be in Brotli, which has no signature.
    Format{"apitrace", "apitrace captures (OpenGL, OpenGL ES, Direct3D)", LooksLikeApitrace, ImportApitrace},
    Format{"tracerecorder", "Percepio TraceRecorder streams and RAM dumps (FreeRTOS, Zephyr)",
           [](std::string_view /*head*/) { return true; }, ImportTraceRecorder},
};

[[noreturn]] void FailAsUnknown(const Input& input, std::string_view head) {
  std::string message = fmt::format("{} is not in a known trace format: ", input.name());
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    message += "it is UTF-16 text, which 'iconv -f utf-16 -t utf-8' converts";
  } else if (head.starts_with("PAR1")) {
    message += "it is Parquet; a stored trace is opened by its folder, and not within an archive";
  } else {
    message += "it starts with " + Excerpt(head.substr(0, 24));
  }
  message += "\nKnown formats, each plain, gzip or zstd:";
  for (const Format& format : kFormats) message += fmt::format("\n  {:<14} {}", format.name, format.description);
  throw UnknownFormat(message);
}

void ReportFault(const Input& input, Findings& findings) {
  const std::optional<StreamFault> fault = input.fault();
  if (!fault || (fault->cut && findings.Count(Code::kTruncated) > 0)) return;
  findings.Add(fault->cut ? Code::kTruncated : Code::kCorruptCompression, {.offset = input.position()},
               [&] { return fault->message; });
}

}  // namespace

void ForEachChunk(const ImportJob& job, const std::function<void(const Chunk& chunk)>& visit) {
  std::array<std::pair<Chunk, LoadProgress>, 4> slots;
  const auto claim = [&](size_t slot) {
    const bool more = job.input.Claim(job.options.chunk_bytes, slots.at(slot).first);
    slots.at(slot).second = job.input.progress();
    return more;
  };
  const auto commit = [&](size_t slot) {
    if (job.options.on_progress) job.options.on_progress(slots.at(slot).second);
    visit(slots.at(slot).first);
  };
  job.workers.Pipeline(slots.size(),
                       {claim, [&](size_t slot, size_t /*worker*/) { job.input.Fill(slots.at(slot).first); }, commit});
}

Trace Import(const ImportJob& job) {
  const std::string head(job.input.Head(kHeadBytes));
  Trace trace;
  if (head.empty()) {
    trace.source.format = kEmptyFormat;
    trace.has_details = job.options.details;
  } else {
    const auto* format =
        std::find_if(kFormats.begin(), kFormats.end(), [&](const Format& each) { return each.detect(head); });
    std::optional<Trace> imported = format->import(job);
    if (!imported) FailAsUnknown(job.input, head);
    trace = std::move(*imported);
    trace.source.format = format->name;
  }
  trace.source.name = job.input.name();
  // A format may have a compression of its own, within any that the input undoes.
  std::string& compression = trace.source.compression;
  compression.insert(0, job.input.compression() + (compression.empty() || job.input.compression().empty() ? "" : "+"));
  ReportFault(job.input, trace.ledger.findings);
  AddMarkedDraws(trace);
  return trace;
}

}  // namespace assay
