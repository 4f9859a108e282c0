#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/run_sort.h"
#include "base/text.h"
#include "model/builders/timeline_rows.h"

namespace assay {
namespace {

// Matches ends with begins, in order of time. On a thread an end closes the newest open begin. In an async operation
// it closes the newest of its own name, or the newest of all if it has no name.
class Pairer {
 public:
  explicit Pairer(TimelineRows& rows)
      : rows_(rows),
        slices_(rows.slices),
        first_row_(rows.range().first),
        next_row_(first_row_),
        by_name_(rows.timeline().kind == TimelineKind::kAsync) {}

  // Its marks are in order of time.
  void Add(const Run& run) {
    const size_t taken = indexed_ == 0 ? AddPlainMarks(run) : 0;
    if (counts_records_) rows_.ledger.records.imported += taken;
    for (const Mark& mark : run.marks.subspan(taken)) Add(mark, run.offset + mark.place);
  }

  void Add(const Mark& mark, uint64_t origin) {
    const LabelId label = {mark.label};
    bool imported = true;
    if (mark.kind == Mark::kBegin) {
      Begin(mark.ts, label, origin);
    } else if (mark.kind == Mark::kEnd) {
      imported = End(mark.ts, label, origin);
    } else {
      imported = Step(mark, origin);
    }
    if (counts_records_) ++(imported ? rows_.ledger.records.imported : rows_.ledger.records.rejected);
  }

  // What is still open stays so.
  void StartStack(bool counts_records) {
    counts_records_ = counts_records;
    open_.clear();
    newest_by_name_.clear();
    indexed_ = 0;
  }

  size_t AddRow(int64_t ts, int64_t dur, LabelId label, uint64_t origin) {
    slices_.ts[next_row_] = ts;
    slices_.dur[next_row_] = dur;
    slices_.label[next_row_] = label;
    rows_.origins[next_row_ - first_row_] = origin;
    if (!rows_.end_origins.empty()) rows_.end_origins[next_row_ - first_row_] = kNoOrigin;
    return next_row_++;
  }

  std::vector<PairedStep> TakeSteps() { return std::move(steps_); }

 private:
  struct Open {
    SliceId slice;       // Empty once it has been closed from under a newer one.
    uint32_t same_name;  // The position, from 1, of the next older begin of this name; or 0.
  };

  StringId NameOf(LabelId label) const { return rows_.trace.dictionary[label].name; }
  bool IsNamed(LabelId label) const { return !rows_.trace.dictionary[NameOf(label)].empty(); }

  // Fills the rows of a run's begins. Any other mark writes to the row of the next begin, which then replaces it.
  void PrepareBegins(const Run& run) {
    const Mark* mark = run.marks.data();
    const uint64_t offset = run.offset;
    for (size_t row = next_row_, last = row + run.begins; row < last; ++mark) {
      slices_.ts[row] = mark->ts;
      slices_.label[row] = {mark->label};
      rows_.origins[row - first_row_] = offset + mark->place;
      row += mark->kind == Mark::kBegin ? 1 : 0;
    }
  }

  // Does what Add does, for as long as each mark is a begin or plainly ends the newest one, and returns their number.
  // The two alternate at random, so nothing here branches on which a mark is.
  size_t AddPlainMarks(const Run& run) {
    static_assert(Mark::kBegin == 0 && Mark::kEnd == 1 && kOpenDuration == -1 && kNoOrigin == UINT64_MAX);
    PrepareBegins(run);
    size_t depth = open_.size();
    size_t next_row = next_row_;
    size_t taken = 0;
    open_.resize(depth + run.begins + 1);
    for (const Mark& mark : run.marks) {
      const size_t ends = mark.kind;
      if (ends > std::min<size_t>(depth, 1)) break;
      open_[depth].slice = SliceId::At(next_row);
      const size_t row = open_[depth - ends].slice.index;
      const LabelId label = {mark.label};
      const bool is_either = std::min(label.index ^ slices_.label[row].index, label.index ^ unnamed_.index) == 0;
      if (!is_either) {
        if (IsNamed(label)) break;
        unnamed_ = label;
      }
      int64_t dur = 0;
      if (__builtin_sub_overflow(mark.ts, slices_.ts[row], &dur)) break;
      const uint64_t ones_if_open = ends - 1;
      slices_.dur[row] = dur | static_cast<int64_t>(ones_if_open);
      if (!rows_.end_origins.empty()) rows_.end_origins[row - first_row_] = (run.offset + mark.place) | ones_if_open;
      next_row += 1 - ends;
      depth += 1 - 2 * ends;
      ++taken;
    }
    open_.resize(depth);
    next_row_ = next_row;
    return taken;
  }

