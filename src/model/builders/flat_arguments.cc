#include "model/builders/flat_arguments.h"

#include <iterator>
#include <protozero/varint.hpp>

#include "base/text.h"

namespace assay {

void FlatArguments::AddSized(std::string_view text) {
  const std::string repaired = IsValidUtf8(text) ? "" : RepairUtf8(text);
  if (!repaired.empty()) text = repaired;
  protozero::write_varint(std::back_inserter(encoded_), text.size());
  encoded_ += text;
}

void FlatArguments::AddKey(std::string_view key, ArgType type) {
  encoded_ += static_cast<char>(type);
  AddSized(key);
}

void FlatArguments::AddBool(std::string_view key, bool value) {
  AddKey(key, ArgType::kBool);
  encoded_ += value ? '\1' : '\0';
}

void FlatArguments::AddNumber(std::string_view key, Number value) {
  AddKey(key, TypeOf(value));
  protozero::write_varint(std::back_inserter(encoded_), value.bits);
}

void FlatArguments::AddText(std::string_view key, std::string_view text) {
  AddKey(key, ArgType::kText);
  AddSized(text);
}

void FlatArguments::Decode(std::string_view encoded, ArgSink& sink) {
  const char* at = encoded.data();
  const char* const end = at + encoded.size();
  const auto sized = [&] {
    const size_t size = protozero::decode_varint(&at, end);
    at += size;
    return std::string_view(at - size, size);
  };
  while (at != end) {
    Arg arg = {.type = static_cast<ArgType>(*at++)};
    const std::string_view key = sized();
    if (arg.type == ArgType::kText) {
      sink.AddText(key, sized());
    } else {
      if (arg.type != ArgType::kNull) arg.bits = protozero::decode_varint(&at, end);
      arg.Report(key, sink);
    }
  }
}

}  // namespace assay
