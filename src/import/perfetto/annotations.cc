#include "import/perfetto/annotations.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/padded_text.h"
#include "import/json/flatten.h"
#include "import/json/scanner.h"

namespace assay::perfetto {
namespace {

// Keys grow with the depth, so without a bound a deep value would take quadratic memory.
constexpr size_t kLongestKey = 1024;

// Walks nested values in order, without recursion.
class Flattener {
 public:
  enum class Shape : uint8_t { kAnnotation, kNested };

  explicit Flattener(Context& context) : context_(context), sink_(context.arguments) {}

  void Flatten(std::string key, std::string_view bytes, Shape shape) {
    pending_.push_back({std::move(key), bytes, shape});
    while (!pending_.empty()) {
      const Pending next = std::move(pending_.back());
      pending_.pop_back();
      const auto first_child = std::ssize(pending_);
      if (next.key.size() > kLongestKey) {
        sink_.AddText(next.key, fmt::format("({} bytes, nested too deeply)", next.bytes.size()));
      } else {
        next.shape == Shape::kAnnotation ? ReadAnnotation(next) : ReadNested(next);
      }
      std::reverse(pending_.begin() + first_child, pending_.end());
    }
  }

  std::string Child(std::string_view key, std::string_view annotation) const {
    std::string name;
    ForEachField(annotation, [&](const Field& field) {
      if (field.number == debug_annotation::kName) name = field.bytes;
      if (field.number == debug_annotation::kNameIid) name = Text(interned_data::kDebugAnnotationNames, field.value);
    });
    return fmt::format("{}.{}", key, name);
  }

 private:
  struct Pending {
    std::string key;
    std::string_view bytes;
    Shape shape;
  };

  // Findings must not depend on whether arguments are read, so what is missing shows in the value.
  std::string Text(uint32_t field, uint64_t iid) const {
    const std::optional<std::string_view> text = context_.sequence->state.FindText(field, iid);
    return text ? std::string(*text) : fmt::format("(missing text {})", iid);
  }

  void ReadAnnotation(const Pending& value) {
    using namespace debug_annotation;
    const std::string& key = value.key;
    size_t index = 0;
    bool has_value = false;
    ForEachField(value.bytes, [&](const proto::Field& field) {
      switch (field.number) {
        case kBool: sink_.AddBool(key, field.value != 0); break;
        case kUint:
        case kPointer: sink_.AddNumber(key, Number::OfUnsigned(field.value)); break;
        case kInt: sink_.AddInteger(key, field.i64()); break;
        case kDouble: sink_.AddNumber(key, {Number::Kind::kReal, field.value}); break;
        case kString: sink_.AddText(key, field.bytes); break;
        case kStringIid: sink_.AddText(key, Text(interned_data::kDebugAnnotationStringValues, field.value)); break;
        case kLegacyJson: AddJsonText(key, field.bytes, context_); break;
        case kProtoValue: sink_.AddText(key, fmt::format("({} bytes of protobuf)", field.bytes.size())); break;
        case kNestedValue: pending_.push_back({key, field.bytes, Shape::kNested}); break;
        case kDictEntries: pending_.push_back({Child(key, field.bytes), field.bytes, Shape::kAnnotation}); break;
        case kArrayValues:
          pending_.push_back({fmt::format("{}[{}]", key, index++), field.bytes, Shape::kAnnotation});
          break;
        default: return;
      }
      has_value = true;
    });
    if (!has_value) sink_.AddNull(key);
  }

  void ReadNested(const Pending& value) {
    using namespace nested_value;
    const std::string& key = value.key;
    std::vector<std::string_view> names;
    ForEachField(value.bytes, [&](const proto::Field& field) {
      if (field.number == kDictKeys) names.push_back(field.bytes);
    });
    size_t index = 0;
    ForEachField(value.bytes, [&](const proto::Field& field) {
      switch (field.number) {
        case kInt: return sink_.AddInteger(key, field.i64());
        case kDouble: return sink_.AddNumber(key, {Number::Kind::kReal, field.value});
        case kBool: return sink_.AddBool(key, field.value != 0);
        case kString: return sink_.AddText(key, field.bytes);
        case kDictValues:
        case kArrayValues: {
          const bool is_named = field.number == kDictValues && index < names.size();
          pending_.push_back({is_named ? fmt::format("{}.{}", key, names[index]) : fmt::format("{}[{}]", key, index),
                              field.bytes, Shape::kNested});
          ++index;
          return;
        }
        default: return;
      }
    });
  }

  Context& context_;
  FlatArguments& sink_;
  std::vector<Pending> pending_;
};

void AddSourceLocation(std::string_view key, std::string_view location, FlatArguments& sink) {
  ForEachField(location, [&](const Field& field) {
    if (field.number == source_location::kFileName) sink.AddText(fmt::format("{}.file_name", key), field.bytes);
    if (field.number == source_location::kFunctionName) sink.AddText(fmt::format("{}.function_name", key), field.bytes);
    if (field.number == source_location::kLineNumber) sink.AddInteger(fmt::format("{}.line_number", key), field.u32());
  });
}

// What is imported must not depend on whether arguments are read.
template <class Reader>
void ReadLeniently(Context& context, const Reader& read) {
  try {
    read();
  } catch (const proto::Malformed&) {
    context.arguments.AddBool("has_malformed_arguments", true);
  }
}

}  // namespace

void AddAnnotation(std::string_view annotation, Context& context) {
  ReadLeniently(context, [&] {
    Flattener flattener(context);
    flattener.Flatten(flattener.Child("debug", annotation), annotation, Flattener::Shape::kAnnotation);
  });
}

void AddNestedValue(const std::string& key, std::string_view value, Context& context) {
  ReadLeniently(context, [&] { Flattener(context).Flatten(key, value, Flattener::Shape::kNested); });
}

void AddJsonText(const std::string& key, std::string_view json, Context& context) {
  PaddedText padded;
  padded.Append(json);
  padded.Append(" ");  // Which ends a number.
  JsonScanner scanner(padded.view());
  JsonValue value;
  scanner.ReadValue(value) && !scanner.SkipSpace() ? FlattenJson(key, padded.view(), context.arguments)
                                                   : context.arguments.AddText(key, json);
}

void AddTypedArgument(const Field& field, Context& context) {
  const IncrementalState& state = context.sequence->state;
  const auto add_location = [&](std::string_view key, uint64_t iid) {
    AddSourceLocation(key, state.Find(interned_data::kSourceLocations, iid).value_or(""), context.arguments);
  };
  ReadLeniently(context, [&] {
    if (field.number == track_event::kSourceLocation) AddSourceLocation("source", field.bytes, context.arguments);
    if (field.number == track_event::kSourceLocationIid) add_location("source", field.value);
    if (field.number == track_event::kTaskExecution)
      add_location("task.posted_from", FindField(field.bytes, task_execution::kPostedFromIid).value);
    if (field.number != track_event::kLogMessage) return;
    if (const auto body =
            state.FindText(interned_data::kLogMessageBody, FindField(field.bytes, log_message::kBodyIid).value))
      context.arguments.AddText("track_event.log_message.message", *body);
  });
}

}  // namespace assay::perfetto
