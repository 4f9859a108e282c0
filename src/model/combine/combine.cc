#include "model/combine/combine.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "assay/error.h"
#include "model/builders/derived.h"
#include "model/combine/row_numbers.h"

namespace assay {
namespace {

struct ArgumentPart {
  size_t first_set;
  std::shared_ptr<const Arguments> arguments;
  std::vector<bool> is_used;
};

// Copies one part's rows, with the result's numbers for all that they refer to.
class PartCopier {
 public:
  PartCopier(const TracePart& part, size_t index, const RowNumbers& numbers, ArgumentPart& arguments, Trace& into)
      : part_(part),
        index_(index),
        from_(*part.trace),
        numbers_(numbers),
        arguments_(arguments),
        into_(into),
        strings_(from_.dictionary.string_count()),
        labels_(from_.dictionary.label_count()) {}

  void Copy(const schema::ModelTable& table) {
    const std::span<const uint32_t> numbers = numbers_.Of(index_, table.id);
    std::span<const std::optional<TracePart::Row>> same;
    if (table.id == schema::TableId::kProcess) same = part_.same_processes;
    if (table.id == schema::TableId::kThread) same = part_.same_threads;
    for (const schema::ModelField& field : table.fields) {
      if (field.is_detail && !into_.has_details) continue;
      for (size_t row = 0; row < numbers.size(); ++row) {
        if (numbers[row] == RowNumbers::kLeftOut) continue;
        if (field.meaning == schema::Meaning::kText) {
          field.set_text(into_, numbers[row], field.get_text(from_, row));
        } else if (same.empty() || !same[row] || !field.get(into_, numbers[row])) {
          if (!field.set(into_, numbers[row], Translate(table, field, row)))
            throw Error(fmt::format("together the inputs have too many rows for {}.{}", table.name, field.name));
        }
      }
    }
  }

 private:
  StringId Translate(StringId id) {
    if (id && !strings_[id.index]) strings_[id.index] = into_.dictionary.Intern(from_.dictionary[id]);
    return id ? strings_[id.index] : id;
  }

  int64_t Shifted(int64_t ts) const {
    int64_t shifted = 0;
    if (__builtin_add_overflow(ts, part_.shift, &shifted) || shifted == kUnknownTime)
      throw Error(fmt::format("moved by {} ns, the times of {} do not fit in 64 bits", part_.shift, from_.source.name));
    return shifted;
  }

  schema::Cell Translate(const schema::ModelTable& table, const schema::ModelField& field, size_t row) {
    using enum schema::Meaning;
    const schema::Cell cell = field.get(from_, row);
    if (!cell) return cell;
    const int64_t value = *cell;
    switch (field.meaning) {
      case kTime: {
        const bool starts_span = &field == table.fields.data() && table.fields[1].meaning == kDuration;
        return Shifted(starts_span ? std::max(value, part_.from) : value);
      }
      case kDuration: {
        const auto [ts, dur] = Clip(table.fields[0].get(from_, row).value_or(0), value, part_);
        Shifted(ts + std::max<int64_t>(dur, 0));
        return dur;
      }
      case kString: return Translate(StringId::At(value)).index;
      case kIdentifier:
        return into_.dictionary.Identify(from_.dictionary[Identifier{static_cast<uint64_t>(value)}]).bits;
      case kLabel:
        if (LabelId& id = labels_[value]; !id) {
          const Label label = from_.dictionary[LabelId::At(value)];
          id = into_.dictionary.Intern(Label{Translate(label.name), Translate(label.category)});
        }
        return labels_[value].index;
      case kArguments: arguments_.is_used[value] = true; return arguments_.first_set + value;
      case kRow: {
        const uint32_t number = numbers_.Of(index_, field.target)[value];
        return number == RowNumbers::kLeftOut ? std::nullopt : schema::Cell(number);
      }
      default: return cell;
    }
  }

