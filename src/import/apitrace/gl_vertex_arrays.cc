// Vertex arrays. Every way of giving one becomes a format and a source, so that they compare equal.

#include <fmt/core.h>

#include <algorithm>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {
namespace {

using Reading = VertexArray::Reading;

constexpr uint64_t kBgra = 0x80e1;

uint64_t BytesPerVertex(const VertexArray::Format& format) {
  const uint64_t components = format.size == kBgra ? 4 : format.size;
  switch (format.type) {
    case kByte:
    case kUnsignedByte: return components;
    case kShort:
    case kUnsignedShort:
    case 0x140b:                         // GL_HALF_FLOAT
    case 0x8d61: return 2 * components;  // GL_HALF_FLOAT_OES
    case 0x140a: return 8 * components;  // GL_DOUBLE
    case 0x8368:                         // The packed types.
    case 0x8c3b:
    case 0x8d9f: return 4;
    default: return 4 * components;
  }
}

// The arguments of a call, after the vertex array if it names one.
struct ArrayCall {
  explicit ArrayCall(const Step& step)
      : call(step.call),
        first(step.variant()),
        arrays(first == 0 ? step.context.vertex_array : step.context.vertex_arrays.Get(step[0])) {
    if (!arrays) arrays = step.context.default_vertex_array;
  }
  Value operator[](size_t argument) const { return call[first + argument]; }
  // Of an attribute or a source, from the first argument.
  std::optional<uint32_t> Index(uint64_t more = 0) const {
    const uint64_t index = (*this)[0].Unsigned() + more;
    return index < kPosition ? std::optional(static_cast<uint32_t>(index)) : std::nullopt;
  }

  const Call& call;
  size_t first;
  std::shared_ptr<VertexArray> arrays;
};

Reading ReadingOf(const Step& step, Value normalized) {
  if (step.Is("AttribI")) return Reading::kInteger;
  if (step.Is("AttribL")) return Reading::kDouble;
  return normalized.Unsigned() != 0 ? Reading::kNormalized : Reading::kFloat;
}

void SetPointer(const Step& step, uint32_t attribute, const VertexArray::Format& format, uint64_t stride) {
  VertexArray& arrays = *step.context.vertex_array;
  arrays.formats[attribute] = format;
  VertexArray::Source& source = arrays.sources[attribute];
  source.stride = stride != 0 ? stride : BytesPerVertex(format);
  const Value pointer = step.call.Last();
  if (pointer.kind() == Kind::kBlob) {
    // The recorder's copy of the program's own memory, made just before a draw.
    source.buffer = std::make_shared<Buffer>();
    source.buffer->contents.Reset(pointer.AsBlob().size);
    source.buffer->contents.Write(0, pointer.AsBlob());
  } else {
    source.buffer = step.context.BufferAt(kArrayBuffer);
  }
  source.offset = source.buffer ? pointer.Unsigned() : 0;
}

void AttributePointer(const Step& step) {
  if (step[0].Unsigned() >= kPosition) return;
  SetPointer(step, static_cast<uint32_t>(step[0].Unsigned()),
             {.size = step[1].Unsigned(), .type = step.tracker.NoteType(step[2]), .reading = ReadingOf(step, step[3])},
             step[step.call.size() - 2].Unsigned());
}

std::optional<uint32_t> FixedAttribute(const Context& context, uint32_t attribute) {
  if (attribute == kTextureCoordinate) attribute += context.client_unit;
  return attribute < kAttributes ? std::optional(attribute) : std::nullopt;
}

// The variant is the attribute.
void FixedPointer(const Step& step) {
  const Value size = step.call.Named("size");
  const uint64_t implied_size = step.variant() == kNormal ? 3 : 1;
  if (const auto attribute = FixedAttribute(step.context, step.variant())) {
    SetPointer(step, *attribute,
               {.size = size ? size.Unsigned() : implied_size,
                .type = step.variant() == kEdgeFlag ? kUnsignedByte : step.tracker.NoteType(step.call.Named("type"))},
               step.call.Named("stride").Unsigned());
  }
}

void SwitchArray(const Step& step, VertexArray& arrays, std::optional<uint32_t> attribute) {
  const uint64_t bit = attribute ? uint64_t{1} << *attribute : 0;
  arrays.enabled = step.function.core_name[2] == 'E' ? arrays.enabled | bit : arrays.enabled & ~bit;
}

void EnableAttribute(const Step& step) {
  const ArrayCall call(step);
  SwitchArray(step, *call.arrays, call.Index());
}

void EnableClientState(const Step& step) {
  // In the order of the attributes.
  constexpr auto kArrays =
      std::to_array<uint64_t>({0x8074, 0x8075, 0x8076, 0x845e, 0x8457, 0x8077, 0x8079, 0x8b9c, 0x8078});
  const auto* found = std::ranges::find(kArrays, step[0].Unsigned());
  if (found == kArrays.end()) return step.builder().AddGap(Level::kResource, "vendors' own kinds of vertex array");
  SwitchArray(step, *step.context.vertex_array,
              FixedAttribute(step.context, kPosition + static_cast<uint32_t>(found - kArrays.begin())));
}

void ClientActiveTexture(const Step& step) {
  if (step[0].Unsigned() - kTexture0 < kMostUnits)
    step.context.client_unit = static_cast<uint32_t>(step[0].Unsigned() - kTexture0);
}

void AttributeFormat(const Step& step) {
  const ArrayCall call(step);
  if (!call.Index()) return;
  VertexArray::Format& format = call.arrays->formats[*call.Index()];
  format = {call[1].Unsigned(), step.tracker.NoteType(call[2]), step.call.Last().Unsigned(), ReadingOf(step, call[3]),
            format.source};
}

void AttributeBinding(const Step& step) {
  const ArrayCall call(step);
  if (call.Index() && call[1].Unsigned() < kPosition)
    call.arrays->formats[*call.Index()].source = static_cast<uint32_t>(call[1].Unsigned());
}

void SetDivisor(const Step& step) {
  const ArrayCall call(step);
  if (!call.Index()) return;
  call.arrays->sources[*call.Index()].divisor = call[1].Unsigned();
  if (step.Is("Attrib")) call.arrays->formats[*call.Index()].source.reset();
}

void BindVertexBuffers(const Step& step) {
  const ArrayCall call(step);
  const bool is_list = step.Is("Buffers");
  for (size_t item = 0; item < (is_list ? call[1].Unsigned() : 1) && call.Index(item); ++item) {
    const auto argument = [&](size_t index) { return is_list ? call[index + 1][item] : call[index]; };
    VertexArray::Source& source = call.arrays->sources[*call.Index(item)];
    source = {step.shared().buffers.Get(argument(1)), argument(2).Unsigned(), argument(3).Unsigned(), source.divisor};
  }
}

void SetElementBuffer(const Step& step) { ArrayCall(step).arrays->indices = step.shared().buffers.Get(step[1]); }

void BindVertexArray(const Step& step) {
  ArrayCall call(step);
  step.context.vertex_array = std::move(call.arrays);
}

void DeleteVertexArrays(const Step& step) {
  Context& context = step.context;
  for (const Value name : step[1]) {
    if (context.vertex_arrays.Remove(name) == context.vertex_array) context.vertex_array = context.default_vertex_array;
  }
}

}  // namespace

