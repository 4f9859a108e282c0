#include "assay/session.h"

#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "analysis/analyses.h"
#include "analysis/budgets/budgets.h"
#include "analysis/caveats.h"
#include "analysis/frames/frames.h"
#include "base/output_file.h"
#include "export/flame_svg.h"
#include "export/folded.h"
#include "session/budget_file.h"
#include "session/convert.h"
#include "session/pixels.h"
#include "session/sources.h"
#include "session/state.h"

namespace assay {
namespace {

constexpr unsigned kMostThreads = 1024;
constexpr uint64_t kHighestFrequency = 1'000'000'000'000;
constexpr size_t kLargestChunk = size_t{256} << 20;

}  // namespace

struct Flame::State {
  FoldedStacks folded;
  std::string title;
};

Flame::Flame(std::unique_ptr<State> state) : state_(std::move(state)) {}
Flame::Flame(Flame&&) noexcept = default;
Flame& Flame::operator=(Flame&&) noexcept = default;
Flame::~Flame() = default;

const Report& Flame::report() const { return state_->folded.report; }

Report Flame::Stacks() const {
  const auto& [tree, totals] = state_->folded;
  Report stacks = {.verdict = totals.verdict, .caveats = totals.caveats, .timebase = totals.timebase};
  for (const Field& fact : totals.facts.fields()) stacks.facts.AddCell(fact.key, totals.fact(fact.key));
  const bool is_time = tree.event.empty();
  Table& rows = stacks.tables.emplace_back("rows", std::vector<Field>{{"stack", "Stack", Style::kName},
                                                                      {is_time ? "self_ns" : "self_weight", "Self",
                                                                       is_time ? Style::kDuration : Style::kCount}});
  ForEachFoldedStack(tree, [&](std::string_view stack, Int128 self) { rows.AddRow({stack, self}); });
  return stacks;
}

void Flame::WriteFolded(const Sink& sink) const { assay::WriteFolded(state_->folded.tree, sink); }

void Flame::WriteSvg(const Sink& sink) const {
  WriteFlameSvg(state_->folded.tree, state_->title, report().caveats, sink);
}

Session::Session(std::unique_ptr<State> state) : state_(std::move(state)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Session Session::Open(const std::string& path, const LoadOptions& options) { return Merge({path}, options); }

Session Session::Merge(const std::vector<std::string>& paths, const LoadOptions& options) {
  if (options.threads > kMostThreads) throw Error(fmt::format("the limit is {} threads", kMostThreads));
  if (options.chunk_bytes == 0 || options.chunk_bytes > kLargestChunk) {
    throw Error(fmt::format("a chunk must have from 1 to {} bytes", kLargestChunk));
  }
  if (options.frequency_hz && (*options.frequency_hz == 0 || *options.frequency_hz > kHighestFrequency))
    throw Error("the frequency must be from 1 Hz to 1000 GHz");
  auto state = std::make_unique<State>(options.threads);
  state->purpose = options.purpose;
  state->paths = paths;
  state->trace = LoadSources(paths, options, state->workers);
  return Session(std::move(state));
}

Holdings Session::Holds() const { return ListHoldings(state_->trace); }

Report Session::Summary(const Filter& filter) const {
  return state_->Timed(Summarise(state_->For(Purpose::kTotals), filter, state_->workers));
}
Report Session::Verify(const VerifyOptions& options) const {
  return state_->Timed(assay::Verify(state_->For(Purpose::kVerify), options));
}
Report Session::Top(const TopOptions& options) const {
  return state_->Timed(assay::Top(state_->For(Purpose::kTotals), options, state_->workers));
}
Report Session::Tree(const TreeOptions& options) const {
  return state_->Timed(assay::Tree(state_->For(Purpose::kTotals), options));
}
Report Session::Samples(const SamplesOptions& options) const {
  return state_->Timed(assay::Samples(state_->For(Purpose::kTotals), options));
}
Report Session::Aux(const AuxOptions& options) const {
  return state_->Timed(assay::Aux(state_->For(Purpose::kTotals), options));
}
Report Session::Sched(const SchedOptions& options) const {
  return state_->Timed(assay::Sched(state_->For(Purpose::kSched), options, state_->workers));
}

Report Session::CriticalPath(const CriticalPathOptions& options) const {
  return state_->Timed(assay::CriticalPath(state_->Linked(), options, state_->workers));
}

Report Session::Gpu(const GpuOptions& options) const { return state_->Timed(GpuBreakdown(state_->Linked(), options)); }

Report Session::Log(const LogOptions& options) const {
  return state_->Timed(assay::Log(state_->For(Purpose::kTotals), options, state_->workers));
}

Report Session::Frames(const FramesOptions& options) const {
  return state_->Timed(assay::Frames(state_->For(Purpose::kTotals), options));
}

Report Session::Draws(const DrawsOptions& options) const {
  return state_->Timed(assay::Draws(state_->Detailed("a draw", Purpose::kTotals), options));
}

Report Session::DrawAt(uint64_t ordinal) const {
  return state_->Timed(assay::DrawAt(state_->Detailed("a draw", Purpose::kTotals), ordinal));
}

Report Session::Replay(const ReplayOptions& options) const {
  if (options.image_folder) throw Error("--pixels compares two captures");
  return state_->Timed(DigestDraws(state_->Detailed("replay", Purpose::kTotals), options));
}

Report Session::Replay(const Session& other, const ReplayOptions& options) const {
  const Trace& a = state_->Detailed("replay", Purpose::kTotals);
  const Trace& b = other.state_->Detailed("replay", Purpose::kTotals);
  Report report = CompareDraws(a, b, options);
  if (options.image_folder) ComparePixels(a, b, *options.image_folder, report);
  return report;
}

Flame Session::Fold(const FlameOptions& options) const {
  FoldedStacks folded = assay::Fold(state_->For(Purpose::kTotals), options);
  folded.report = state_->Timed(std::move(folded.report));
  return Flame(std::make_unique<Flame::State>(
      Flame::State{std::move(folded), std::filesystem::path(state_->trace.source.name).filename()}));
}

Report Session::Convert(const std::string& path, const ConvertOptions& options) const {
  const Trace& trace = state_->Detailed("converting");
  trace.Link();
  for (const std::string& input : state_->paths) RefuseToReplace(input, path);
  return ConvertTrace(trace, state_->workers, path, options);
}

Report Session::Check(const CheckOptions& options) {
  const auto run_query = [this](std::string_view sql) { return std::move(Query(sql).tables.back()); };
  return state_->Timed(CheckBudgets(state_->For(Purpose::kTotals), options, run_query));
}

std::string Session::ProposeBudgets() const {
  return FormatBudgets(assay::ProposeBudgets(state_->For(Purpose::kTotals), state_->workers));
}

}  // namespace assay
