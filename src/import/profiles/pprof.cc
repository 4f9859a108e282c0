#include "import/profiles/pprof.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/units.h"
#include "import/profiles/pprof_tables.h"

namespace assay {
namespace profiles {
namespace {

constexpr uint64_t kLargestPprof = uint64_t{4} << 30;

std::optional<int64_t> InNanoseconds(int64_t amount, std::string_view unit) {
  static constexpr std::array<std::string_view, 4> kTimeUnits = {"nanoseconds", "microseconds", "milliseconds",
                                                                 "seconds"};
  for (const std::string_view each : kTimeUnits) {
    if (each == unit) return amount;
    if (__builtin_mul_overflow(amount, 1000, &amount)) break;
  }
  return std::nullopt;
}

// `sample` has been checked. A key's further values are "label.KEY[1]" and so on.
void DecodeLabels(std::string_view sample, const std::vector<std::string>& strings, ArgSink& sink) {
  const auto text = [&](uint64_t index) { return index < strings.size() ? std::string_view(strings[index]) : ""; };
  absl::flat_hash_map<std::string_view, size_t> uses;
  for (protozero::pbf_reader reader(sample.data(), sample.size()); reader.next(pprof::sample::kLabel);) {
    const IntegerFields label = ReadIntegerFields(ReadMessage(reader));
    std::string key(text(label[pprof::label::kKey]));
    if (const size_t use = uses[text(label[pprof::label::kKey])]++; use > 0) key += fmt::format("[{}]", use);
    if (label[pprof::label::kStr] != 0) {
      sink.AddText("label." + key, text(label[pprof::label::kStr]));
      continue;
    }
    sink.AddNumber("label." + key, {Number::Kind::kSigned, label[pprof::label::kNum]});
    if (label[pprof::label::kNumUnit] != 0) sink.AddText("label_unit." + key, text(label[pprof::label::kNumUnit]));
  }
}

class PprofImporter {
 public:
  PprofImporter(std::string_view bytes, TraceBuilder& builder)
      : builder_(builder), fields_(FindProfileFields(bytes, ledger_)), tables_(fields_, builder) {}

  void Import() && {
    AddEvents();
    AddPeriod();
    AddMetadata();
    const std::vector<ProfileField>& samples = fields_[pprof::profile::kSample];
    size_t bytes = 0;
    for (const ProfileField& sample : samples) bytes += sample.whole.size();
    trace_.samples.reserve(std::min(bytes, samples.size() * trace_.sample_events.size()));
    for (const ProfileField& sample : samples) AddSample(sample);
    if (!trace_.has_details) return;
    builder_.SetArgDecoder([strings = std::make_shared<const std::vector<std::string>>(tables_.Texts())](
                               std::string_view sample, ArgSink& sink) { DecodeLabels(sample, *strings, sink); });
  }

 private:
  struct ValueType {
    StringId type;
    StringId unit;
  };

  ValueType ReadValueType(const ProfileField& field) {
    IntegerFields type{};
    DecodeField(field, "a value type", ledger_, [&](auto& reader) { type = ReadIntegerFields(ReadMessage(reader)); });
    return {tables_.String(type[pprof::value_type::kType], field.offset),
            tables_.String(type[pprof::value_type::kUnit], field.offset)};
  }

  // Of several, the last holds. 0 if there is none.
  int64_t ReadScalar(uint32_t number) {
    uint64_t value = 0;
    for (const ProfileField& field : fields_.at(number))
      DecodeField(field, "a number", ledger_, [&](auto& reader) { value = ReadInteger(reader); });
    return static_cast<int64_t>(value);
  }

  StringId ReadString(uint32_t number) {
    const auto index = static_cast<uint64_t>(ReadScalar(number));
    return index == 0 ? StringId{} : tables_.String(index, fields_.at(number).back().offset);
  }

  // Events are told apart by name, so two may not share one.
  void AddEvents() {
    std::vector<SampleEvent>& events = trace_.sample_events;
    absl::flat_hash_map<StringId, size_t> uses;
    for (const ProfileField& field : fields_[pprof::profile::kSampleType]) {
      const auto [type, unit] = ReadValueType(field);
      StringId name = type ? type : trace_.dictionary.Intern("value");
      while (++uses[name] > 1)
        name = trace_.dictionary.Intern(fmt::format("{:.200} #{}", trace_.dictionary[name], uses[name]));
      events.push_back({.name = name, .is_summed = true, .unit = unit});
    }
    const auto preferred =
        std::ranges::find(events, ReadString(pprof::profile::kDefaultSampleType), &SampleEvent::name);
    if (!events.empty()) (preferred != events.end() ? *preferred : events.back()).is_default = true;
  }

