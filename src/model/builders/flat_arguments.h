#pragma once

#include <string>
#include <string_view>

#include "model/arguments.h"

namespace assay {

// Encodes arguments that cannot stay as the input had them, such as those that refer to other records.
class FlatArguments final : public ArgSink {
 public:
  void AddNull(std::string_view key) override { AddKey(key, ArgType::kNull); }
  void AddBool(std::string_view key, bool value) override;
  void AddNumber(std::string_view key, Number value) override;
  void AddText(std::string_view key, std::string_view text) override;
  void AddInteger(std::string_view key, int64_t value) {
    AddNumber(key, {Number::Kind::kSigned, static_cast<uint64_t>(value)});
  }

  std::string_view encoded() const { return encoded_; }
  void Clear() { encoded_.clear(); }

  // The first byte is a control character, which tells these from any text.
  static bool Recognises(std::string_view encoded) {
    return static_cast<uint8_t>(encoded.front()) <= static_cast<uint8_t>(ArgType::kText);
  }
  static void Decode(std::string_view encoded, ArgSink& sink);

 private:
  void AddKey(std::string_view key, ArgType type);
  void AddSized(std::string_view text);

  std::string encoded_;
};

}  // namespace assay
