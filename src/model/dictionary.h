#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/decimal.h"
#include "model/ids.h"

namespace assay {

// What an event is called. The pair has one id, so that a slice spends four bytes on both.
struct Label {
  StringId name;
  StringId category;
};

// An id that a producer gave to a process, thread, flow or async operation. Ids are compared as text, so 7 and "7"
// are one id and "0x7" is another. Plain numbers are held as they are, and the rest are interned.
struct Identifier {
  static constexpr uint64_t kTextBit = uint64_t{1} << 63;
  static constexpr uint64_t kMissing = ~uint64_t{0};
  uint64_t bits = kMissing;

  static Identifier Of(StringId text) { return {kTextBit | text.index}; }
  // Succeeds for the usual spelling of a number: up to 18 digits, with no sign and no leading zero.
  static std::optional<Identifier> OfNumber(std::string_view text) {
    constexpr size_t kMostDigits = 18;
    if (text.empty() || text.size() > kMostDigits || (text.size() > 1 && text.front() == '0')) return std::nullopt;
    uint64_t number = 0;
    for (const char c : text) {
      if (!IsDigit(c)) return std::nullopt;
      number = number * 10 + static_cast<uint64_t>(c - '0');
    }
    return Identifier{number};
  }

  explicit operator bool() const { return bits != kMissing; }
  bool operator==(const Identifier&) const = default;

  template <class Hash>
  friend Hash AbslHashValue(Hash hash, Identifier id) {
    return Hash::combine(std::move(hash), id.bits);
  }
};

// A trace's distinct strings and labels.
//
// Any number of threads may intern at once, or read at once, but not both. Ids therefore depend on which thread came
// first, and no result may depend on their order: sort by the text.
class Dictionary {
 public:
  Dictionary();
  Dictionary(Dictionary&& other) noexcept;
  Dictionary& operator=(Dictionary&& other) noexcept;
  ~Dictionary();

  StringId Intern(std::string_view text);
  LabelId Intern(Label label);
  Identifier Identify(std::string_view text);
  Identifier Identify(int64_t number) {
    constexpr int64_t kEighteenDigits = 1'000'000'000'000'000'000;
    return number >= 0 && number < kEighteenDigits ? Identifier{static_cast<uint64_t>(number)}
                                                   : Identify(std::to_string(number));
  }

  std::optional<StringId> Find(std::string_view text) const;
  size_t string_count() const { return strings_.size(); }
  size_t label_count() const { return labels_.size(); }

  // Empty ids give empty answers.
  std::string_view operator[](StringId id) const { return id ? strings_[id.index] : ""; }
  Label operator[](LabelId id) const { return id ? labels_[id.index] : Label{}; }
  std::string operator[](Identifier id) const;

 private:
  struct Index;
  std::unique_ptr<Index> index_;
  std::vector<std::string_view> strings_;
  std::vector<Label> labels_;
};

}  // namespace assay