  void AddPeriod() {
    ValueType type;
    for (const ProfileField& field : fields_[pprof::profile::kPeriodType]) type = ReadValueType(field);
    const int64_t period = ReadScalar(pprof::profile::kPeriod);
    AddText("period_type", type.type);
    AddText("period_unit", type.unit);
    AddInteger("period", period);
    if (period <= 0) return;
    for (SampleEvent& event : trace_.sample_events) {
      event.interval_ns = InNanoseconds(period, trace_.dictionary[type.unit]);
      if (!event.interval_ns && event.unit == type.unit) event.period = period;
    }
  }

  void AddMetadata() {
    AddInteger("time_nanos", ReadScalar(pprof::profile::kTimeNanos));
    AddInteger("duration_nanos", ReadScalar(pprof::profile::kDurationNanos));
    AddText("drop_frames", ReadString(pprof::profile::kDropFrames));
    AddText("keep_frames", ReadString(pprof::profile::kKeepFrames));
    AddText("doc_url", ReadString(pprof::profile::kDocUrl));
    absl::flat_hash_map<uint64_t, size_t> uses;
    for (const ProfileField& field : fields_[pprof::profile::kComment]) {
      std::vector<uint64_t> comments;
      DecodeField(field, "a comment", ledger_, [&](auto& reader) { AppendIntegers(reader, comments); });
      for (const uint64_t index : comments) {
        if (uses[index]++ == 0) AddText("comment", tables_.String(index, field.offset));
      }
    }
  }

  void AddText(std::string name, StringId text) {
    if (text) trace_.metadata.push_back({.name = std::move(name), .text = std::string(trace_.dictionary[text])});
  }

  void AddInteger(std::string name, int64_t value) {
    if (value != 0) trace_.metadata.push_back({.name = std::move(name), .integer = value});
  }

  // Returns whether it has labels.
  bool ReadSample(std::string_view message, uint64_t offset) {
    locations_.clear();
    values_.clear();
    bool has_labels = false;
    for (protozero::pbf_reader reader(message.data(), message.size()); reader.next();) {
      switch (reader.tag()) {
        case pprof::sample::kLocationId: AppendIntegers(reader, locations_); break;
        case pprof::sample::kValue: AppendIntegers(reader, values_); break;
        case pprof::sample::kLabel: {
          const IntegerFields label = ReadIntegerFields(ReadMessage(reader));
          for (const uint32_t text : {pprof::label::kKey, pprof::label::kStr, pprof::label::kNumUnit})
            tables_.String(label.at(text), offset);
          has_labels = true;
          break;
        }
        default: reader.skip();
      }
    }
    return has_labels;
  }

  void AddSample(const ProfileField& field) {
    const std::vector<SampleEvent>& events = trace_.sample_events;
    const Place place = {.offset = field.offset, .record = ledger_.records.read++};
    std::string_view message;
    bool has_labels = false;
    const bool is_decoded = DecodeField(field, "a sample", ledger_, [&](protozero::pbf_reader& reader) {
      message = ReadBytes(reader);
      has_labels = ReadSample(message, field.offset);
    });
    if (!is_decoded || values_.size() != events.size() || events.empty()) {
      ++ledger_.records.rejected;
      if (!is_decoded) return;
      return ledger_.findings.Add(Code::kBadSample, place, [&] {
        return fmt::format("it has {} for {}", Counted(values_.size(), "value"), Counted(events.size(), "type"));
      });
    }
    ++ledger_.records.imported;
    Sample sample = {.callsite = tables_.StackOf(locations_, field.offset)};
    if (has_labels && trace_.has_details) sample.arguments = builder_.KeepArguments(message);
    for (size_t index = 0; index < events.size(); ++index) {
      sample.weight = static_cast<int64_t>(values_[index]);
      sample.event = events[index].name;
      trace_.samples.push_back(sample);
    }
  }

  TraceBuilder& builder_;
  Trace& trace_ = builder_.trace();
  Ledger& ledger_ = trace_.ledger;
  ProfileFields fields_;
  PprofTables tables_;
  std::vector<uint64_t> locations_;
  std::vector<uint64_t> values_;
};

}  // namespace
}  // namespace profiles

bool LooksLikePprof(std::string_view head) { return profiles::StartsWithProfileFields(head); }

std::optional<Trace> ImportPprof(const ImportJob& job) {
  PaddedText bytes;
  ReadWhole(job.input, job.workers, profiles::kLargestPprof, "a pprof profile", bytes);
  TraceBuilder builder(job.workers, job.options.details);
  builder.trace().ledger.bytes.total = bytes.size();
  profiles::PprofImporter(bytes.view(), builder).Import();
  return std::move(builder).Finish();
}

}  // namespace assay
