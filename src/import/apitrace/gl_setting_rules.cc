// The functions that only set something. Fields have the names by which glGet knows them.

#include <fmt/core.h>

#include <algorithm>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_programs.h"

namespace assay::apitrace::gl {
namespace {

// What the first argument selects.
enum class Scope : uint8_t { kFace, kIndex };

struct SettingField {
  std::string_view key;
  std::string_view arguments;  // A digit for each that makes up the value, after any that selects.
  std::string_view initial;
};

struct Setter {
  std::string_view names;
  uint32_t groups;
  std::vector<SettingField> fields;
  std::string_view selecting_names;  // The forms for one face or one index.
  Scope scope = Scope::kIndex;
};

constexpr std::string_view kAllBits = "4294967295|255|-1";
constexpr std::string_view kZeros = "(0, 0, 0, 0)";
constexpr uint32_t kSelects = 0x1000;  // In a variant, beside the row.

const std::vector<Setter>& Setters() {
  constexpr uint32_t kUnseen = Settings::kUnseen;
  static const std::vector<Setter> setters = {
      {"Viewport", kViewportBit, {{"GL_VIEWPORT", "0123"}}, "ViewportIndexedf{,v}"},
      {"Scissor", kScissorBit, {{"GL_SCISSOR_BOX", "0123"}}, "ScissorIndexed{,v}"},
      {"DepthRange{,f}", kViewportBit, {{"GL_DEPTH_RANGE", "01", "(0, 1)"}}, "DepthRangeIndexed{,f}"},
      {"BlendFunc",
       kColorBufferBit,
       {{"GL_BLEND_SRC_RGB", "0", "GL_ONE"},
        {"GL_BLEND_DST_RGB", "1", "GL_ZERO"},
        {"GL_BLEND_SRC_ALPHA", "0", "GL_ONE"},
        {"GL_BLEND_DST_ALPHA", "1", "GL_ZERO"}},
       "BlendFunc{i,Indexed}"},
      {"BlendFuncSeparate",
       kColorBufferBit,
       {{"GL_BLEND_SRC_RGB", "0", "GL_ONE"},
        {"GL_BLEND_DST_RGB", "1", "GL_ZERO"},
        {"GL_BLEND_SRC_ALPHA", "2", "GL_ONE"},
        {"GL_BLEND_DST_ALPHA", "3", "GL_ZERO"}},
       "BlendFuncSeparate{i,Indexed}"},
      {"BlendEquation",
       kColorBufferBit,
       {{"GL_BLEND_EQUATION_RGB", "0", "GL_FUNC_ADD"}, {"GL_BLEND_EQUATION_ALPHA", "0", "GL_FUNC_ADD"}},
       "BlendEquation{i,Indexed}"},
      {"BlendEquationSeparate",
       kColorBufferBit,
       {{"GL_BLEND_EQUATION_RGB", "0", "GL_FUNC_ADD"}, {"GL_BLEND_EQUATION_ALPHA", "1", "GL_FUNC_ADD"}},
       "BlendEquationSeparate{i,Indexed}"},
      {"BlendColor", kColorBufferBit, {{"GL_BLEND_COLOR", "0123", kZeros}}},
      {"ColorMask",
       kColorBufferBit,
       {{"GL_COLOR_WRITEMASK", "0123", "(GL_TRUE, GL_TRUE, GL_TRUE, GL_TRUE)"}},
       "ColorMask{i,Indexed}"},
      {"AlphaFunc{,x}", kColorBufferBit, {{"GL_ALPHA_TEST_FUNC", "0", "GL_ALWAYS"}, {"GL_ALPHA_TEST_REF", "1", "0"}}},
      {"LogicOp", kColorBufferBit, {{"GL_LOGIC_OP_MODE", "0", "GL_COPY"}}},
      {"IndexMask", kColorBufferBit, {{"GL_INDEX_WRITEMASK", "0", kAllBits}}},
      {"DepthFunc", kDepthBufferBit, {{"GL_DEPTH_FUNC", "0", "GL_LESS"}}},
      {"DepthMask", kDepthBufferBit, {{"GL_DEPTH_WRITEMASK", "0", "GL_TRUE"}}},
      {"DepthBounds", kDepthBufferBit, {{"GL_DEPTH_BOUNDS", "01", "(0, 1)"}}},
      {"StencilFunc",
       kStencilBufferBit,
       {{"GL_STENCIL_FUNC", "0", "GL_ALWAYS"}, {"GL_STENCIL_REF", "1", "0"}, {"GL_STENCIL_VALUE_MASK", "2", kAllBits}},
       "StencilFuncSeparate",
       Scope::kFace},
      {"StencilOp",
       kStencilBufferBit,
       {{"GL_STENCIL_FAIL", "0", "GL_KEEP"},
        {"GL_STENCIL_PASS_DEPTH_FAIL", "1", "GL_KEEP"},
        {"GL_STENCIL_PASS_DEPTH_PASS", "2", "GL_KEEP"}},
       "StencilOpSeparate",
       Scope::kFace},
      {"StencilMask",
       kStencilBufferBit,
       {{"GL_STENCIL_WRITEMASK", "0", kAllBits}},
       "StencilMaskSeparate",
       Scope::kFace},
      {"CullFace", kPolygonBit, {{"GL_CULL_FACE_MODE", "0", "GL_BACK"}}},
      {"FrontFace", kPolygonBit, {{"GL_FRONT_FACE", "0", "GL_CCW"}}},
      {"", kPolygonBit, {{"GL_POLYGON_MODE", "0", "GL_FILL"}}, "PolygonMode", Scope::kFace},
      {"PolygonOffset{,x,Clamp}",
       kPolygonBit,
       {{"GL_POLYGON_OFFSET_FACTOR", "0", "0"},
        {"GL_POLYGON_OFFSET_UNITS", "1", "0"},
        {"GL_POLYGON_OFFSET_CLAMP", "2", "0|?"}}},
      {"PolygonStipple", kPolygonStippleBit, {{"stipple pattern", "0"}}},
      {"LineWidth{,x}", kLineBit, {{"GL_LINE_WIDTH", "0", "1"}}},
      {"LineStipple", kLineBit, {{"GL_LINE_STIPPLE_REPEAT", "0", "1"}, {"GL_LINE_STIPPLE_PATTERN", "1", "65535"}}},
      {"PointSize{,x}", kPointBit, {{"GL_POINT_SIZE", "0", "1"}}},
      {"SampleCoverage{,x}",
       kMultisampleBit,
       {{"GL_SAMPLE_COVERAGE_VALUE", "0", "1"}, {"GL_SAMPLE_COVERAGE_INVERT", "1", "GL_FALSE"}}},
      {"", 0, {{"GL_SAMPLE_MASK_VALUE", "0", "4294967295|0xffffffff"}}, "SampleMask{i,Indexed}"},
      {"MinSampleShading", kMultisampleBit, {{"GL_MIN_SAMPLE_SHADING_VALUE", "0", "0"}}},
      {"ShadeModel", kLightingBit, {{"GL_SHADE_MODEL", "0", "GL_SMOOTH"}}},
      {"ProvokingVertex", kLightingBit, {{"GL_PROVOKING_VERTEX", "0", "GL_LAST_VERTEX_CONVENTION"}}},
      {"ColorMaterial",
       kLightingBit,
       {{"GL_COLOR_MATERIAL_FACE", "0", "GL_FRONT_AND_BACK"},
        {"GL_COLOR_MATERIAL_PARAMETER", "1", "GL_AMBIENT_AND_DIFFUSE"}}},
      {"ClipControl",
       kTransformBit,
       {{"GL_CLIP_ORIGIN", "0", "GL_LOWER_LEFT"}, {"GL_CLIP_DEPTH_MODE", "1", "GL_NEGATIVE_ONE_TO_ONE"}}},
      {"PrimitiveRestartIndex", 0, {{"GL_PRIMITIVE_RESTART_INDEX", "0", "0"}}},
      {"PrimitiveBoundingBox", 0, {{"GL_PRIMITIVE_BOUNDING_BOX", "01234567", "(-1, -1, -1, 1, 1, 1, 1, 1)"}}},
      {"RenderMode", 0, {{"GL_RENDER_MODE", "0", "GL_RENDER"}}},
      {"PixelZoom", kPixelModeBit, {{"pixel zoom", "01", "(1, 1)"}}},
      {"MapGrid1{f,d}", kEvalBit, {{"GL_MAP1_GRID", "012", "(1, 0, 1)"}}},
      {"MapGrid2{f,d}", kEvalBit, {{"GL_MAP2_GRID", "012345", "(1, 0, 1, 1, 0, 1)"}}},
      // A function that ends something lacks the argument, and so sets the default.
      {"{Begin,End}ConditionalRender", 0, {{"conditional rendering", "1", "?"}}},
      {"{Begin,End}TransformFeedback", 0, {{"transform feedback", "0", "?"}}},
      {"ClearColor{,x}", kColorBufferBit | kUnseen, {{"GL_COLOR_CLEAR_VALUE", "0123", kZeros}}},
      {"ClearIndex", kColorBufferBit | kUnseen, {{"GL_INDEX_CLEAR_VALUE", "0", "0"}}},
      {"ClearDepth{,f,d,x}", kDepthBufferBit | kUnseen, {{"GL_DEPTH_CLEAR_VALUE", "0", "1"}}},
      {"ClearStencil", kStencilBufferBit | kUnseen, {{"GL_STENCIL_CLEAR_VALUE", "0", "0"}}},
      {"ClearAccum", kAccumBufferBit | kUnseen, {{"GL_ACCUM_CLEAR_VALUE", "0123", kZeros}}},
      {"ListBase", kListBit | kUnseen, {{"GL_LIST_BASE", "0", "0"}}},
  };
  return setters;
}

template <class Setting>
void ForFaces(uint64_t face, const Setting& set) {
  if (face != kBack) set("GL_FRONT.");
  if (face != kFront) set("GL_BACK.");
}

void SetFields(const Step& step) {
  const Setter& setter = Setters()[step.variant() % kSelects];
  const size_t first = step.variant() / kSelects;
  Settings& settings = step.context.settings;
  for (const auto& [key, arguments, initial] : setter.fields) {
    std::string& text = step.Scratch();
    AppendTuple(text, step[first].size() > 0 ? 1 : arguments.size(),
                [&, digits = arguments](size_t item) { step[first + digits[item] - '0'].AppendTo(text); });
    if (setter.scope == Scope::kFace) {
      ForFaces(first > 0 ? step[0].Unsigned() : 0, [&, name = key, usual = initial](const char* face) {
        settings.Set(face + std::string(name), text, usual, setter.groups);
      });
    } else if (first > 0) {
      settings.SetAt(step[0].Unsigned(), key, text, initial, setter.groups);
    } else {
      settings.Set(key, text, initial, setter.groups);
    }
  }
}

// Such as glViewportArrayv. The variant is the row of the function for one.
void SetFieldsOfIndices(const Step& step) {
  const Setter& setter = Setters()[step.variant()];
  const SettingField& field = setter.fields[0];
  const size_t size = field.arguments.size();
  for (size_t item = 0; item < step[2].size() / size; ++item) {
    std::string& text = step.Scratch();
    AppendTuple(text, size, [&](size_t part) { step[2][item * size + part].AppendTo(text); });
    step.context.settings.SetAt(step[0].Unsigned() + item, field.key, text, field.initial, setter.groups);
  }
}

// For the functions that name the parameter they set. An entry holds for any key that ends with it; the first wins.
std::string_view InitialParameter(std::string_view key) {
  constexpr std::string_view kBlack = "(0, 0, 0, 1)";
  constexpr std::string_view kOff = "0|GL_FALSE|GL_ZERO";
  static constexpr auto kInitial = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"LIGHT0.GL_DIFFUSE", "(1, 1, 1, 1)"},
      {"LIGHT0.GL_SPECULAR", "(1, 1, 1, 1)"},
      {"FRONT.GL_AMBIENT", "(0.2, 0.2, 0.2, 1)"},
      {"BACK.GL_AMBIENT", "(0.2, 0.2, 0.2, 1)"},
      {"FRONT.GL_DIFFUSE", "(0.8, 0.8, 0.8, 1)"},
      {"BACK.GL_DIFFUSE", "(0.8, 0.8, 0.8, 1)"},
      {"MODEL_AMBIENT", "(0.2, 0.2, 0.2, 1)"},
      {"_AMBIENT", kBlack},
      {"_DIFFUSE", kBlack},
      {"_SPECULAR", kBlack},
      {"_EMISSION", kBlack},
      {"_SHININESS", "0"},
      {"_POSITION", "(0, 0, 1, 0)"},
      {"_SPOT_DIRECTION", "(0, 0, -1)"},
      {"_SPOT_EXPONENT", "0"},
      {"_SPOT_CUTOFF", "180"},
      {"CONSTANT_ATTENUATION", "1"},
      {"DISTANCE_ATTENUATION", "(1, 0, 0)"},
      {"_ATTENUATION", "0"},
      {"_LOCAL_VIEWER", kOff},
      {"_TWO_SIDE", kOff},
      {"_COLOR_CONTROL", "GL_SINGLE_COLOR"},
      {"_FOG_MODE", "GL_EXP"},
      {"_FOG_DENSITY", "1"},
      {"_FOG_START", "0"},
      {"_FOG_END", "1"},
      {"_FOG_COLOR", kZeros},
      {"_FOG_COORD_SRC", "GL_FRAGMENT_DEPTH"},
      {"_ENV_MODE", "GL_MODULATE"},
      {"_ENV_COLOR", kZeros},
      {"_COMBINE_RGB", "GL_MODULATE"},
      {"_COMBINE_ALPHA", "GL_MODULATE"},
      {"0_RGB", "GL_TEXTURE|GL_SRC_COLOR"},
      {"1_RGB", "GL_PREVIOUS|GL_SRC_COLOR"},
      {"2_RGB", "GL_CONSTANT|GL_SRC_ALPHA"},
      {"0_ALPHA", "GL_TEXTURE|GL_SRC_ALPHA"},
      {"1_ALPHA", "GL_PREVIOUS|GL_SRC_ALPHA"},
      {"2_ALPHA", "GL_CONSTANT|GL_SRC_ALPHA"},
      {"_COORD_REPLACE", kOff},
      {"_GEN_MODE", "GL_EYE_LINEAR"},
      {"_SCALE", "1"},
      {"_BIAS", "0"},
      {"_HINT", "GL_DONT_CARE"},
      {"_SIZE_MIN", "0"},
      {"_THRESHOLD_SIZE", "1"},
      {"_COORD_ORIGIN", "GL_UPPER_LEFT"},
      {"_PATCH_VERTICES", "3"},
      {"_OUTER_LEVEL", "(1, 1, 1, 1)"},
      {"_INNER_LEVEL", "(1, 1)"},
      {"_CLAMP_VERTEX_COLOR", "GL_TRUE|GL_ONE"},
      {"_CLAMP_FRAGMENT_COLOR", "GL_FIXED_ONLY"},
      {"_CLAMP_READ_COLOR", "GL_FIXED_ONLY"},
      {".plane", kZeros},
  });
  const auto* found = std::ranges::find_if(kInitial, [&](const auto& entry) { return key.ends_with(entry.first); });
  return found == kInitial.end() ? "" : found->second;
}

