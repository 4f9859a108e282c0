#pragma once

#include <fmt/format.h>

#include <cmath>
#include <concepts>
#include <optional>
#include <string>
#include <string_view>

#include "export/json_text.h"

namespace assay::server {

// Goes to the page as a string, since JavaScript's numbers have 53 bits.
struct Time {
  int64_t ns;
};

// Writes JSON straight into a string. A viewport has too many numbers to make a document of them first.
class Json {
 public:
  // A value is a number, bool, text or Time, or a function that writes one.
  template <class T>
  Json& Add(const T& value) {
    if constexpr (std::invocable<T>) {
      value();
      return *this;
    }
    Separate();
    if constexpr (std::same_as<T, bool>) {
      text_ += value ? "true" : "false";
    } else if constexpr (std::integral<T>) {
      const fmt::format_int digits(+value);
      text_.append(digits.data(), digits.size());
    } else if constexpr (std::floating_point<T>) {
      text_ += std::isfinite(value) ? fmt::to_string(value) : "null";
    } else if constexpr (std::same_as<T, std::nullopt_t>) {
      text_ += "null";
    } else if constexpr (std::same_as<T, Time>) {
      text_ += fmt::format("\"{}\"", value.ns);
    } else if constexpr (!std::invocable<T>) {
      AppendQuoted(text_, value);
    }
    return *this;
  }

  template <class T>
  Json& Add(std::string_view key, const T& value) {
    Add(key).text_ += ':';
    return Add(value);
  }

  template <class Members>
  Json& Object(const Members& add_members) {
    Separate();
    text_ += '{';
    add_members();
    text_ += '}';
    return *this;
  }

  template <class Range, class Writer>
  Json& Array(const Range& range, const Writer& add) {
    Separate();
    text_ += '[';
    for (const auto& each : range) add(each);
    text_ += ']';
    return *this;
  }

  // A member that is a list of what `add` writes, or of objects whose members it writes.
  template <class Range, class Writer>
  Json& List(std::string_view key, const Range& range, const Writer& add) {
    return Add(key, [&] { Array(range, add); });
  }
  template <class Range, class Writer>
  Json& Objects(std::string_view key, const Range& range, const Writer& add_members) {
    return List(key, range, [&](const auto& each) { Object([&] { add_members(each); }); });
  }

  std::string Take() { return std::move(text_); }

 private:
  void Separate() {
    if (!text_.empty() && text_.back() != '[' && text_.back() != '{' && text_.back() != ':') text_ += ',';
  }

  std::string text_;
};

// The text of an object whose members `add_members(json)` writes.
template <class Members>
std::string JsonObject(const Members& add_members) {
  Json json;
  return json.Object([&] { add_members(json); }).Take();
}

}  // namespace assay::server
