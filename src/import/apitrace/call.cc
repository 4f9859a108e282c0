#include "import/apitrace/call.h"

#include <fmt/core.h>
#include <strings.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

namespace assay::apitrace {
namespace {

template <class Number>
void AppendChars(std::string& text, Number number) {
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr - digits.data());
}

template <class Real>
void AppendReal(std::string& text, Real number) {
  constexpr Real kLargestExactInteger = 1 << 24;
  if (number == 0 && !std::signbit(number)) return text.push_back('0');
  const bool is_whole = std::abs(number) <= kLargestExactInteger && number != 0 &&
                        static_cast<Real>(static_cast<int32_t>(number)) == number;
  is_whole ? AppendChars(text, static_cast<int32_t>(number)) : AppendChars(text, number);
}

void AppendMask(std::string& text, const Names& names, uint64_t bits) {
  const size_t start = text.size();
  for (const auto& [name, flag] : names.in_order) {
    if (flag == 0 || (bits & flag) != flag) continue;
    text.append(text.size() > start ? " | " : "").append(name);
    bits &= ~flag;
  }
  if (bits != 0) text += fmt::format("{}{:#x}", text.size() > start ? " | " : "", bits);
  if (text.size() == start) text += '0';
}

}  // namespace

void AppendNumber(std::string& text, float number) { AppendReal(text, number); }
void AppendNumber(std::string& text, double number) { AppendReal(text, number); }

std::string Blob::Text() const { return fmt::format("{} bytes, {:016x}{:016x}", size, digest.high, digest.low); }

double Value::Real() const {
  if (kind() == Kind::kFloat) return std::bit_cast<float>(static_cast<uint32_t>(node_->bits));
  if (kind() == Kind::kDouble) return std::bit_cast<double>(node_->bits);
  return static_cast<double>(Signed());
}

std::string_view Value::Bytes() const {
  if (kind() == Kind::kText) return {bytes_ + node_->first_byte, node_->bits};
  if (kind() != Kind::kBlob || node_->bits > kLargestReadableBlob) return {};
  return {bytes_ + node_->first_byte + sizeof(Digest), node_->bits};
}

Blob Value::AsBlob() const {
  if (kind() != Kind::kBlob) return {Bytes().size(), Digest::Of(Bytes())};
  std::array<uint64_t, 2> halves{};
  std::memcpy(halves.data(), bytes_ + node_->first_byte, sizeof(halves));
  return {node_->bits, {halves[0], halves[1]}};
}

void Value::AppendTo(std::string& text) const {
  switch (kind()) {
    case Kind::kAbsent: text += '?'; break;
    case Kind::kBool: text += node_->bits != 0 ? "true" : "false"; break;
    case Kind::kNegative: AppendChars(text, Signed()); break;
    case Kind::kNull:
    case Kind::kPointer:
    case Kind::kUnsigned: AppendChars(text, Unsigned()); break;
    case Kind::kFloat: AppendNumber(text, std::bit_cast<float>(static_cast<uint32_t>(node_->bits))); break;
    case Kind::kDouble: AppendNumber(text, Real()); break;
    case Kind::kText: text += Bytes(); break;
    case Kind::kBlob: text += AsBlob().Text(); break;
    case Kind::kMask: AppendMask(text, *node_->names, node_->bits); break;
    case Kind::kEnum: {
      const auto name = node_->names->by_number.find(node_->bits);
      name == node_->names->by_number.end() ? AppendChars(text, Signed()) : void(text += name->second);
      break;
    }
    case Kind::kArray:
    case Kind::kStruct: {
      Iterator item = begin();
      AppendTuple(text, size(), [&](size_t /*index*/) {
        (*item).AppendTo(text);
        ++item;
      });
    }
  }
}

std::string Value::Text() const {
  std::string text;
  AppendTo(text);
  return text;
}

void Value::MixInto(Digest& digest) const {
  const bool has_bytes = kind() == Kind::kText || kind() == Kind::kBlob;
  digest = Digest::Of({digest, has_bytes ? AsBlob().digest : Digest{static_cast<uint64_t>(kind()), node_->bits}});
  for (const Value item : *this) item.MixInto(digest);
}

Value Call::Named(std::string_view name) const {
  for (size_t argument = 0; argument < size(); ++argument) {
    const std::string& each = signature->arguments[argument];
    if (each.size() == name.size() && strncasecmp(each.data(), name.data(), name.size()) == 0) return (*this)[argument];
  }
  return {};
}

}  // namespace assay::apitrace