std::string AttributeName(uint32_t attribute) {
  constexpr auto kNames = std::to_array<std::string_view>({"gl_Vertex", "gl_Normal", "gl_Color", "gl_SecondaryColor",
                                                           "gl_FogCoord", "color index", "edge flag", "point size"});
  if (attribute < kPosition) return std::to_string(attribute);
  if (attribute < kTextureCoordinate) return std::string(kNames.at(attribute - kPosition));
  return fmt::format("gl_MultiTexCoord{}", attribute - kTextureCoordinate);
}

StateId LayoutState(const Step& step, const VertexArray::Format& format, const VertexArray::Source& source) {
  const uint64_t offset = source.offset + format.offset;
  const auto reading = static_cast<uint64_t>(format.reading);
  const Digest inputs = Digest::Of({{format.size, format.type}, {offset, reading}, {source.stride, source.divisor}});
  return step.tracker.caches.layouts.Get(step.builder(), inputs, [&](StateTable& fields) {
    constexpr auto kReadings = std::to_array<std::string_view>({"", " normalized", " as integers", " as doubles"});
    const auto type = step.tracker.type_names.find(format.type);
    fields.Set("format",
               fmt::format("{} {}{}", format.size == kBgra ? "GL_BGRA" : std::to_string(format.size),
                           type != step.tracker.type_names.end() ? type->second : "default", kReadings.at(reading)));
    fields.Set("stride", std::to_string(source.stride));
    fields.Set("offset", std::to_string(offset));
    if (source.divisor != 0) fields.Set("divisor", std::to_string(source.divisor));
  });
}

Rules VertexArrayRules() {
  using enum Listing;
  constexpr uint32_t kNamesArray = 1;
  return {
      {"VertexAttrib{,I,L}Pointer", AttributePointer},
      {"VertexPointer", FixedPointer, kRuns, kPosition},
      {"NormalPointer", FixedPointer, kRuns, kNormal},
      {"ColorPointer", FixedPointer, kRuns, kColor},
      {"SecondaryColorPointer", FixedPointer, kRuns, kSecondaryColor},
      {"FogCoordPointer", FixedPointer, kRuns, kFogCoordinate},
      {"IndexPointer", FixedPointer, kRuns, kColorIndex},
      {"EdgeFlagPointer", FixedPointer, kRuns, kEdgeFlag},
      {"PointSizePointer", FixedPointer, kRuns, kPointSize},
      {"TexCoordPointer", FixedPointer, kRuns, kTextureCoordinate},
      {"{En,Dis}ableClientState", EnableClientState},
      {"ClientActiveTexture", ClientActiveTexture},
      {"{En,Dis}ableVertexAttribArray", EnableAttribute},
      {"{En,Dis}ableVertexArrayAttrib", EnableAttribute, kRuns, kNamesArray},
      {"VertexAttrib{,I,L}Format", AttributeFormat},
      {"VertexArray{,Vertex}Attrib{,I,L}Format", AttributeFormat, kRuns, kNamesArray},
      {"VertexAttribBinding", AttributeBinding},
      {"VertexArray{,Vertex}AttribBinding", AttributeBinding, kRuns, kNamesArray},
      {"Vertex{Attrib,Binding}Divisor", SetDivisor},
      {"VertexArray{,Vertex}BindingDivisor VertexArrayVertexAttribDivisor", SetDivisor, kRuns, kNamesArray},
      {"BindVertexBuffer{,s}", BindVertexBuffers},
      {"VertexArrayVertexBuffer{,s} VertexArrayBindVertexBuffer", BindVertexBuffers, kRuns, kNamesArray},
      {"VertexArrayElementBuffer", SetElementBuffer, kRuns, kNamesArray},
      {"BindVertexArray", BindVertexArray, kRuns, kNamesArray},
      {"DeleteVertexArrays", DeleteVertexArrays},
  };
}

}  // namespace assay::apitrace::gl
