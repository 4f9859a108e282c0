#include "import/profiles/folded_stacks.h"

#include <absl/container/flat_hash_set.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <string>
#include <utility>
#include <vector>

#include "base/text.h"
#include "import/profiles/text_cache.h"
#include "import/text/lines.h"
#include "model/builders/trace_builder.h"

namespace assay {
namespace profiles {
namespace {

struct FoldedLine {
  std::string_view stack;  // Empty for samples that have none.
  std::string_view count;
  ScaledDecimal rounded;
};

std::optional<FoldedLine> SplitFolded(std::string_view text) {
  const size_t gap = text.find_last_of(" \t");
  if (gap == std::string_view::npos) return std::nullopt;
  FoldedLine line = {.stack = text.substr(0, text.find_last_not_of(" \t", gap) + 1), .count = text.substr(gap + 1)};
  line.stack.remove_prefix(std::min(line.stack.find_first_not_of(" \t"), line.stack.size()));
  line.rounded = ParseScaledDecimal(line.count, 0);
  return line.rounded.status == ScaledDecimal::Status::kNotANumber ? std::nullopt : std::optional(line);
}

// A private method of JavaScript starts with "#" too.
bool IsFoldedComment(std::string_view text) {
  return text.starts_with('#') && (text.starts_with("# ") || !SplitFolded(text));
}

bool HasTimeOfDay(std::string_view text) {
  for (size_t at = text.find(':', 1); at != std::string_view::npos && at + 4 < text.size();
       at = text.find(':', at + 1)) {
    if (IsDigit(text[at - 1]) && IsDigit(text[at + 1]) && text[at + 3] == ':' && IsDigit(text[at + 4])) return true;
  }
  return false;
}

// Prose and code put a space after a semicolon, and a log has the time before it.
bool IsNested(std::string_view stack) {
  const size_t end = stack.find(';');
  return end != std::string_view::npos && end + 1 < stack.size() && stack[end + 1] != ' ' &&
         !HasTimeOfDay(stack.substr(0, end));
}

bool LooksLikeName(std::string_view text) {
  return !text.empty() && !IsDigit(text[0]) && !text.ends_with(':') && !text.ends_with('=') && !HasTimeOfDay(text);
}

// Without call graphs there are only names and counts, which much other text has too.
bool IsFlatProfile(const std::vector<std::string>& lines) {
  absl::flat_hash_set<std::string_view> names;
  bool has_spaces = false;
  for (const std::string& text : lines) {
    const std::optional<FoldedLine> line = SplitFolded(text);
    if (!line || IsFoldedComment(text) || !std::ranges::all_of(line->count, IsDigit)) return false;
    if (!LooksLikeName(line->stack) || !names.insert(line->stack).second) return false;
    has_spaces = has_spaces || line->stack.find(' ') != std::string_view::npos;
  }
  return !lines.empty() && (!has_spaces || (lines.size() > 1 && std::ranges::is_sorted(lines)));
}

size_t CommonPrefix(std::string_view a, std::string_view b) {
  constexpr size_t kStep = 16;
  const size_t most = std::min(a.size(), b.size());
  size_t size = 0;
  while (size + kStep <= most && std::memcmp(a.data() + size, b.data() + size, kStep) == 0) size += kStep;
  while (size < most && a[size] == b[size]) ++size;
  return size;
}

class FoldedImporter {
 public:
  explicit FoldedImporter(const ImportJob& job) : job_(job), builder_(job.workers, job.options.details) {}

  std::optional<Trace> Import() && {
    ForEachLine(job_, ledger_, [&](const TextLine& line) { AddLine(line); });
    if (trace_.samples.empty()) return std::nullopt;
    trace_.sample_events.push_back({.name = event_, .is_summed = true, .unit = ScaleWeights()});
    return std::move(builder_).Finish();
  }

 private:
  struct Caller {
    size_t end;  // In the line before, just after its semicolon.
    CallsiteId callsite;
  };

  // A count that is not whole.
  struct Fraction {
    size_t row;
    std::string_view count;
    uint64_t offset;
    uint64_t line;
  };

  void AddLine(const TextLine& line) {
    if (IsFoldedComment(line.text)) return ledger_.Skip("comments", {.bytes = line.text.size()});
    ++ledger_.records.read;
    // Zeros may stand for the end of one line and the start of another.
    const bool has_hole = line.text.find('\0') != std::string_view::npos;
    const std::optional<FoldedLine> parts = has_hole ? std::nullopt : SplitFolded(line.text);
    if (!parts || !parts->rounded.ok()) {
      ++ledger_.records.rejected;
      ledger_.bytes.damaged += line.text.size();
      return ledger_.findings.Add(parts ? Code::kBadSample : Code::kMalformed, line.place(), [&] {
        return parts ? fmt::format("the count {} does not fit 64 bits", Excerpt(parts->count))
                     : fmt::format("the line {} is not a stack and a count", Excerpt(line.text));
      });
    }
    ++ledger_.records.imported;
    ledger_.bytes.decoded += line.text.size();
    if (!std::ranges::all_of(parts->count, IsDigit))
      fractions_.push_back({trace_.samples.size(), counts_.Copy(parts->count), line.offset, line.number});
    trace_.samples.push_back(
        {.weight = parts->rounded.value, .callsite = StackOf(parts->stack, line), .event = event_});
  }