// The variant is the group.
void SetKeyed(const Step& step, const std::string& key, std::string_view text) {
  step.context.settings.Set(key, text, InitialParameter(key), step.variant());
}

// GL keeps these in the coordinates of the eye, so the matrix of the time is part of them.
std::string UnderModelView(const Step& step, const std::string& text) {
  const Matrix& matrix = ModelView(step.context);
  return matrix == kIdentity ? text : fmt::format("{} under {}", text, TextOf(matrix));
}

void SetParameter(const Step& step) { SetKeyed(step, step[0].Text(), step[1].Text()); }
void SetClipPlane(const Step& step) { SetKeyed(step, step[0].Text() + ".plane", UnderModelView(step, step[1].Text())); }

void SetLight(const Step& step) {
  const std::string name = step[1].Text();
  const std::string key = step[0].Text() + "." + name;
  if (name != "GL_POSITION" && name != "GL_SPOT_DIRECTION") return SetKeyed(step, key, step[2].Text());
  const Matrix& matrix = ModelView(step.context);
  const size_t size = name == "GL_POSITION" ? 4 : 3;
  Vector in_eye{};
  for (size_t row = 0; row < size; ++row) {
    double sum = 0;
    for (size_t column = 0; column < size; ++column) sum += matrix.at(4 * column + row) * step[2][column].Real();
    in_eye.at(row) = static_cast<float>(sum);
  }
  SetKeyed(step, key, TextOf(std::span(in_eye).first(size)));
}

