#include "export/convert/json_out.h"

#include <cmath>
#include <utility>

namespace assay::convert {

JsonOut& JsonOut::operator<<(Micros time) {
  const uint64_t size = time.ns < 0 ? -static_cast<uint64_t>(time.ns) : time.ns;
  if (time.ns < 0) *this << '-';
  *this << size / 1000;
  const auto digit = [&](uint64_t unit) { return static_cast<char>('0' + size / unit % 10); };
  return size % 1000 == 0 ? *this : *this << '.' << digit(100) << digit(10) << digit(1);
}

JsonOut& JsonOut::operator<<(Number number) {
  if (number.kind == Number::Kind::kSigned) return *this << static_cast<int64_t>(number.bits);
  if (number.kind == Number::Kind::kUnsigned) return *this << number.bits;
  const std::string text = fmt::to_string(number.AsDouble());
  if (!std::isfinite(number.AsDouble())) return *this << Quoted{text};  // JSON has no such numbers.
  return *this << text << (text.find_first_of(".e") == std::string::npos ? ".0" : "");
}

JsonOut& JsonOut::operator<<(Nested nested) {
  using enum ArgumentTree::Kind;
  const ArgumentTree::Node& node = nested.node;
  switch (node.kind) {
    case kNull: return *this << "null";
    case kBool: return *this << (node.number.bits != 0 ? "true" : "false");
    case kNumber: return *this << node.number;
    case kText: return *this << Quoted{node.text};
    default: break;
  }
  *this << (node.kind == kObject ? '{' : '[');
  nested.tree.ForEachChild(node, [&](const ArgumentTree::Node& child) {
    if (node.kind == kObject) *this << Quoted{child.name} << ':';
    *this << Nested{nested.tree, child};
    if (child.next != 0) *this << ',';
  });
  return *this << (node.kind == kObject ? '}' : ']');
}

void WriteCommaList(Job& job, const std::function<void()>& write) {
  const Sink sink = job.sink;
  size_t skipped = 1;
  job.sink = [&](std::string_view items) { sink(items.substr(std::exchange(skipped, 0))); };
  write();
  job.sink = sink;
}

}  // namespace assay::convert
