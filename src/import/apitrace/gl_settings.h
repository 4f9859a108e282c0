#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "model/builders/draw_builder.h"

namespace assay::apitrace::gl {

// `initial` is one or more spellings of a default, with '|' between them.
bool IsInitial(std::string_view text, std::string_view initial);
void SetUnlessInitial(StateTable& table, std::string_view key, std::string_view text, std::string_view initial);

// A context's fixed settings. One at its default is absent.
class Settings {
 public:
  // As a group, it marks what only clears and uploads read. No draw shows those.
  static constexpr uint32_t kUnseen = uint32_t{1} << 31;
  static constexpr uint32_t kMostIndices = 32;

  struct Setting {
    std::string text;
    uint32_t groups = 0;
  };
  using Values = absl::flat_hash_map<std::string, Setting>;

  // For all indices, if it has them.
  void Set(std::string_view key, std::string_view text, std::string_view initial, uint32_t groups);
  // For one draw buffer or viewport.
  void SetAt(uint64_t index, std::string_view key, std::string_view text, std::string_view initial, uint32_t groups);
  // Empty at the default.
  std::string_view Get(std::string_view key) const;

  const Values& values() const { return values_; }
  void Restore(const Values& saved, uint32_t groups);

  // Whether a setting was dropped for there being too many.
  bool has_overflowed() const { return has_overflowed_; }
  StateTable& table() { return table_; }

 private:
  void Erase(std::string_view key);
  void Put(std::string_view key, std::string_view text, uint32_t groups);

  Values values_;
  absl::flat_hash_map<std::string, uint32_t> indices_set_;
  StateTable table_;
  bool has_overflowed_ = false;
};

}  // namespace assay::apitrace::gl
