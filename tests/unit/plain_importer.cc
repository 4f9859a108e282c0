#include "plain_importer.h"

#include <fmt/format.h>
#include <simdjson.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>

#include "model/tables.h"

namespace assay::test {
namespace {

namespace json = simdjson::ondemand;

struct PlainEvent {
  std::map<std::string, std::string> fields;  // Strings decoded; numbers as they are spelled.
  std::map<std::string, std::string> args;
  size_t offset = 0;
  int64_t ts = 0;
  std::optional<int64_t> dur;

  std::string operator[](const std::string& key) const { return fields.contains(key) ? fields.at(key) : ""; }
  bool Is(std::string_view phases) const { return phases.find((*this)["ph"]) != std::string_view::npos; }
  int64_t end() const { return dur ? ts + *dur : std::numeric_limits<int64_t>::max(); }
  std::string Timeline() const {
    return Is("ben") ? "async " + (*this)["cat"] + " " + (*this)["id"] : (*this)["pid"] + "/" + (*this)["tid"];
  }
};

std::string ScalarText(json::value value) {
  if (value.type() == json::json_type::string) return std::string(std::string_view(value));
  const std::string_view token = value.raw_json_token();
  return std::string(token.substr(0, token.find_last_not_of(" \r\n") + 1));
}

void Flatten(json::value value, const std::string& path, std::map<std::string, std::string>& out) {
  if (value.type() == json::json_type::object) {
    for (json::field field : value.get_object()) {
      const std::string key(field.unescaped_key().value());
      Flatten(field.value(), fmt::format("{}.{}", path, key), out);
    }
  } else if (value.type() == json::json_type::array) {
    size_t index = 0;
    for (json::value element : value.get_array()) Flatten(element, fmt::format("{}[{}]", path, index++), out);
  } else if (value.type() == json::json_type::number &&
             value.get_number_type() == json::number_type::floating_point_number) {
    out[path] = fmt::to_string(double(value));
  } else {
    out[path] = ScalarText(value);
  }
}

// As a fraction of two integers.
int64_t Nanoseconds(std::string text) {
  int power = 3;
  if (const size_t e = text.find_first_of("eE"); e != std::string::npos) {
    power += std::stoi(text.substr(e + 1));
    text.erase(e);
  }
  if (const size_t point = text.find('.'); point != std::string::npos) {
    text.erase(point, 1);
    power -= static_cast<int>(text.size() - point);
  }
  Int128 numerator = 0;
  Int128 denominator = 1;
  for (const char c : text) numerator = c == '-' ? numerator : numerator * 10 + (c - '0');
  for (int step = 0; step < std::abs(power); ++step) (power > 0 ? numerator : denominator) *= 10;
  return static_cast<int64_t>((2 * numerator + denominator) / (2 * denominator)) * (text.front() == '-' ? -1 : 1);
}

std::vector<PlainEvent> ReadEvents(const std::string& text) {
  const simdjson::padded_string padded(text);
  json::parser parser;
  json::document document = parser.iterate(padded);
  std::vector<PlainEvent> events;
  for (json::value element : document["traceEvents"].get_array()) {
    PlainEvent& event = events.emplace_back();
    event.offset = static_cast<size_t>(element.raw_json_token().data() - padded.data());
    for (json::field field : element.get_object()) {
      const std::string key(field.unescaped_key().value());
      if (key == "args") {
        Flatten(field.value(), key, event.args);
      } else {
        event.fields[key] = ScalarText(field.value());
      }
    }
    event.ts = Nanoseconds(event["ts"]);
    if (event.fields.contains("dur")) event.dur = Nanoseconds(event["dur"]);
    if (event.Is("in")) event.dur = 0;
  }
  std::stable_sort(events.begin(), events.end(), [](const PlainEvent& a, const PlainEvent& b) { return a.ts < b.ts; });
  return events;
}

using Counts = std::map<std::string, uint64_t>;

// Returns the slices, outer ones first.
std::vector<PlainEvent> Pair(const std::vector<PlainEvent>& events, Counts& counts) {
  std::vector<PlainEvent> slices;
  for (const PlainEvent& event : events) {
    if (event.Is("XBibn")) slices.push_back(event);
    if (!event.Is("Ee")) continue;
    const auto begin = std::find_if(slices.rbegin(), slices.rend(), [&](const PlainEvent& slice) {
      return slice.Is("Bb") && !slice.dur && slice.Timeline() == event.Timeline() &&
             (event.Is("E") || event["name"].empty() || event["name"] == slice["name"]);
    });
    if (begin == slices.rend()) {
      ++counts["end_without_begin"];
      continue;
    }
    if (!event["name"].empty() && event["name"] != (*begin)["name"]) ++counts["end_name_mismatch"];
    begin->dur = event.ts - begin->ts;
    for (const auto& [key, value] : event.args) begin->args[key] = value;
  }
  std::sort(slices.begin(), slices.end(), [](const PlainEvent& a, const PlainEvent& b) {
    return std::tuple(a.ts, b.end(), a.offset) < std::tuple(b.ts, a.end(), b.offset);
  });
  for (auto slice = slices.begin(); slice != slices.end(); ++slice) {
    const auto is_crossed = [&](const PlainEvent& earlier) {
      return earlier.Timeline() == slice->Timeline() && slice->ts < earlier.end() && earlier.end() < slice->end();
    };
    if (!slice->dur) {
      ++counts["unclosed_slice"];
    } else if (!slice->Is("bn") && std::any_of(slices.begin(), slice, is_crossed)) {
      ++counts["crossing_slices"];
    }
  }
  return slices;
}

const PlainEvent* Bind(const PlainEvent& point, const std::vector<PlainEvent>& slices) {
  const PlainEvent* bound = nullptr;
  for (const PlainEvent& slice : slices) {
    if (slice.Timeline() != point.Timeline()) continue;
    if (point.Is("f") && point["bp"] != "e") {
      if (slice.ts >= point.ts) return &slice;
    } else if (slice.ts == point.ts || (slice.ts < point.ts && point.ts < slice.end())) {
      bound = &slice;
    }
  }
  return bound;
}

void LinkOneFlow(std::vector<PlainEvent> points, const std::vector<PlainEvent>& slices, Counts& counts, Facts& facts) {
  if (points.size() == 2 && points[0].Is("f") && points[1].Is("s") && points[0].ts < points[1].ts)
    ++counts["effect_before_cause"];
  bool is_running = false;
  const PlainEvent* source = nullptr;
  for (auto point = points.begin(); point != points.end(); ++point) {
    const auto start =
        std::find_if(point, points.end(), [&](const PlainEvent& each) { return each.Is("s") && each.ts == point->ts; });
    if (!is_running && start != points.end()) std::rotate(point, start, start + 1);

    const PlainEvent* slice = Bind(*point, slices);
    if (slice == nullptr) ++counts["flow_without_slice"];
    if (point->Is("s") == is_running) ++counts[is_running ? "flow_without_end" : "flow_without_start"];
    if (point->Is("s") || !is_running) source = nullptr;
    if (source != nullptr && slice != nullptr)
      facts.push_back(fmt::format("flow {} {}", source->offset, slice->offset));
    if (slice != nullptr) source = slice;
    is_running = !point->Is("f");
  }
  if (is_running) ++counts["flow_without_end"];
}

}  // namespace

Facts ImportPlainly(const std::string& json) {
  const std::vector<PlainEvent> events = ReadEvents(json);
  Counts counts;
  const std::vector<PlainEvent> slices = Pair(events, counts);
  Facts facts;
  for (const PlainEvent& slice : slices) {
    facts.push_back(fmt::format("slice {} {} {} {} '{}' '{}'", slice.offset,
                                slice.Is("bn") ? "async" : slice.Timeline(), slice.ts, slice.dur.value_or(-1),
                                slice["name"], slice["cat"]));
    for (const auto& [key, value] : slice.args) facts.push_back(fmt::format("arg {} {} {}", slice.offset, key, value));
  }
  std::map<std::string, std::vector<PlainEvent>> flows;
  for (const PlainEvent& event : events) {
    if (event.Is("stf")) flows[event["id"]].push_back(event);
    if (event.Is("C"))
      facts.push_back(fmt::format("counter {} {} {}", event["pid"], event.ts, event.args.at("args.v")));
  }
  for (const auto& [id, points] : flows) LinkOneFlow(points, slices, counts, facts);
  for (const auto& [code, count] : counts) facts.push_back(fmt::format("finding {} {}", code, count));
  facts.push_back(fmt::format("read {}", events.size()));
  std::sort(facts.begin(), facts.end());
  return facts;
}

Facts FactsOf(const Trace& trace) {
  const Dictionary& dictionary = trace.dictionary;
  const auto& offsets = trace.slice_details.byte_offset;
  const auto timeline_of = [&](TrackId track) { return trace.timelines[trace.tracks[track.index].timeline.index]; };
  const auto pid_of = [&](TrackId track) { return dictionary[trace.processes[timeline_of(track).process.index].pid]; };
  const DecodedArguments& arguments = trace.arguments.Decode(Workers(1));

  Facts facts;
  for (size_t row = 0; row < trace.slices.size(); ++row) {
    const ThreadId thread = timeline_of(trace.slices.track[row]).thread;
    const Label label = dictionary[trace.slices.label[row]];
    facts.push_back(fmt::format(
        "slice {} {} {} {} '{}' '{}'", offsets[row],
        thread ? pid_of(trace.slices.track[row]) + "/" + dictionary[trace.threads[thread.index].tid] : "async",
        trace.slices.ts[row], trace.slices.dur[row], dictionary[label.name], dictionary[label.category]));
    for (const Arg& arg : arguments.Of(trace.slice_details.arguments[row])) {
      facts.push_back(
          fmt::format("arg {} {} {}", offsets[row], arguments.keys[arg.key], DisplayValue(arg).value_or("null")));
    }
  }
  for (const Flow& flow : trace.flows)
    facts.push_back(fmt::format("flow {} {}", offsets[flow.from.index], offsets[flow.to.index]));
  for (const CounterValue& counter : trace.counters) {
    const std::optional<Int128> integer = counter.value.AsInteger();
    facts.push_back(fmt::format("counter {} {} {}", pid_of(counter.track), counter.ts,
                                integer ? fmt::to_string(*integer) : fmt::to_string(counter.value.AsDouble())));
  }
  for (const Finding& finding : trace.ledger.findings.all()) {
    facts.push_back(fmt::format("finding {} {}", Describe(finding.code).name, finding.count));
  }
  facts.push_back(fmt::format("read {}", trace.ledger.records.read));
  std::sort(facts.begin(), facts.end());
  return facts;
}

}  // namespace assay::test
