#include "import/json/object_reader.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>

#include "base/padded_text.h"

namespace assay::test {
namespace {

constexpr auto kWanted = std::to_array<std::string_view>({"a", "b", "c"});

// Its size, and each wanted value. Nothing unless the scanner accepts it without remark.
std::optional<std::string> ScanPlainly(std::string_view text) {
  JsonScanner scanner(text);
  JsonValue object;
  if (!text.starts_with('{') || !scanner.ReadValue(object) || scanner.oddities() != 0) return std::nullopt;
  std::string facts = fmt::to_string(object.size);
  for (const std::string_view key : kWanted) {
    const JsonValue value = Member(object, key);
    facts += fmt::format(" {} {} {}", static_cast<int>(value.kind), value.needs_decoding, value.raw());
  }
  return facts;
}

std::optional<std::string> MatchQuickly(ObjectReader& reader, std::string_view text) {
  JsonFields fields;
  const char* const end = reader.Match(text, fields);
  if (end == nullptr) return std::nullopt;
  std::string facts = fmt::to_string(end - text.data());
  for (size_t index = 0; index < kWanted.size(); ++index) {
    const JsonValue value = fields.Has(index) ? fields.values[index] : JsonValue{};
    facts += fmt::format(" {} {} {}", static_cast<int>(value.kind), value.needs_decoding, value.raw());
  }
  return facts;
}

// Returns how many of the changes the reader accepted.
size_t TryEveryByteAt(size_t place, const std::string& object, SimdLevel simd) {
  ObjectReader reader(kWanted, simd);
  JsonFields fields;
  PaddedText text;
  text.Append(object);
  for (int lesson = 0; lesson < 4; ++lesson) reader.ReadChecked(text.view(), fields);
  size_t accepted = 0;
  for (const char byte : std::string_view("\0\t\x1f !\"#+,-./09:Ee[\\]a{}~\x7f\x80\xff", 27)) {
    std::string changed = object;
    changed[place] = byte;
    text.Truncate(0);
    text.Append(changed);
    const std::optional<std::string> matched = MatchQuickly(reader, text.view());
    if (!matched) continue;
    EXPECT_EQ(matched, ScanPlainly(text.view())) << changed;
    ++accepted;
  }
  return accepted;
}

TEST(ObjectReader, TakesAValueForTheUsualOneOnlyIfTheScannerAgrees) {
  for (const SimdLevel simd : {SimdLevel::kPortable, BestSimdLevel()}) {
    for (const std::string object :
         {R"({"a":120.50,"b":"x y!~#","c":-1e+5})", R"({"b":{"k":[1, "2"]},"z":true,"a":"é"})",
          R"({"z":{"k":10,"a long key, so that it has steps":"v"},"c":"\\n"})"}) {
      size_t accepted = 0;
      for (size_t place = 0; place < object.size(); ++place) accepted += TryEveryByteAt(place, object, simd);
      EXPECT_GT(accepted, 40) << object;
    }
  }
}

}  // namespace
}  // namespace assay::test
