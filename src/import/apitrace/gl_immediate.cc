// Current attributes, and the vertices between glBegin and glEnd.

#include "import/apitrace/gl_immediate.h"

#include <bit>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {
namespace {

// A variant is an attribute with these.
constexpr uint32_t kIsNumbered = 0x100;
constexpr uint32_t kIsNormalized = 0x200;

Vector InitialValue(uint32_t attribute) {
  if (attribute == kColor) return {1, 1, 1, 1};
  if (attribute == kNormal) return {0, 0, 1, 1};
  return {attribute == kColorIndex || attribute == kEdgeFlag ? 1.0F : 0.0F, 0, 0, 1};
}

// The number that stands for 1 in the type that ends a function's name.
double UnitOf(std::string_view name, bool is_normalized) {
  if (name.ends_with('v')) name.remove_suffix(1);
  if (name.ends_with('x')) return 65536;
  const int bits = name.ends_with('b') ? 8 : name.ends_with('s') ? 16 : name.ends_with('i') ? 32 : 0;
  if (!is_normalized || bits == 0) return 1;
  return static_cast<double>((uint64_t{1} << (name[name.size() - 2] == 'u' ? bits : bits - 1)) - 1);
}

Vector VectorOf(const Step& step) {
  const size_t first = (step.variant() & kIsNumbered) != 0 ? 1 : 0;
  const double unit = UnitOf(step.function.core_name, (step.variant() & kIsNormalized) != 0);
  const Value list = step[first];
  Vector vector = {0, 0, 0, 1};
  for (size_t item = 0; item < vector.size(); ++item) {
    if (const Value value = list.size() > 0 ? list[item] : step[first + item])
      vector.at(item) = static_cast<float>(value.Real() / unit);
  }
  return vector;
}

Digest DigestOfAttribute(uint32_t attribute, const Vector& value) {
  const auto halves = std::bit_cast<std::array<uint64_t, 2>>(value);
  return Digest::Of({{halves[0], halves[1]}, {attribute}});
}

void AddVertex(Context& context, Digest vertex) {
  if (!context.primitive) return;
  ++context.primitive->vertices;
  context.primitive->digest = Digest::Of({context.primitive->digest, vertex, context.current.sum});
}

void Vertex(const Step& step) { AddVertex(step.context, std::bit_cast<Digest>(VectorOf(step))); }

void IndirectVertex(const Step& step) {
  Digest digest = step.function.digest;
  for (size_t argument = 0; argument < step.call.size(); ++argument) step[argument].MixInto(digest);
  AddVertex(step.context, digest);
  if (step.context.primitive && step.Is("Array")) step.context.primitive->uses_arrays = true;
}

void SetCurrent(const Step& step) {
  const std::optional<uint32_t> attribute = AttributeOf(step);
  if (!attribute) return;
  if (attribute == 0 && step.context.primitive) return Vertex(step);
  CurrentAttributes& current = step.context.current;
  const Vector value = VectorOf(step);
  const auto entry = current.values.try_emplace(*attribute, InitialValue(*attribute)).first;
  if (entry->second == value) return;
  (current.sum -= DigestOfAttribute(*attribute, entry->second)) += DigestOfAttribute(*attribute, value);
  entry->second = value;
  current.changed |= uint64_t{1} << *attribute;
}

void Begin(const Step& step) { step.context.primitive = {.mode = step[0].Text()}; }

}  // namespace

std::optional<uint32_t> AttributeOf(const Step& step) {
  const uint32_t first = step.variant() % kIsNumbered;
  if ((step.variant() & kIsNumbered) == 0) return first;
  const uint64_t number = step[0].Unsigned() - (first == kTextureCoordinate ? kTexture0 : 0);
  if (number >= (first == kTextureCoordinate ? kAttributes - kTextureCoordinate : uint32_t{kPosition}))
    return std::nullopt;
  return first + static_cast<uint32_t>(number);
}

void ShowCurrentAttributes(Context& context) {
  for (uint64_t rest = std::exchange(context.current.changed, 0); rest != 0; rest &= rest - 1) {
    const auto attribute = static_cast<uint32_t>(std::countr_zero(rest));
    const auto found = context.current.values.find(attribute);
    const bool is_initial = found == context.current.values.end() || found->second == InitialValue(attribute);
    const std::string key = "current " + AttributeName(attribute);
    StateTable& table = context.settings.table();
    is_initial ? table.Erase(key)
               : table.Set(key, TextOf(std::span(found->second).first(attribute == kNormal ? 3 : 4)));
  }
}

Rules ImmediateRules() {
  using enum Listing;
  return {
      {"Begin", Begin, kGeometry},
      {"Vertex{2,3,4}{s,i,f,d}{,v}", Vertex, kGeometry},
      {"EvalCoord{1,2}{f,d}{,v} EvalPoint{1,2}", IndirectVertex, kGeometry},
      {"ArrayElement", IndirectVertex, kArrays},
      {"Normal3{b,s,i,f,d,x}{,v}", SetCurrent, kAttribute, kNormal | kIsNormalized},
      {"Color{3,4}{b,s,i,ub,us,ui,f,d,x}{,v}", SetCurrent, kAttribute, kColor | kIsNormalized},
      {"SecondaryColor3{b,s,i,ub,us,ui,f,d}{,v}", SetCurrent, kAttribute, kSecondaryColor | kIsNormalized},
      {"FogCoord{f,d}{,v}", SetCurrent, kAttribute, kFogCoordinate},
      {"Index{s,i,ub,f,d}{,v}", SetCurrent, kAttribute, kColorIndex},
      {"EdgeFlag{,v}", SetCurrent, kAttribute, kEdgeFlag},
      {"TexCoord{1,2,3,4}{s,i,f,d}{,v}", SetCurrent, kAttribute, kTextureCoordinate},
      {"MultiTexCoord{1,2,3,4}{s,i,f,d,x}{,v}", SetCurrent, kAttribute, kTextureCoordinate | kIsNumbered},
      {"VertexAttrib{1,2,3,4}{s,f,d}{,v} VertexAttrib{,I}4{b,i,ub,us,ui,s}v VertexAttribI{1,2,3,4}{i,ui}{,v}",
       SetCurrent, kAttribute, kIsNumbered},
      {"VertexAttrib4N{b,s,i,ub,us,ui}v VertexAttrib4Nub", SetCurrent, kAttribute, kIsNumbered | kIsNormalized},
  };
}

}  // namespace assay::apitrace::gl