  const TracePart& part_;
  size_t index_;
  const Trace& from_;
  const RowNumbers& numbers_;
  ArgumentPart& arguments_;
  Trace& into_;
  std::vector<StringId> strings_;
  std::vector<LabelId> labels_;
};

Arguments JoinArguments(std::vector<ArgumentPart> parts, size_t sets) {
  if (sets > kMostRows) throw Error(fmt::format("together the inputs have over {} events, the limit", kMostRows));
  return {sets, [parts = std::move(parts)](ArgSetId set, ArgSink& sink) {
            const ArgumentPart& part = std::ranges::upper_bound(parts, set.index, {}, &ArgumentPart::first_set)[-1];
            if (part.is_used[set.index - part.first_set])
              part.arguments->Read(ArgSetId::At(set.index - part.first_set), sink);
          }};
}

// Losses are rows, and so are copied already.
void AddAccounts(const Trace& from, Trace& into) {
  Ledger counts = {from.ledger.bytes, from.ledger.records, from.ledger.skipped_by_kind};
  into.ledger.Take(counts);
  for (const Finding& finding : from.ledger.findings.all()) into.ledger.findings.Append(finding);
  for (const Finding& finding : from.gpu.findings.all()) into.gpu.findings.Append(finding);
  if (const std::optional<SequenceCheck>& check = from.causality.check) {
    const SequenceCheck sum = into.causality.check.value_or(SequenceCheck{});
    into.causality.check = {sum.events + check->events, std::max(sum.max_seq, check->max_seq),
                            sum.unclosed_spans + check->unclosed_spans};
  }
}

// How much of a slice's thread time lay within the window is not known.
void ForgetClippedThreadClocks(const TracePart& part, std::span<const uint32_t> numbers, Trace& into) {
  for (size_t row = 0; into.has_details && row < numbers.size(); ++row) {
    const std::pair whole = {part.trace->slices.ts[row], part.trace->slices.dur[row]};
    if (numbers[row] == RowNumbers::kLeftOut || Clip(whole.first, whole.second, part) == whole) continue;
    into.slice_details.thread_ts[numbers[row]] = into.slice_details.thread_dur[numbers[row]] = kUnknownTime;
  }
}

void CopySettings(const TracePart& part, Trace& into) {
  const Trace& from = *part.trace;
  const TimeBounds bounds = {std::max(from.bounds.start, part.from), std::min(from.bounds.end, part.until)};
  if (!bounds.empty())
    into.bounds.Include({SaturatedSum(bounds.start, part.shift), SaturatedSum(bounds.end, part.shift)});
  into.is_in_ticks |= from.is_in_ticks;
  into.source.has_gpu_work |= from.source.has_gpu_work;
  into.aux_streams.insert(into.aux_streams.end(), from.aux_streams.begin(), from.aux_streams.end());
  if (!from.gpu.step_names.empty()) into.gpu.step_names = from.gpu.step_names;
  into.gpu.guessed_waits += from.gpu.guessed_waits;
  into.gpu.unknown_waits += from.gpu.unknown_waits;
  into.gpu.full_queue_waits += from.gpu.full_queue_waits;
  if (from.kernel.objects.empty() && from.kernel.events.empty()) return;
  into.kernel.larger_is_urgent = from.kernel.larger_is_urgent;
  into.kernel.has_addresses = from.kernel.has_addresses;
  into.kernel.stack_unit = from.kernel.stack_unit;
  if (from.kernel.whole_since != kUnknownTime)
    into.kernel.whole_since = std::max(into.kernel.whole_since, SaturatedSum(from.kernel.whole_since, part.shift));
}

}  // namespace

Trace Combine(std::span<const TracePart> parts, const Workers& workers) {
  Trace into;
  into.has_details = std::ranges::all_of(parts, [](const TracePart& part) { return part.trace->has_details; });
  const RowNumbers numbers(parts);
  for (const schema::ModelTable& table : schema::Tables()) table.allocate(into, numbers.Count(table.id));

  std::vector<ArgumentPart> arguments;
  size_t sets = 0;
  for (size_t index = 0; index < parts.size(); ++index) {
    const TracePart& part = parts[index];
    arguments.push_back({sets, part.arguments, std::vector<bool>(part.arguments->size())});
    sets += part.arguments->size();
    PartCopier copier(part, index, numbers, arguments.back(), into);
    for (const schema::ModelTable& table : schema::Tables()) copier.Copy(table);
    ForgetClippedThreadClocks(part, numbers.Of(index, schema::TableId::kSlice), into);
    CopySettings(part, into);
    AddAccounts(*part.trace, into);
  }
  into.arguments = JoinArguments(std::move(arguments), sets);
  for (size_t index = 0; index < into.timelines.size(); ++index)
    into.timelines[index].rows = numbers.timeline_rows()[index];
  std::ranges::stable_sort(into.thread_names, {},
                           [](const ThreadName& each) { return std::pair(each.thread, each.since); });
  Derive(into, workers);
  return into;
}

}  // namespace assay