void SetMaterial(const Step& step) {
  const std::string name = step[1].Text();
  const std::string text = step[2].Text();
  ForFaces(step[0].Unsigned(), [&](const std::string& face) {
    if (name != "GL_AMBIENT_AND_DIFFUSE") return SetKeyed(step, face + name, text);
    SetKeyed(step, face + "GL_AMBIENT", text);
    SetKeyed(step, face + "GL_DIFFUSE", text);
  });
}

void SetUnitParameter(const Step& step) {
  const std::string name = step[1].Text();
  SetKeyed(step, fmt::format("GL_TEXTURE{}.{}.{}", step.context.active_unit, step[0].Text(), name),
           name == "GL_EYE_PLANE" ? UnderModelView(step, step[2].Text()) : step[2].Text());
}

std::string ArgumentsText(const Step& step, size_t first) {
  std::string text;
  AppendTuple(text, step.call.size() - std::min(first, step.call.size()),
              [&](size_t item) { step[first + item].AppendTo(text); });
  return text;
}

void SetMap(const Step& step) { SetKeyed(step, step[0].Text() + ".map", ArgumentsText(step, 1)); }

void SetRasterPosition(const Step& step) {
  const std::string text = ArgumentsText(step, 0);
  SetKeyed(step, "raster position", step.Is("Window") ? text + " in the window" : UnderModelView(step, text));
}

