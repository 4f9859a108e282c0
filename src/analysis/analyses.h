#pragma once

#include "assay/holdings.h"
#include "assay/options.h"
#include "assay/report.h"
#include "base/workers.h"
#include "model/call_tree.h"
#include "model/trace.h"

// Pure functions of a trace. None does I/O or knows a format.
namespace assay {

// pprof's own tools count inlined functions on their own, and its files name them at no cost.
inline bool CountsInlinedFrames(const Trace& trace) { return trace.source.format == "pprof"; }

// Of a kind other than kAuto.
bool HasDependencies(const Trace& trace, Dependencies via);
Holdings ListHoldings(const Trace& trace);
Report Summarise(const Trace& trace, const Filter& filter, const Workers& workers);
Report Verify(const Trace& trace, const VerifyOptions& options);
Report Top(const Trace& trace, const TopOptions& options, const Workers& workers);
Report Tree(const Trace& trace, const TreeOptions& options);
Report Samples(const Trace& trace, const SamplesOptions& options);
Report Aux(const Trace& trace, const AuxOptions& options);
Report Sched(const Trace& trace, const SchedOptions& options, const Workers& workers);
Report CriticalPath(const Trace& trace, const CriticalPathOptions& options, const Workers& workers);
Report GpuBreakdown(const Trace& trace, const GpuOptions& options);
Report Log(const Trace& trace, const LogOptions& options, const Workers& workers);

struct FoldedStacks {
  CallTree tree;
  Report report;  // Totals and caveats.
};
FoldedStacks Fold(const Trace& trace, const FlameOptions& options);

}  // namespace assay
