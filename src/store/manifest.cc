#include "store/manifest.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <filesystem>
#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <type_traits>
#include <utility>

#include "assay/error.h"
#include "base/input.h"
#include "base/text.h"

namespace assay::store {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::string_view kFormatName = "assay";
constexpr size_t kLargestManifest = size_t{256} << 20;

// Each of these lists the keys of one object, for writing and reading alike. The keys are part of the stored form.
template <class T, class Model>
concept Is = std::is_same_v<std::remove_const_t<T>, Model>;

void Keys(Is<MergedInput> auto& input, auto& key) {
  key("name", input.name)("label", input.label)("format", input.format)("shift_ns", input.shift_ns);
  key("aligned_by", input.aligned_by)("cpu_shift", input.cpu_shift);
}

void Keys(Is<Trace::Source> auto& source, auto& key) {
  key("name", source.name)("format", source.format)("compression", source.compression)("producer", source.producer);
  key("has_gpu_work", source.has_gpu_work)("inputs", source.inputs)("cuts", source.cuts);
}

void Keys(Is<Occurrence> auto& occurrence, auto& key) {
  auto& [offset, ts, line, record, seq] = occurrence.place;
  key("offset", offset)("ts", ts)("line", line)("record", record)("seq", seq);
  key("detail", occurrence.detail)("input", occurrence.input);
}

void Keys(Is<Finding> auto& finding, auto& key) {
  key("code", finding.code)("count", finding.count)("first", finding.first);
}

void Keys(Is<Ledger::Bytes> auto& bytes, auto& key) {
  key("total", bytes.total)("decoded", bytes.decoded)("skipped", bytes.skipped)("damaged", bytes.damaged);
}

void Keys(Is<Ledger::Records> auto& records, auto& key) {
  key("read", records.read)("imported", records.imported)("skipped", records.skipped)("rejected", records.rejected);
}

void Keys(Is<Ledger::Skipped> auto& skipped, auto& key) { key("records", skipped.records)("bytes", skipped.bytes); }

void Keys(Is<Ledger> auto& ledger, auto& key) {
  key("bytes", ledger.bytes)("records", ledger.records)("skipped", ledger.skipped_by_kind)("findings", ledger.findings);
}

void Keys(Is<MachineClocks> auto& clocks, auto& key) {
  key("monotonic", clocks.monotonic)("monotonic_raw", clocks.monotonic_raw)("boottime", clocks.boottime);
}

void Keys(Is<Gpu> auto& gpu, auto& key) {
  key("step_names", gpu.step_names)("guessed_waits", gpu.guessed_waits)("unknown_waits", gpu.unknown_waits);
  key("full_queue_waits", gpu.full_queue_waits)("findings", gpu.findings);
}

void Keys(Is<Kernel> auto& kernel, auto& key) {
  key("larger_is_urgent", kernel.larger_is_urgent)("has_addresses", kernel.has_addresses);
  key("stack_unit", kernel.stack_unit)("whole_since", kernel.whole_since);
}

void Keys(Is<SequenceCheck> auto& check, auto& key) {
  key("events", check.events)("max_seq", check.max_seq)("unclosed_spans", check.unclosed_spans);
}

void Keys(Is<PacketCount> auto& packets, auto& key) { key("kind", packets.kind)("count", packets.count); }

void Keys(Is<AuxStream> auto& stream, auto& key) {
  auto& [bytes, missing, unannounced, repeated, truncated, partial, collisions] = stream.totals;
  key("cpu", stream.cpu.index)("tid", stream.tid)("type", stream.type)("is_snapshot", stream.is_snapshot);
  key("bytes", bytes)("missing", missing)("knows_missing", stream.knows_missing)("unannounced", unannounced);
  key("repeated", repeated)("truncated", truncated)("partial", partial)("collisions", collisions);
  key("packets", stream.packets)("records", stream.records)("branches", stream.branches);
  key("instructions", stream.instructions)("limit", stream.limit);
}

void Keys(Is<Trace> auto& trace, auto& key) {
  key("source", trace.source)("ledger", trace.ledger)("start_ts", trace.bounds.start)("end_ts", trace.bounds.end);
  key("is_in_ticks", trace.is_in_ticks)("clock_offset_ns", trace.clock_offset_ns)("clocks", trace.clocks);
  key("gpu", trace.gpu)("kernel", trace.kernel)("sequence_check", trace.causality.check)("aux_streams",
                                                                                         trace.aux_streams);
}

void Keys(Is<StoredTable> auto& table, auto& key) { key("rows", table.rows)("bytes", table.bytes)("xxh3", table.xxh3); }

void Keys(Is<Contents> auto& contents, auto& key) {
  key("argument_sets", contents.argument_sets)("tables", contents.tables);
}

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_same_v<T, std::string>;

struct KeyWriter {
  template <class T>
  KeyWriter& operator()(const char* key, const T& value) {
    object[key] = Encode(value);
    return *this;
  }

