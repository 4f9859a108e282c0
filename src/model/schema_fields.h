#pragma once

#include <type_traits>
#include <utility>

#include "model/schema.h"

// Makes a ModelField from a path of members, such as Trace::samples and then Sample::cpu.
namespace assay::schema {

template <class T>
inline constexpr std::optional<TableId> kTableOfId = std::nullopt;
template <>
inline constexpr std::optional<TableId> kTableOfId<ProcessId> = TableId::kProcess;
template <>
inline constexpr std::optional<TableId> kTableOfId<ThreadId> = TableId::kThread;
template <>
inline constexpr std::optional<TableId> kTableOfId<SliceId> = TableId::kSlice;
template <>
inline constexpr std::optional<TableId> kTableOfId<MappingId> = TableId::kMapping;
template <>
inline constexpr std::optional<TableId> kTableOfId<FrameId> = TableId::kFrame;
template <>
inline constexpr std::optional<TableId> kTableOfId<CallsiteId> = TableId::kCallsite;
template <>
inline constexpr std::optional<TableId> kTableOfId<SpeRecordId> = TableId::kSpeRecord;
template <>
inline constexpr std::optional<TableId> kTableOfId<ObjectId> = TableId::kKernelObject;
template <>
inline constexpr std::optional<TableId> kTableOfId<KernelEventId> = TableId::kKernelEvent;
template <>
inline constexpr std::optional<TableId> kTableOfId<ContextId> = TableId::kDrawContext;
template <>
inline constexpr std::optional<TableId> kTableOfId<StateId> = TableId::kStateChange;

// The last value of each enumeration that is stored. Values may be added at the end only.
constexpr auto LastOf(ThreadRole /*any*/) { return ThreadRole::kInterrupt; }
constexpr auto LastOf(TimelineKind /*any*/) { return TimelineKind::kCounter; }
constexpr auto LastOf(GpuWorkKind /*any*/) { return GpuWorkKind::kCopy; }
constexpr auto LastOf(ObjectKind /*any*/) { return ObjectKind::kInterval; }
constexpr auto LastOf(Action /*any*/) { return Action::kStopInterval; }
constexpr auto LastOf(Outcome /*any*/) { return Outcome::kReturns; }
constexpr auto LastOf(SpeRecord::Operation /*any*/) { return SpeRecord::Operation::kBranch; }
constexpr auto LastOf(CallEffect /*any*/) { return CallEffect::kUnmodelled; }
constexpr auto LastOf(Level /*any*/) { return Level::kState; }
inline Code LastOf(Code /*any*/) { return AllCodes().back().code; }

template <class T>
Cell ToCell(const T& value) {
  if constexpr (requires { value.has_value(); }) {
    return value ? ToCell(*value) : std::nullopt;
  } else if constexpr (std::is_same_v<T, Identifier>) {
    return value ? Cell(value.bits) : std::nullopt;
  } else if constexpr (requires { value.index; }) {
    return value ? Cell(value.index) : std::nullopt;
  } else {
    return static_cast<int64_t>(value);
  }
}

template <class T>
bool FromCell(Cell cell, T& value) {
  if constexpr (requires { value.has_value(); }) {
    value.reset();
    return !cell || FromCell(cell, value.emplace());
  } else if constexpr (std::is_same_v<T, Identifier>) {
    value = cell ? Identifier{static_cast<uint64_t>(*cell)} : Identifier{};
    return true;
  } else if constexpr (requires { value.index; }) {
    value = {};
    return !cell || FromCell(cell, value.index);
  } else if constexpr (std::is_enum_v<T>) {
    value = static_cast<T>(cell.value_or(0));
    return cell >= 0 && cell <= static_cast<int64_t>(LastOf(value));
  } else {
    value = static_cast<T>(cell.value_or(0));
    return cell == static_cast<int64_t>(value);
  }
}

template <class T>
constexpr Meaning MeaningOf() {
  return std::is_same_v<T, StringId>     ? Meaning::kString
         : std::is_same_v<T, Identifier> ? Meaning::kIdentifier
         : std::is_same_v<T, LabelId>    ? Meaning::kLabel
         : std::is_same_v<T, ArgSetId>   ? Meaning::kArguments
         : std::is_same_v<T, Code>       ? Meaning::kCode
         : kTableOfId<T>                 ? Meaning::kRow
                                         : Meaning::kNumber;
}

// The rows that a path of members leads to from a Trace.
template <auto... kPath>
struct Rows {
  template <class AnyTrace>
  static auto& Of(AnyTrace& trace) {
    return (trace.*....*kPath);
  }

  static size_t Size(const Trace& trace) { return Of(trace).size(); }

  static void Allocate(Trace& trace, size_t rows) { Of(trace) = std::remove_reference_t<decltype(Of(trace))>(rows); }

  static ModelTable Table(TableId id, std::string_view name, Timing timing, std::vector<ModelField> fields,
                          void (*allocate)(Trace&, size_t) = Allocate) {
    return {id, name, timing, Size, allocate, std::move(fields)};
  }

  // With no member, the row itself.
  template <auto... kMember, class AnyTrace>
  static auto& At(AnyTrace& trace, size_t row) {
    return (Of(trace)[row].*....*kMember);
  }

  template <auto... kMember>
  static ModelField Field(std::string_view name, Tie tie = Tie::kLoose) {
    using T = std::remove_reference_t<decltype(At<kMember...>(std::declval<Trace&>(), 0))>;
    return {name,
            MeaningOf<T>(),
            [](const Trace& trace, size_t row) { return ToCell(At<kMember...>(trace, row)); },
            [](Trace& trace, size_t row, Cell value) { return FromCell(value, At<kMember...>(trace, row)); },
            kTableOfId<T>.value_or(TableId{}),
            tie,
            std::is_same_v<T, ArgSetId>,
            [](Trace& trace, size_t row, std::span<const int64_t> values) {
              bool fits = true;
              for (const int64_t value : values) fits &= FromCell(value, At<kMember...>(trace, row++));
              return fits;
            }};
  }

  // An integer whose lowest value says that it is unknown.
  template <auto... kMember>
  static ModelField Nullable(std::string_view name) {
    using T = std::remove_reference_t<decltype(At<kMember...>(std::declval<Trace&>(), 0))>;
    static constexpr T kUnknown = std::numeric_limits<T>::min();
    return {name, Meaning::kNumber,
            [](const Trace& trace, size_t row) {
              const T value = At<kMember...>(trace, row);
              return value == kUnknown ? std::nullopt : Cell(value);
            },
            [](Trace& trace, size_t row, Cell value) {
              return FromCell(value.value_or(kUnknown), At<kMember...>(trace, row));
            }};
  }

  template <auto kMember>
  static ModelField Text(std::string_view name) {
    using View = std::optional<std::string_view>;
    return {.name = name,
            .meaning = Meaning::kText,
            .get_text = [](const Trace& trace, size_t row) { return View(At<kMember>(trace, row)); },
            .set_text =
                [](Trace& trace, size_t row, View text) {
                  if (text) At<kMember>(trace, row) = std::string(*text);
                }};
  }
};

inline ModelField As(Meaning meaning, ModelField field) {
  field.meaning = meaning;
  return field;
}

inline ModelField Time(ModelField field) { return As(Meaning::kTime, field); }
inline ModelField Duration(ModelField field) { return As(Meaning::kDuration, field); }

inline ModelField RowOf(TableId target, Tie tie, ModelField field) {
  field.target = target;
  field.tie = tie;
  return As(Meaning::kRow, field);
}

inline ModelField Detail(ModelField field) {
  field.is_detail = true;
  return field;
}

}  // namespace assay::schema