void PauseFeedback(const Step& step) {
  step.context.settings.Set("GL_TRANSFORM_FEEDBACK_PAUSED", step.Is("Pause") ? "GL_TRUE" : "GL_FALSE", "GL_FALSE", 0);
}

}  // namespace

Rules SettingRules() {
  using enum Listing;
  Rules rules = {
      {"ViewportArrayv", SetFieldsOfIndices, kStored, 0},
      {"ScissorArrayv", SetFieldsOfIndices, kStored, 1},
      {"DepthRangeArray{,f}v", SetFieldsOfIndices, kStored, 2},
      {"Light{f,i,x}{,v}", SetLight, kStored, kLightingBit},
      {"Material{f,i,x}{,v}", SetMaterial, kStored, kLightingBit},
      {"LightModel{f,i,x}{,v} ClampColor", SetParameter, kStored, kLightingBit},
      {"Fog{f,i,x}{,v}", SetParameter, kStored, kFogBit},
      {"Hint", SetParameter, kStored, kHintBit},
      {"PointParameter{f,i,x}{,v}", SetParameter, kStored, kPointBit},
      {"PixelTransfer{f,i}", SetParameter, kStored, kPixelModeBit},
      {"PatchParameter{i,fv}", SetParameter, kStored},
      {"ClipPlane{,f,x}", SetClipPlane, kStored, kTransformBit},
      {"TexEnv{f,i,x}{,v} TexGen{f,i,d}{,v}", SetUnitParameter, kStored, kTextureBit},
      {"Map{1,2}{f,d}", SetMap, kStored},
      {"{Raster,Window}Pos{2,3,4}{s,i,f,d}{,v}", SetRasterPosition, kStored, kCurrentBit},
      {"{Pause,Resume}TransformFeedback", PauseFeedback},
  };
  for (uint32_t row = 0; row < Setters().size(); ++row) {
    rules.push_back({Setters()[row].names, SetFields, kStored, row});
    rules.push_back({Setters()[row].selecting_names, SetFields, kStored, row + kSelects});
  }
  return rules;
}

}  // namespace assay::apitrace::gl
