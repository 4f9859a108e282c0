#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "import/profiles/pprof_fields.h"
#include "model/builders/trace_builder.h"

namespace assay::profiles {

// What a pprof profile's samples refer to: strings, mappings, functions and locations.
class PprofTables {
 public:
  PprofTables(const ProfileFields& fields, TraceBuilder& builder);

  // Empty for the empty string, and, with a finding, for one that the table lacks.
  StringId String(uint64_t index, uint64_t offset);
  std::vector<std::string> Texts() const;

  // The leaf is first.
  CallsiteId StackOf(std::span<const uint64_t> locations, uint64_t offset);

 private:
  // Rows by the producer's ids, which most number from 1.
  template <class Row>
  class ById {
   public:
    explicit ById(size_t rows) : dense_(rows + 1) {}
    std::optional<Row>& operator[](uint64_t id) { return id < dense_.size() ? dense_[id] : sparse_[id]; }

   private:
    std::vector<std::optional<Row>> dense_;
    absl::flat_hash_map<uint64_t, std::optional<Row>> sparse_;
  };

  struct Caller {
    uint64_t location;
    CallsiteId callsite;
  };

  template <class Row>
  void Define(ById<Row>& rows, uint64_t id, Row row, std::string_view what, uint64_t offset);
  void ReportMissing(std::string_view what, uint64_t id, uint64_t offset);
  void AddMapping(const IntegerFields& mapping, uint64_t offset);
  void AddFunction(const IntegerFields& function, uint64_t offset);
  void AddLocation(protozero::pbf_reader location, uint64_t offset);
  FrameId FrameOf(const IntegerFields& line, MappingId mapping, bool is_inlined, uint64_t offset);
  FrameId Unnamed(MappingId mapping, uint64_t offset);

  TraceBuilder& builder_;
  Trace& trace_;
  std::vector<StringId> strings_;
  ById<MappingId> mappings_;
  ById<StringId> functions_;
  ById<RowRange> locations_;  // Rows of `frames_`, the outermost first.
  std::vector<FrameId> frames_;
  absl::flat_hash_map<std::pair<StringId, StringId>, MappingId> mappings_by_file_;
  absl::flat_hash_map<MappingId, FrameId> unnamed_;
  absl::flat_hash_map<StringId, StringId> demangled_;
  std::vector<Caller> previous_;  // The stack before, from its root.
  size_t frames_left_ = size_t{1} << 24;
};

}  // namespace assay::profiles
