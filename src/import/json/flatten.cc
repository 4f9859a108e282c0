#include "import/json/flatten.h"

#include <fmt/compile.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/decimal.h"
#include "import/json/object_reader.h"
#include "import/json/scanner.h"

namespace assay {
namespace {

// Each level adds to the path, so this bounds the recursion too.
constexpr size_t kLongestPath = 512;

// An integer beyond 64 bits keeps its digits, as text.
std::optional<Number> ExactNumber(const JsonValue& value) {
  if (value.kind != JsonKind::kNumber) return std::nullopt;
  if (const std::optional<Identifier> plain = Identifier::OfNumber(value.raw())) return Number::OfUnsigned(plain->bits);
  const std::optional<Number> number = ParseNumber(value.raw());
  const bool is_rounded_integer = number && number->kind == Number::Kind::kReal &&
                                  value.raw().find_first_not_of("-0123456789") == std::string_view::npos;
  return is_rounded_integer ? std::nullopt : number;
}

void ReportLeaf(std::string_view path, const JsonValue& value, std::string& scratch, ArgSink& sink) {
  if (value.kind == JsonKind::kNull) {
    sink.AddNull(path);
  } else if (value.kind == JsonKind::kTrue || value.kind == JsonKind::kFalse) {
    sink.AddBool(path, value.kind == JsonKind::kTrue);
  } else if (const std::optional<Number> number = ExactNumber(value)) {
    sink.AddNumber(path, *number);
  } else {
    sink.AddText(path, value.Text(scratch));
  }
}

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
    JsonValue value;
    if (!scanner_.ReadValue(value)) return false;
    ReportLeaf({path_.data(), path_.size()}, value, scratch_, sink_);
    return true;
  }

  JsonScanner scanner_;
  fmt::memory_buffer path_;  // On the stack, as there is one for each event.
  std::string scratch_;
  ArgSink& sink_;
};

// Keys may hold dots, so "args.a.b[0]" may lie under any of the keys "a.b[0]", "a.b" and "a". An object that has none
// of them is passed over, and one that has only the first needs no walk either.
class PathFlattener {
 public:
  PathFlattener(std::string_view root, std::string_view path, SimdLevel simd)
      : root_(root), path_(path), keys_(KeysOnTheWay()), objects_(keys_, simd) {}

  void Flatten(std::string_view json, ArgSink& sink) {
    if (keys_.empty() || !json.starts_with('{')) return FlattenJson(root_, json, sink);
    objects_.ReadChecked(json, fields_);
    const uint32_t found = fields_.present & ~(1U << JsonFields::kOtherKeys);
    const JsonValue& value = fields_.values.front();
    if (found == 1 && value.kind != JsonKind::kObject && value.kind != JsonKind::kArray) {
      ReportLeaf(path_, value, scratch_, sink);
    } else if (found != 0) {
      FlattenJson(root_, json, sink);
    }
  }

 private:
  // Empty if there is no short cut.
  std::vector<std::string_view> KeysOnTheWay() const {
    if (!path_.starts_with(root_ + '.')) return {};
    std::vector<std::string_view> keys = {std::string_view(path_).substr(root_.size() + 1)};
    while (keys.back().find_last_of(".[") != std::string_view::npos) {
      if (keys.size() + 1 == JsonFields::kOtherKeys) return {};
      keys.push_back(keys.back().substr(0, keys.back().find_last_of(".[")));
    }
    return keys;
  }

  std::string root_;
  std::string path_;
  std::vector<std::string_view> keys_;
  ObjectReader objects_;
  JsonFields fields_;
  std::string scratch_;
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

ArgDecoder MakePathFlattener(std::string_view root, std::string_view path, SimdLevel simd) {
  return std::bind_front(&PathFlattener::Flatten, std::make_shared<PathFlattener>(root, path, simd));
}

}  // namespace assay
