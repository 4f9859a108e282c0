#include "import/profiles/pprof_tables.h"

#include <fmt/core.h>

#include "assay/error.h"
#include "import/profiles/placeholders.h"
#include "import/symbols/symbol_table.h"
#include "import/text/lines.h"

namespace assay::profiles {
namespace {

// A location may stand for any number of frames, so a small file could otherwise ask for any amount of work.
constexpr size_t kMostFramesPerLocation = 64;

}  // namespace

PprofTables::PprofTables(const ProfileFields& fields, TraceBuilder& builder)
    : builder_(builder),
      trace_(builder.trace()),
      mappings_(fields[pprof::profile::kMapping].size()),
      functions_(fields[pprof::profile::kFunction].size()),
      locations_(fields[pprof::profile::kLocation].size()) {
  const auto decode = [&](uint32_t number, std::string_view what, const auto& add) {
    for (const ProfileField& field : fields.at(number))
      DecodeField(field, what, trace_.ledger, [&](protozero::pbf_reader& reader) { add(reader, field.offset); });
  };
  decode(pprof::profile::kStringTable, "a string", [&](auto& reader, uint64_t offset) {
    const std::string_view text = ReadBytes(reader);
    strings_.push_back(text.empty() ? StringId{} : InternLoosely(text, {.offset = offset}, trace_));
  });
  decode(pprof::profile::kMapping, "a mapping",
         [&](auto& reader, uint64_t offset) { AddMapping(ReadIntegerFields(ReadMessage(reader)), offset); });
  decode(pprof::profile::kFunction, "a function",
         [&](auto& reader, uint64_t offset) { AddFunction(ReadIntegerFields(ReadMessage(reader)), offset); });
  decode(pprof::profile::kLocation, "a location",
         [&](auto& reader, uint64_t offset) { AddLocation(ReadMessage(reader), offset); });
}

StringId PprofTables::String(uint64_t index, uint64_t offset) {
  if (index < strings_.size()) return strings_[index];
  if (index == 0) return {};
  trace_.ledger.findings.Add(Code::kBadRecord, {.offset = offset},
                             [&] { return fmt::format("it uses string {} of a table of {}", index, strings_.size()); });
  return {};
}

std::vector<std::string> PprofTables::Texts() const {
  std::vector<std::string> texts;
  texts.reserve(strings_.size());
  for (const StringId id : strings_) texts.emplace_back(trace_.dictionary[id]);
  return texts;
}

template <class Row>
void PprofTables::Define(ById<Row>& rows, uint64_t id, Row row, std::string_view what, uint64_t offset) {
  if (!std::exchange(rows[id], row)) return;
  trace_.ledger.findings.Add(Code::kBadStack, {.offset = offset},
                             [&] { return fmt::format("two {}s have the id {}; the last is used", what, id); });
}

void PprofTables::ReportMissing(std::string_view what, uint64_t id, uint64_t offset) {
  trace_.ledger.findings.Add(Code::kBadStack, {.offset = offset},
                             [&] { return fmt::format("{} {} does not exist", what, id); });
}

void PprofTables::AddMapping(const IntegerFields& mapping, uint64_t offset) {
  const Mapping row = {String(mapping[pprof::mapping::kFilename], offset),
                       String(mapping[pprof::mapping::kBuildId], offset)};
  MappingId& id = mappings_by_file_[{row.name, row.build_id}];
  if (!id && (row.name || row.build_id)) {
    id = MappingId::At(trace_.mappings.size());
    trace_.mappings.push_back(row);
  }
  Define(mappings_, mapping[pprof::mapping::kId], id, "mapping", offset);
}

void PprofTables::AddFunction(const IntegerFields& function, uint64_t offset) {
  StringId name = String(function[pprof::function::kName], offset);
  if (!name) name = String(function[pprof::function::kSystemName], offset);
  if (const std::string_view text = trace_.dictionary[name]; text.starts_with('_')) {
    StringId& plain = demangled_[name];
    if (!plain) plain = InternLoosely(symbols::Demangle(text), {.offset = offset}, trace_);
    name = plain;
  }
  Define(functions_, function[pprof::function::kId], name, "function", offset);
}

void PprofTables::AddLocation(protozero::pbf_reader location, uint64_t offset) {
  const IntegerFields own = ReadIntegerFields(location);
  std::vector<IntegerFields> lines;
  while (location.next(pprof::location::kLine)) lines.push_back(ReadIntegerFields(ReadMessage(location)));

  const uint64_t mapping_id = own[pprof::location::kMappingId];
  if (mapping_id != 0 && !mappings_[mapping_id]) ReportMissing("mapping", mapping_id, offset);
  const MappingId mapping = mappings_[mapping_id].value_or(MappingId{});
  const size_t first = frames_.size();
  if (lines.empty()) frames_.push_back(Unnamed(mapping, offset));
  for (auto line = lines.rbegin(); line != lines.rend(); ++line)
    frames_.push_back(FrameOf(*line, mapping, line != lines.rbegin(), offset));
  Define(locations_, own[pprof::location::kId], {first, frames_.size()}, "location", offset);
}

FrameId PprofTables::FrameOf(const IntegerFields& line, MappingId mapping, bool is_inlined, uint64_t offset) {
  const uint64_t function = line[pprof::line::kFunctionId];
  const std::optional<StringId> name = functions_[function];
  if (!name && function != 0) {
    ReportMissing("function", function, offset);
    return MissingFrames(builder_);
  }
  if (!name || !*name) return Unnamed(mapping, offset);
  const auto number = static_cast<int64_t>(line[pprof::line::kLine]);
  return builder_.stacks().InternFrame({*name, mapping, number > 0 ? std::optional(number) : std::nullopt, is_inlined});
}

FrameId PprofTables::Unnamed(MappingId mapping, uint64_t offset) {
  FrameId& frame = unnamed_[mapping];
  if (!frame) frame = UnnamedFrame(mapping, {.offset = offset}, builder_);
  return frame;
}

CallsiteId PprofTables::StackOf(std::span<const uint64_t> locations, uint64_t offset) {
  frames_left_ += kMostFramesPerLocation * locations.size();
  size_t shared = 0;
  for (; shared < previous_.size() && !locations.empty() && previous_[shared].location == locations.back(); ++shared)
    locations = locations.first(locations.size() - 1);
  previous_.resize(shared);

  CallsiteId callsite = previous_.empty() ? CallsiteId{} : previous_.back().callsite;
  for (; !locations.empty(); locations = locations.first(locations.size() - 1)) {
    const uint64_t id = locations.back();
    std::optional<RowRange>& rows = locations_[id];
    if (!rows) {
      ReportMissing("location", id, offset);
      rows = {frames_.size(), frames_.size() + 1};
      frames_.push_back(MissingFrames(builder_));
    }
    if (__builtin_sub_overflow(frames_left_, rows->size(), &frames_left_))
      throw Error(fmt::format("the profile's locations average over {} frames, the limit", kMostFramesPerLocation));
    for (size_t row = rows->first; row < rows->last; ++row)
      callsite = builder_.stacks().InternCallsite(callsite, frames_[row]);
    previous_.push_back({id, callsite});
  }
  return callsite;
}

}  // namespace assay::profiles