  void Begin(int64_t ts, LabelId label, uint64_t origin) {
    const SliceId slice = SliceId::At(AddRow(ts, kOpenDuration, label, origin));
    open_.emplace_back().slice = slice;
  }

  // From 1, or 0 if there is none. An end is nearly always of the newest begin, so names are indexed only if not.
  size_t FindBegin(LabelId label) {
    if (!by_name_ || open_.empty() || NameOf(slices_.label[open_.back().slice.index]) == NameOf(label) ||
        !IsNamed(label))
      return open_.size();
    for (; indexed_ < open_.size(); ++indexed_) {
      Open& open = open_[indexed_];
      open.same_name = std::exchange(newest_by_name_[NameOf(slices_.label[open.slice.index])], indexed_ + 1);
    }
    return newest_by_name_[NameOf(label)];
  }

  bool End(int64_t ts, LabelId label, uint64_t origin) {
    const size_t position = FindBegin(label);
    if (position == 0) return Reject(Code::kEndWithoutBegin, ts, label, origin);
    Open& open = open_[position - 1];
    const size_t row = open.slice.index;
    int64_t dur = 0;
    if (__builtin_sub_overflow(ts, slices_.ts[row], &dur)) return Reject(Code::kBadDuration, ts, label, origin);

    const LabelId begun = slices_.label[row];
    if (begun != label && NameOf(begun) != NameOf(label) && IsNamed(label)) {
      rows_.ledger.findings.Add(Code::kEndNameMismatch, {origin, ts}, [&] {
        return fmt::format("{} closes {}", Excerpt(rows_.trace.dictionary[NameOf(label)]), rows_.Describe(begun));
      });
    }
    slices_.dur[row] = dur;
    if (!rows_.end_origins.empty()) rows_.end_origins[row - first_row_] = origin;
    if (position <= indexed_) newest_by_name_[NameOf(begun)] = open.same_name;
    open.slice = {};
    while (!open_.empty() && !open_.back().slice) open_.pop_back();
    indexed_ = std::min(indexed_, static_cast<uint32_t>(open_.size()));
    return true;
  }

  bool Step(const Mark& mark, uint64_t origin) {
    if (open_.empty()) return Reject(Code::kStepWithoutBegin, mark.ts, {mark.label}, origin);
    steps_.push_back({.begin_origin = rows_.origins[open_.back().slice.index - first_row_],
                      .origin = origin,
                      .step = {.ts = mark.ts, .label = {mark.label}, .is_past = mark.kind == Mark::kStepPast}});
    return true;
  }

  [[gnu::noinline]] bool Reject(Code code, int64_t ts, LabelId label, uint64_t origin) {
    rows_.ledger.findings.Add(code, {origin, ts}, [&] { return rows_.Describe(label); });
    return false;
  }