  template <class T>
  static Json Encode(const T& value) {
    if constexpr (Plain<T>) {
      return value;
    } else if constexpr (std::is_same_v<T, Code>) {
      return Describe(value).name;
    } else if constexpr (std::is_same_v<T, Findings>) {
      return Encode(value.all());
    } else if constexpr (requires { value.has_value(); }) {
      return value ? Encode(*value) : Json();
    } else if constexpr (requires { typename T::mapped_type; }) {
      KeyWriter writer;
      for (const auto& [key, item] : value) writer(key.c_str(), item);
      return std::move(writer.object);
    } else if constexpr (requires { value.begin(); }) {
      Json array = Json::array();
      for (const auto& item : value) array.push_back(Encode(item));
      return array;
    } else {
      KeyWriter writer;
      Keys(value, writer);
      return std::move(writer.object);
    }
  }

  Json object = Json::object();
};

struct KeyReader {
  template <class T>
  const KeyReader& operator()(const char* key, T& value) const {
    try {
      Decode(object.at(key), value);
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(fmt::format("{}: {}", key, error.what()));
    }
    return *this;
  }

  static void Decode(const Json& json, Code& code) {
    const std::optional<Code> known = FindCode(json.get<std::string>());
    if (!known) throw std::invalid_argument("a finding has an unknown code");
    code = *known;
  }

  static void Decode(const Json& json, Findings& findings) {
    std::vector<Finding> all;
    Decode(json, all);
    for (const Finding& finding : all) {
      if (finding.first.empty()) throw std::invalid_argument("a finding has no place");
      findings.Append(finding);
    }
  }

  template <class T>
  static void Decode(const Json& json, T& value) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
      // The library would wrap or round it.
      const bool fits = json.is_number_unsigned() ? std::in_range<T>(json.get<uint64_t>())
                                                  : json.is_number_integer() && std::in_range<T>(json.get<int64_t>());
      if (!fits) throw std::invalid_argument("not a whole number in range");
      json.get_to(value);
    } else if constexpr (Plain<T>) {
      json.get_to(value);
    } else if constexpr (requires { value.has_value(); }) {
      if (!json.is_null()) Decode(json, value.emplace(typename T::value_type{}));
    } else if constexpr (requires { typename T::mapped_type; }) {
      for (const auto& item : json.items()) Decode(item.value(), value[item.key()]);
    } else if constexpr (requires { value.begin(); }) {
      for (const Json& item : json) Decode(item, value.emplace_back());
    } else {
      const KeyReader reader = {json};
      Keys(value, reader);
    }
  }

  const Json& object;
};

std::string ManifestPath(const std::string& folder) { return std::filesystem::path(folder) / kManifestFile; }

Json ParseManifest(const std::string& folder) {
  return Json::parse(ReadText(ManifestPath(folder), kLargestManifest, "a manifest"));
}

}  // namespace

std::string Checksum(const SeekableFile& file) {
  constexpr uint64_t kBlock = 128 << 10;
  const std::unique_ptr<XXH3_state_t, decltype(&XXH3_freeState)> state(XXH3_createState(), XXH3_freeState);
  XXH3_64bits_reset(state.get());
  std::vector<char> block;
  for (uint64_t offset = 0; offset < file.size(); offset += kBlock) {
    block.resize(std::min(kBlock, file.size() - offset));
    file.ReadAt(offset, block);
    XXH3_64bits_update(state.get(), block.data(), block.size());
  }
  return fmt::format("{:016x}", XXH3_64bits_digest(state.get()));
}

std::string WriteManifest(const Trace& trace, const Contents& contents) {
  KeyWriter key;
  key("format", std::string(kFormatName))("version", kVersion);
  Keys(trace, key);
  Keys(contents, key);
  return key.object.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

Contents ReadManifest(const std::string& folder, Trace& trace) {
  const auto damaged = [&](std::string_view reason) {
    return Error(fmt::format("{} is damaged: {}", ManifestPath(folder), Shorten(Printable(reason), 200)));
  };
  try {
    const Json manifest = ParseManifest(folder);
    int64_t version = 0;
    KeyReader{manifest}("version", version);
    if (version > kVersion) {
      throw Error(
          fmt::format("{} is stored in format version {}, and this Assay reads up to version {}; a newer one is needed",
                      folder, version, kVersion));
    }
    if (version < 1) throw damaged(fmt::format("there is no version {}", version));
    Contents contents;
    KeyReader::Decode(manifest, trace);
    KeyReader::Decode(manifest, contents);
    return contents;
  } catch (const std::invalid_argument& error) {
    throw damaged(error.what());
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw damaged(message.substr(message.find("] ") + 2));
  }
}

bool HasManifest(const std::string& folder) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(ManifestPath(folder), ignored)) return false;
  try {
    return ParseManifest(folder).at("format").get<std::string>() == kFormatName;
  } catch (const Json::exception&) {
    return false;
  }
}

}  // namespace assay::store
