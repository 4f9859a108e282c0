#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "model/trace.h"

namespace assay {

// Files arguments as a trace's metadata.
class MetadataSink final : public ArgSink {
 public:
  explicit MetadataSink(std::vector<MetadataEntry>& entries, std::string prefix = "")
      : entries_(entries), prefix_(std::move(prefix)) {}

  void AddNull(std::string_view key) override { Entry(key); }
  void AddBool(std::string_view key, bool value) override { Entry(key).integer = value ? 1 : 0; }
  void AddText(std::string_view key, std::string_view text) override { Entry(key).text = text; }
  void AddNumber(std::string_view key, Number value) override {
    if (value.kind == Number::Kind::kSigned) {
      Entry(key).integer = static_cast<int64_t>(value.bits);
    } else {
      AddText(key, value.kind == Number::Kind::kReal ? fmt::to_string(value.AsDouble()) : fmt::to_string(value.bits));
    }
  }

 private:
  MetadataEntry& Entry(std::string_view key) {
    return entries_.emplace_back(MetadataEntry{prefix_ + std::string(key)});
  }

  std::vector<MetadataEntry>& entries_;
  std::string prefix_;
};

}  // namespace assay