  TimelineRows& rows_;
  Slices& slices_;
  size_t first_row_;
  size_t next_row_;
  bool by_name_;
  bool counts_records_ = true;
  std::vector<Open> open_;
  absl::flat_hash_map<StringId, uint32_t> newest_by_name_;
  uint32_t indexed_ = 0;  // How many of the open ones that map knows.
  LabelId unnamed_;       // The last label that was found to have no name.
  std::vector<PairedStep> steps_;
};

bool MarksAreInOrder(std::span<const Run> runs) {
  int64_t latest = kUnknownTime;
  uint64_t latest_origin = 0;
  for (const Run& run : runs) {
    if (run.marks.empty()) continue;
    if (run.marks.front().ts == latest && run.offset + run.marks.front().place < latest_origin) return false;
    latest_origin = run.offset + run.marks.back().place;
    for (const Mark& mark : run.marks) {
      if (mark.ts < latest) return false;
      latest = mark.ts;
    }
  }
  return true;
}

// Only the order of the input tells an empty slice from one that ends as the next begins.
void PairStack(std::span<const Run> runs, Pairer& pairer) {
  pairer.StartStack(runs.front().are_marks_records);
  if (MarksAreInOrder(runs)) {
    for (const Run& run : runs) pairer.Add(run);
    return;
  }
  struct Located {
    Mark mark;
    uint64_t origin;
  };
  size_t count = 0;
  for (const Run& run : runs) count += run.marks.size();
  Column<Located> marks(count);
  Located* out = marks.begin();
  for (const Run& run : runs) {
    for (const Mark& mark : run.marks) *out++ = {mark, run.offset + mark.place};
  }
  RunSort<Located>(marks, [](const Located& a, const Located& b) {
    return std::tie(a.mark.ts, a.origin) < std::tie(b.mark.ts, b.origin);
  });
  for (const Located& each : marks) pairer.Add(each.mark, each.origin);
}

void PairMarks(std::span<const Run> runs, Pairer& pairer) {
  const auto stack_of = [](const Run& run) { return std::pair(run.stack, run.are_marks_records); };
  const auto precedes = [&](const Run& a, const Run& b) { return stack_of(a) < stack_of(b); };
  std::vector<Run> by_stack;
  if (!std::ranges::is_sorted(runs, precedes)) {
    by_stack.assign(runs.begin(), runs.end());
    RunSort<Run>(by_stack, precedes);
    runs = by_stack;
  }
  for (auto first = runs.begin(); first != runs.end();) {
    const auto last = std::upper_bound(first, runs.end(), *first, precedes);
    PairStack({first, last}, pairer);
    first = last;
  }
}

struct Row {
  int64_t ts;
  int64_t dur;
  uint64_t origin;
  LabelId label;
  uint32_t unsorted_index;
};

// Earlier first, then longer first, then in the order of the input. As unsigned, an open duration is the longest.
bool Precedes(const Row& a, const Row& b) {
  if (a.ts != b.ts) return a.ts < b.ts;
  return a.dur != b.dur ? static_cast<uint64_t>(a.dur) > static_cast<uint64_t>(b.dur) : a.origin < b.origin;
}

void SortRows(TimelineRows& rows) {
  Slices& slices = rows.slices;
  const RowRange range = rows.range();
  const auto read = [&](size_t index) {
    const size_t row = range.first + index;
    return Row{slices.ts[row], slices.dur[row], rows.origins[index], slices.label[row], static_cast<uint32_t>(index)};
  };
  size_t in_order = 1;
  while (in_order < range.size() && !Precedes(read(in_order), read(in_order - 1))) ++in_order;
  if (in_order >= range.size()) return;

  Column<Row> sorted(range.size());
  for (size_t index = 0; index < range.size(); ++index) sorted[index] = read(index);
  RunSort<Row>(sorted, [](const Row& a, const Row& b) { return Precedes(a, b); });

  const std::vector<uint64_t> end_origins(rows.end_origins.begin(), rows.end_origins.end());
  for (size_t index = 0; index < range.size(); ++index) {
    const Row& row = sorted[index];
    slices.ts[range.first + index] = row.ts;
    slices.dur[range.first + index] = row.dur;
    slices.label[range.first + index] = row.label;
    rows.origins[index] = row.origin;
    if (!end_origins.empty()) rows.end_origins[index] = end_origins[row.unsorted_index];
  }
}

}  // namespace

std::vector<PairedStep> PairSlices(std::span<const Run> runs, TimelineRows& rows) {
  Pairer pairer(rows);
  PairMarks(runs, pairer);
  for (const Run& run : runs) {
    for (const Span& span : run.spans) pairer.AddRow(span.ts, span.dur, span.label, run.offset + span.place);
  }
  SortRows(rows);
  return pairer.TakeSteps();
}

}  // namespace assay