  // Most files are sorted, so most of a line is the same as the one before, and needs no look-ups.
  CallsiteId StackOf(std::string_view stack, const TextLine& line) {
    const size_t shared = CommonPrefix(stack, previous_);
    while (!callers_.empty() && callers_.back().end > shared) callers_.pop_back();
    previous_.erase(shared).append(stack.substr(shared));

    auto [start, callsite] = callers_.empty() ? Caller{} : callers_.back();
    while (start < stack.size()) {
      const size_t end = std::min(stack.find(';', start), stack.size());
      const std::string_view name = stack.substr(start, end - start);
      callsite = builder_.stacks().InternCallsite(callsite, frames_.Get(name, [&] { return NewFrame(name, line); }));
      start = end + 1;
      callers_.push_back({start, callsite});
    }
    return callsite;
  }

  FrameId NewFrame(std::string_view name, const TextLine& line) {
    const std::string plain = absl::StrReplaceAll({name.data(), name.size()}, {{"\\x3b", ";"}});
    return builder_.stacks().InternFrame({.name = InternLoosely(plain, line.place(), trace_)});
  }

  // Weights are integers, so fractions make all of them count in a smaller unit, which this returns.
  StringId ScaleWeights() {
    static constexpr std::array<std::string_view, 4> kUnits = {"", "thousandths", "millionths", "billionths"};
    static constexpr std::array<int64_t, 4> kFactors = {1, 1'000, 1'000'000, 1'000'000'000};
    const auto scaled = [](const Fraction& each, size_t step) {
      return ParseScaledDecimal(each.count, 3 * static_cast<int>(step));
    };
    const auto is_exact = [&](const Fraction& each, size_t step) {
      size_t finest = kFactors.size() - 1;
      while (finest > step && !scaled(each, finest).ok()) --finest;
      return scaled(each, finest).value % kFactors.at(finest - step) == 0;
    };
    int64_t largest = 0;
    for (const Sample& sample : trace_.samples) largest = std::max(largest, std::abs(sample.weight));
    size_t step = 0;
    for (const Fraction& each : fractions_) {
      while (!is_exact(each, step) && largest < INT64_MAX / kFactors.at(step + 1)) ++step;
    }

    for (Sample& sample : trace_.samples) sample.weight *= kFactors.at(step);
    for (const Fraction& each : fractions_) {
      trace_.samples[each.row].weight = scaled(each, step).value;
      if (is_exact(each, step)) continue;
      ledger_.findings.Add(Code::kBadSample, {.offset = each.offset, .line = each.line}, [&] {
        return fmt::format("the count {} was rounded, as another is too large for its decimals", Excerpt(each.count));
      });
    }
    return step == 0 ? StringId{} : trace_.dictionary.Intern(kUnits.at(step));
  }

  const ImportJob& job_;
  TraceBuilder builder_;
  Trace& trace_ = builder_.trace();
  Ledger& ledger_ = trace_.ledger;
  StringId event_ = trace_.dictionary.Intern("samples");
  TextCache<FrameId> frames_;
  std::string previous_;
  std::vector<Caller> callers_;
  Arena counts_;
  std::vector<Fraction> fractions_;
};

}  // namespace
}  // namespace profiles

bool LooksLikeFoldedStacks(std::string_view head) {
  const auto is_control = [](char c) { return static_cast<uint8_t>(c) < '\t'; };
  const auto controls = static_cast<size_t>(std::ranges::count_if(head, is_control));
  if (controls > head.size() / 8) return false;
  const std::vector<std::string> lines = HeadLines(head);
  if (lines.size() == 1 && head.size() == kHeadBytes) return controls == 0 && profiles::IsNested(lines[0]);

  size_t counted = 0;
  size_t nested = 0;
  size_t others = 0;
  for (const std::string& text : lines) {
    if (profiles::IsFoldedComment(text)) continue;
    const auto line = profiles::SplitFolded(text);
    ++(line ? counted : others);
    nested += line && profiles::IsNested(line->stack) ? 1 : 0;
  }
  // A few lines may be damaged, and the last one cut.
  if (nested > 0 && others <= std::min(nested, 2 + counted / 4)) return true;
  return controls == 0 && profiles::IsFlatProfile(lines);
}

std::optional<Trace> ImportFoldedStacks(const ImportJob& job) { return profiles::FoldedImporter(job).Import(); }

}  // namespace assay
