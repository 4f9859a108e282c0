#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

#include "base/decimal.h"
#include "export/convert/argument_tree.h"
#include "export/convert/job.h"
#include "export/json_text.h"

namespace assay::convert {

struct Quoted {
  std::string_view text;
};

// Nanoseconds, written as exact microseconds.
struct Micros {
  int64_t ns;
};

struct Nested {
  const ArgumentTree& tree;
  const ArgumentTree::Node& node;
};

// Appends JSON to a string. Plain text goes in as it is.
class JsonOut {
 public:
  explicit JsonOut(std::string& out) : out_(out) {}

  JsonOut& operator<<(std::string_view json) {
    out_ += json;
    return *this;
  }
  JsonOut& operator<<(char c) {
    out_ += c;
    return *this;
  }
  JsonOut& operator<<(std::integral auto value) {
    const fmt::format_int digits(value);
    return *this << std::string_view(digits.data(), digits.size());
  }
  JsonOut& operator<<(Quoted quoted) {
    AppendQuoted(out_, quoted.text);
    return *this;
  }
  JsonOut& operator<<(Micros time);
  JsonOut& operator<<(Number number);
  JsonOut& operator<<(Nested nested);

 private:
  std::string& out_;
};

// Runs `write`, whose items each start with a comma, and drops the first of those.
void WriteCommaList(Job& job, const std::function<void()>& write);

}  // namespace assay::convert
