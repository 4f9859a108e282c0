#include "import/tracerecorder/message_format.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

namespace assay::recorder {
namespace {

constexpr size_t kWidest = 128;

struct Directive {
  bool Has(char flag) const { return conversion.flags.find(flag) != std::string_view::npos; }

  Conversion conversion;
  size_t width = 0;
  std::optional<size_t> precision;
};

std::string_view TakeAnyOf(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

size_t TakeNumber(std::string_view& text) {
  size_t number = 0;
  for (const char digit : TakeAnyOf(text, "0123456789")) number = std::min(10 * number + (digit - '0'), kWidest);
  return number;
}

// `text` starts after the percent sign.
Directive TakeDirective(std::string_view& text) {
  Directive directive;
  directive.conversion.flags = TakeAnyOf(text, "-+ #0");
  directive.width = TakeNumber(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    directive.precision = TakeNumber(text);
  }
  directive.conversion.length = TakeAnyOf(text, "bhlz");
  directive.conversion.type = text.empty() ? '\0' : text.front();
  text.remove_prefix(text.empty() ? 0 : 1);
  return directive;
}

std::string Pad(const Directive& directive, std::string prefix, std::string_view body, bool takes_zeros) {
  const size_t padding = directive.width - std::min(directive.width, prefix.size() + body.size());
  if (directive.Has('-')) return prefix.append(body).append(padding, ' ');
  if (takes_zeros && directive.Has('0')) return prefix.append(padding, '0').append(body);
  return prefix.insert(0, padding, ' ').append(body);
}

std::string Sign(const Directive& directive, bool is_negative) {
  return is_negative ? "-" : directive.Has('+') ? "+" : directive.Has(' ') ? " " : "";
}

std::string FormatInteger(const Directive& directive, std::string prefix, uint64_t size) {
  const char type = directive.conversion.type;
  std::string digits = type == 'x' || type == 'p' ? fmt::format("{:x}", size)
                       : type == 'X'              ? fmt::format("{:X}", size)
                       : type == 'o'              ? fmt::format("{:o}", size)
                                                  : fmt::to_string(size);
  if (size == 0 && directive.precision == 0) digits.clear();
  digits.insert(0, std::max(directive.precision.value_or(0), digits.size()) - digits.size(), '0');
  if (directive.Has('#') && type == 'o' && !digits.starts_with('0')) digits.insert(0, "0");
  if (type == 'p' || (directive.Has('#') && size != 0 && (type == 'x' || type == 'X')))
    prefix = type == 'X' ? "0X" : "0x";
  return Pad(directive, std::move(prefix), digits, !directive.precision);
}

std::string FormatArgument(const Directive& directive, const Argument& argument) {
  if (const auto* text = std::get_if<std::string_view>(&argument))
    return Pad(directive, "", text->substr(0, directive.precision.value_or(text->size())), false);
  if (const auto* real = std::get_if<double>(&argument)) {
    std::string digits = fmt::format("{:.{}f}", std::abs(*real), directive.precision.value_or(6));
    if (directive.Has('#') && directive.precision == 0 && std::isfinite(*real)) digits += '.';
    return Pad(directive, Sign(directive, std::signbit(*real)), digits, std::isfinite(*real));
  }
  if (const auto* value = std::get_if<int64_t>(&argument)) {
    const auto bits = static_cast<uint64_t>(*value);
    return FormatInteger(directive, Sign(directive, *value < 0), *value < 0 ? -bits : bits);
  }
  const uint64_t value = std::get<uint64_t>(argument);
  if (directive.conversion.type == 'c') return Pad(directive, "", std::string(1, static_cast<char>(value)), false);
  return FormatInteger(directive, "", value);
}

}  // namespace

std::string FormatMessage(std::string_view format, const std::function<Argument(const Conversion&)>& next) {
  std::string message;
  for (size_t percent = format.find('%'); percent != std::string_view::npos; percent = format.find('%')) {
    message += format.substr(0, percent);
    const std::string_view start = format.substr(percent);
    format = start.substr(1);
    if (format.starts_with('%')) {
      message += '%';
      format.remove_prefix(1);
      continue;
    }
    const Directive directive = TakeDirective(format);
    const Argument argument = next(directive.conversion);
    if (std::holds_alternative<std::monostate>(argument)) {
      message += start.substr(0, start.size() - format.size());
    } else {
      message += FormatArgument(directive, argument);
    }
  }
  return message += format;
}

}  // namespace assay::recorder
