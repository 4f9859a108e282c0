#include "import/json/flatten.h"

#include <fmt/compile.h>

#include <string>

#include "base/decimal.h"
#include "import/json/scanner.h"

namespace assay {
namespace {

// Each level adds to the path, so this bounds the recursion too.
constexpr size_t kLongestPath = 512;

class Flattener {
 public:
  Flattener(std::string_view root, std::string_view json, ArgSink& sink) : scanner_(json), sink_(sink) { Append(root); }

  bool Visit() {
    if (!scanner_.SkipSpace()) return false;
    const char first = *scanner_.position();
    if ((first != '{' && first != '[') || path_.size() > kLongestPath) return VisitLeaf();

    const size_t own_size = path_.size();
    size_t index = 0;
    return scanner_.ReadItems([&] {
      path_.resize(own_size);
      if (JsonValue key; first == '[') {
        fmt::format_to(fmt::appender(path_), FMT_COMPILE("[{}]"), index++);
      } else if (scanner_.ReadKey(key)) {
        path_.push_back('.');
        Append(key.Text(scratch_));
      }
      return Visit();
    });
  }

 private:
  void Append(std::string_view text) { path_.append(text.begin(), text.end()); }

  bool VisitLeaf() {
    const std::string_view path(path_.data(), path_.size());
    JsonValue value;
    if (!scanner_.ReadValue(value)) return false;
    if (value.kind == JsonKind::kNull) {
      sink_.AddNull(path);
    } else if (value.kind == JsonKind::kTrue || value.kind == JsonKind::kFalse) {
      sink_.AddBool(path, value.kind == JsonKind::kTrue);
    } else if (const std::optional<Number> number = ExactNumber(value)) {
      sink_.AddNumber(path, *number);
    } else {
      sink_.AddText(path, value.Text(scratch_));
    }
    return true;
  }

  // An integer beyond 64 bits keeps its digits, as text.
  static std::optional<Number> ExactNumber(const JsonValue& value) {
    if (value.kind != JsonKind::kNumber) return std::nullopt;
    if (const std::optional<Identifier> plain = Identifier::OfNumber(value.raw()))
      return Number::OfUnsigned(plain->bits);
    const std::optional<Number> number = ParseNumber(value.raw());
    const bool is_rounded_integer = number && number->kind == Number::Kind::kReal &&
                                    value.raw().find_first_not_of("-0123456789") == std::string_view::npos;
    return is_rounded_integer ? std::nullopt : number;
  }

  JsonScanner scanner_;
  fmt::memory_buffer path_;  // On the stack, as there is one for each event.
  std::string scratch_;
  ArgSink& sink_;
};

}  // namespace

void FlattenJson(std::string_view root, std::string_view json, ArgSink& sink) {
  if (json.starts_with('{') || json.starts_with('[') || json.starts_with('"')) {
    Flattener(root, json, sink).Visit();
  } else {  // The scanner needs a byte after a bare number or word to know that it is whole.
    const std::string ended = std::string(json) + ' ';
    Flattener(root, ended, sink).Visit();
  }
}

}  // namespace assay
