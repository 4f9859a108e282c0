#include "import/perf/tracepoints.h"

#include <fmt/core.h>

extern "C" {
#include <traceevent/event-parse.h>
}

#include <algorithm>
#include <charconv>
#include <memory>
#include <mutex>
#include <regex>

#include "base/byte_reader.h"
#include "base/text.h"

namespace assay::perf {
namespace {

bool IsIntegerSize(size_t size) { return size <= 8 && std::has_single_bit(size); }

Number ReadNumber(std::string_view bytes, bool is_signed, std::endian order) {
  const uint64_t bits = ByteReader(bytes, order).Unsigned(bytes.size());
  const size_t spare = 64 - 8 * bytes.size();
  if (is_signed) return {Number::Kind::kSigned, static_cast<uint64_t>(static_cast<int64_t>(bits << spare) >> spare)};
  return Number::OfUnsigned(bits);
}

std::optional<std::string_view> BytesOfField(const TracepointField& field, std::string_view raw, std::endian order) {
  ByteReader reader(raw, order);
  reader.Take(field.offset);
  std::string_view bytes = reader.Take(field.size > 0 ? field.size : reader.rest().size());
  if (field.is_located && reader.ok()) {
    const uint32_t location = ByteReader(bytes, order).U32();
    reader = ByteReader(raw);
    reader.Take((location & 0xffff) + (field.is_relative ? uint64_t{field.offset} + field.size : 0));
    bytes = reader.Take(location >> 16);
  }
  return reader.ok() ? std::optional(bytes) : std::nullopt;
}

// The pairs like `{ 0x0002, "D" }` in a print format.
std::vector<std::pair<uint64_t, char>> FindStateLetters(std::string_view format) {
  std::vector<std::pair<uint64_t, char>> letters;
  for (size_t at = format.find('{'); at != std::string_view::npos; at = format.find('{')) {
    format.remove_prefix(std::min(format.find_first_not_of(' ', at + 1), format.size()));
    const bool is_hex = format.starts_with("0x");
    uint64_t bit = 0;
    const char* const end = std::from_chars(format.begin() + (is_hex ? 2 : 0), format.end(), bit, is_hex ? 16 : 10).ptr;
    const std::string_view rest(end, format.end());
    if (bit != 0 && rest.size() > 4 && rest.starts_with(", \"") && rest[4] == '"') letters.emplace_back(bit, rest[3]);
  }
  return letters;
}

// libtraceevent crashes on some damaged lines, so it gets only those that have the kernel's form.
bool IsSoundLayout(std::string_view layout) {
  constexpr size_t kLongestLine = 500;
  static const std::regex form(R"(name: [\w.-]+|ID: \d+|format:|\tfield:\w[\w *]*(\[\] \w+|\[[\w ()*+/<-]*\])*)"
                               R"(;\toffset:\d+;\tsize:\d+;(\tsigned:\d;)?|)");
  while (!layout.empty()) {
    const std::string_view line = layout.substr(0, layout.find('\n'));
    layout.remove_prefix(std::min(line.size() + 1, layout.size()));
    if (line.size() > kLongestLine || !std::regex_match(line.begin(), line.end(), form)) return false;
  }
  return true;
}

bool AddFormat(std::string_view system, std::string_view format, size_t long_size, Tracepoints& tracepoints) {
  // libtraceevent parses through global variables.
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  tep_set_loglevel(TEP_LOG_NONE);
  const std::unique_ptr<tep_handle, decltype(&tep_free)> parser(tep_alloc(), &tep_free);
  tep_set_long_size(parser.get(), static_cast<int>(long_size));

  // The print format is C that the library only partly knows, and the fields do not depend on it.
  const size_t print_format = std::min(format.find("\nprint fmt:"), format.size());
  const std::string layout = fmt::format("{}\nprint fmt: \"\"\n", format.substr(0, print_format));
  if (!IsSoundLayout(format.substr(0, print_format))) return false;
  tep_event* event = nullptr;
  tep_parse_format(parser.get(), &event, layout.data(), layout.size(), "");
  if (event == nullptr) return false;

  Tracepoint tracepoint = {.name = RepairUtf8(fmt::format("{}:{}", system, event->name))};
  for (const tep_format_field* field = event->format.fields; field != nullptr; field = field->next) {
    const auto is = [field](unsigned long flag) { return (field->flags & flag) != 0; };
    // The library takes arrays of u8 for text as well, but they hold such things as addresses.
    const std::string_view type = field->type;
    const bool is_text = is(TEP_FIELD_IS_STRING) && type.find("char") != std::string_view::npos &&
                         type.find("unsigned") == std::string_view::npos;
    tracepoint.fields.push_back({
        .name = RepairUtf8(field->name),
        .offset = static_cast<uint32_t>(field->offset),
        .size = static_cast<uint32_t>(field->size),
        .element_size = !is(TEP_FIELD_IS_ARRAY)             ? 0
                        : IsIntegerSize(field->elementsize) ? field->elementsize
                                                            : 1,
        .is_signed = is(TEP_FIELD_IS_SIGNED),
        .is_text = is_text,
        .is_located = is(TEP_FIELD_IS_DYNAMIC),
        .is_relative = is(TEP_FIELD_IS_RELATIVE),
    });
  }
  if (tracepoint.Find("prev_state") != nullptr)
    tracepoint.state_letters = FindStateLetters(format.substr(print_format));
  tracepoints.try_emplace(event->id, std::move(tracepoint));
  return true;
}

}  // namespace

std::optional<int64_t> TracepointField::Integer(std::string_view raw, std::endian order) const {
  const std::optional<std::string_view> bytes = BytesOfField(*this, raw, order);
  if (!bytes || !IsIntegerSize(bytes->size())) return std::nullopt;
  return static_cast<int64_t>(ReadNumber(*bytes, is_signed, order).bits);
}

const TracepointField* Tracepoint::Find(std::string_view field) const {
  const auto found = std::find_if(fields.begin(), fields.end(), [&](const auto& each) { return each.name == field; });
  return found == fields.end() ? nullptr : &*found;
}

void Tracepoint::Decode(std::string_view raw, std::endian order, ArgSink& sink) const {
  for (const TracepointField& field : fields) {
    const std::optional<std::string_view> bytes = BytesOfField(field, raw, order);
    if (!bytes) {
      sink.AddNull(field.name);
    } else if (field.is_text) {
      sink.AddText(field.name, RepairUtf8(bytes->substr(0, bytes->find('\0'))));
    } else if (field.element_size == 0 && IsIntegerSize(bytes->size())) {
      sink.AddNumber(field.name, ReadNumber(*bytes, field.is_signed, order));
    } else {
      const size_t step = std::max<size_t>(field.element_size, 1);
      for (size_t index = 0; index < bytes->size() / step; ++index) {
        sink.AddNumber(fmt::format("{}[{}]", field.name, index),
                       ReadNumber(bytes->substr(index * step, step), field.is_signed, order));
      }
    }
  }
}

std::string Tracepoint::StateLetters(uint64_t state) const {
  std::string letters;
  for (const auto& [bit, letter] : state_letters) {
    if ((state & bit) != 0) letters += letter;
  }
  if (!letters.empty()) return RepairUtf8(letters);
  if (state == 0) return "R";
  // The bit above all those with letters marks a thread that was preempted.
  return !state_letters.empty() && state > state_letters.back().first ? "R+" : std::to_string(state);
}

bool ReadTracepoints(std::string_view tracing_data, Tracepoints& tracepoints) {
  ByteReader reader(tracing_data);
  if (reader.Take(10) != "\x17\x08\x44tracing") return false;
  reader.TakeText();  // The version.
  const std::endian order = reader.U8() != 0 ? std::endian::big : std::endian::little;
  reader = ByteReader(reader.rest(), order);
  const size_t long_size = reader.U8();
  reader.U32();  // The page size.
  for (int header = 0; header < 2; ++header) {
    reader.TakeText();
    reader.Take(reader.U64());
  }
  bool are_sound = true;
  const auto add_formats = [&](std::string_view system) {
    for (uint32_t left = reader.U32(); left > 0 && reader.ok(); --left) {
      const std::string_view format = reader.Take(reader.U64());
      are_sound = reader.ok() && AddFormat(system, format, long_size, tracepoints) && are_sound;
    }
  };
  add_formats("ftrace");
  for (uint32_t left = reader.U32(); left > 0 && reader.ok(); --left) add_formats(reader.TakeText());
  return reader.ok() && are_sound;
}

}  // namespace assay::perf
