// Textures, samplers and image units. Arguments are taken by name, so that one rule serves a function in all its
// dimensions, and whether it finds its texture by target, by name or by unit.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {
namespace {

constexpr size_t kCubeRow = 3;
constexpr size_t kVolumeRow = 2;
constexpr size_t kRectangleRow = 4;
constexpr size_t kLineArrayRow = 5;
constexpr size_t kExternalRow = 11;
constexpr uint64_t kFirstFace = 0x8515;
constexpr int64_t kFaces = 6;
constexpr int64_t kMostLevels = 32;

struct Parameter {
  uint64_t number;
  std::string_view initial;
  bool is_sampling;
};
constexpr uint64_t kMinFilter = 0x2801;
constexpr uint64_t kBaseLevel = 0x813c;
constexpr auto kParameters = std::to_array<Parameter>({
    {0x2800, "GL_LINEAR", true},
    {kMinFilter, "GL_NEAREST_MIPMAP_LINEAR", true},
    {0x2802, "GL_REPEAT", true},
    {0x2803, "GL_REPEAT", true},
    {0x8072, "GL_REPEAT", true},
    {0x1004, "(0, 0, 0, 0)", true},       // The border's colour.
    {0x813a, "-1000", true},              // The least level of detail,
    {0x813b, "1000", true},               // the greatest,
    {0x8501, "0", true},                  // and its bias.
    {0x84fe, "1", true},                  // Anisotropy.
    {0x884c, "GL_ZERO|GL_NONE|0", true},  // The mode of comparison,
    {0x884d, "GL_LEQUAL", true},          // and its function.
    {0x8a48, "GL_DECODE_EXT", true},
    {kBaseLevel, "0", false},
    {0x813d, "1000", false},  // The last level.
    {0x8e42, "GL_RED", false},
    {0x8e43, "GL_GREEN", false},
    {0x8e44, "GL_BLUE", false},
    {0x8e45, "GL_ALPHA", false},
    {0x90ea, "GL_DEPTH_COMPONENT", false},
    {0x884b, "GL_LUMINANCE", false},
    {0x8191, "GL_FALSE|GL_ZERO|0", false},  // GL_GENERATE_MIPMAP
    {0x8066, "1", false},                   // Priority.
});

// Null for a proxy, which holds nothing.
std::shared_ptr<Texture> TextureOf(const Step& step) {
  Context& context = step.context;
  const std::optional<size_t> row = TargetRow(step.call.Named("target").Unsigned());
  std::shared_ptr<Texture> texture = step.shared().textures.Get(step.call.Named("texture"));
  if (!row) return step.call.Named("target") ? nullptr : texture;
  if (!step.call.Named("texture")) {
    const Value named_unit = step.call.Named("texunit");
    texture = context.Unit(named_unit ? (named_unit.Unsigned() - kTexture0) % kMostUnits : context.active_unit)
                  .textures.at(*row);
  }
  if (!texture) {
    std::shared_ptr<Texture>& unnamed = context.default_textures.textures.at(*row);
    if (!unnamed) unnamed = std::make_shared<Texture>();
    texture = unnamed;
  }
  texture->target = *row;
  return texture;
}

std::string ImageKey(const Texture& texture, Texture::Place place, std::string_view field) {
  constexpr auto kFaceNames = std::to_array<std::string_view>({" +x", " -x", " +y", " -y", " +z", " -z"});
  return fmt::format("level {}{}.{}", place.first, texture.target == kCubeRow ? kFaceNames.at(place.second) : "",
                     field);
}

void Define(const Step& step, Texture& texture, Texture::Place place, Image image) {
  if (place.first < 0 || place.first >= kMostLevels) return;
  ++step.tracker.storage_changes;
  texture.fields.Set(ImageKey(texture, place, "format"), image.Describe());
  texture.fields.Set(ImageKey(texture, place, "contents"), image.contents.Text());
  texture.images[place] = std::move(image);
}

int64_t Extent(Value extent) { return extent ? static_cast<int32_t>(extent.Signed()) : 1; }

Image ImageOf(const Call& call) {
  return {call.Named("internalformat").Text(),
          {Extent(call.Named("width")), Extent(call.Named("height")), Extent(call.Named("depth"))},
          call.Named("samples").Signed()};
}

Box BoxAt(std::array<Value, 3> start, std::array<Value, 3> size) {
  Box box;
  for (size_t axis = 0; axis < start.size(); ++axis) {
    box.start.at(axis) = static_cast<int32_t>(start.at(axis).Signed());
    box.end.at(axis) = box.start.at(axis) + Extent(size.at(axis));
  }
  return box;
}

Image Smaller(const Texture& texture, Image image) {
  const size_t axes = texture.target == kVolumeRow ? 3 : texture.target == kLineArrayRow ? 1 : 2;
  for (size_t axis = 0; axis < axes; ++axis) image.size.at(axis) = std::max<int64_t>(image.size.at(axis) / 2, 1);
  return image;
}

// How much of an unpack buffer a call reads, if that is plain.
std::optional<uint64_t> UnpackedSize(const Step& step) {
  using Size = std::pair<std::string_view, uint64_t>;
  static constexpr auto kComponents = std::to_array<Size>({{"GL_RED", 1},
                                                           {"GL_ALPHA", 1},
                                                           {"GL_LUMINANCE", 1},
                                                           {"GL_RG", 2},
                                                           {"GL_RGB", 3},
                                                           {"GL_BGR", 3},
                                                           {"GL_RGBA", 4},
                                                           {"GL_BGRA", 4}});
  static constexpr auto kBytes =
      std::to_array<Size>({{"GL_UNSIGNED_BYTE", 1}, {"GL_UNSIGNED_SHORT", 2}, {"GL_HALF_FLOAT", 2}, {"GL_FLOAT", 4}});
  const Call& call = step.call;
  if (const Value size = call.Named("imageSize")) return size.Unsigned();
  const auto* components = std::ranges::find(kComponents, call.Named("format").Text(), &Size::first);
  const auto* bytes = std::ranges::find(kBytes, call.Named("type").Text(), &Size::first);
  if (components == kComponents.end() || bytes == kBytes.end() || !step.context.pixel_store.empty())
    return std::nullopt;
  const uint64_t row = components->second * bytes->second * call.Named("width").Unsigned();
  if (row % 4 != 0) return std::nullopt;
  return row * Extent(call.Named("height")) * Extent(call.Named("depth"));
}

// What a call writes to an image, or nothing if it only makes room.
std::string SourceOfTexels(const Step& step) {
  const Call& call = step.call;
  if (step.Is("Copy")) {
    const Digest source =
        step.builder().trace().graphics.DigestOf(FramebufferState(step, *step.context.read_framebuffer));
    return fmt::format("copied from ({}, {}) of {}", call.Named("x").Text(), call.Named("y").Text(),
                       source == Digest{} ? "the window" : "framebuffer " + source.Hex());
  }
  const Value data = call.Last();
  std::string text =
      step.Is("Compressed") ? "compressed" : call.Named("format").Text() + " " + call.Named("type").Text();
  if (step.Is("Clear")) return fmt::format("cleared to {}, {}", text, data.Text());
  if (data.kind() == Kind::kBlob) {
    text += ", " + data.Text();
  } else if (const auto& buffer = step.context.BufferAt(kPixelUnpackBuffer)) {
    text += ", " + buffer->contents.Read(data.Unsigned(), UnpackedSize(step).value_or(BufferRange::kToEnd)).Text();
  } else {
    return {};
  }
  for (const auto& [name, value] : step.context.pixel_store) {
    // The size of a blob shows whether the alignment matters.
    if (name != "GL_UNPACK_ALIGNMENT" || data.kind() != Kind::kBlob) text += fmt::format(", {} {}", name, value);
  }
  return text;
}

// Without a box, to all of the image. The faces of a cube that is given by name are its third axis.
void WriteTexels(Texture& texture, Texture::Place place, std::optional<Box> box, const std::string& source,
                 bool spans_faces) {
  for (int64_t face = 0; face < (spans_faces ? kFaces : 1); ++face) {
    std::optional<Box> part = box;
    if (spans_faces) place.second = face;
    if (spans_faces && box) {
      if (face < box->start[2] || face >= box->end[2]) continue;
      part->start[2] = 0;
      part->end[2] = 1;
    }
    const auto found = texture.images.find(place);
    if (found == texture.images.end()) continue;
    Image& image = found->second;
    const std::string text =
        spans_faces && box && face > box->start[2] ? fmt::format("{}, slice {}", source, face - box->start[2]) : source;
    !part || part->Covers({.end = image.size}) ? image.contents.Replace(text) : image.contents.Patch(*part, text);
    texture.fields.Set(ImageKey(texture, place, "contents"), image.contents.Text());
  }
}

Texture::Place PlaceOf(const Call& call) {
  return {call.Named("level").Signed(), FaceOf(call.Named("target").Unsigned())};
}

void TextureImage(const Step& step) {
  const auto texture = TextureOf(step);
  if (!texture) return;
  Image image = ImageOf(step.call);
  if (!step.Is("Multisample")) image.contents.Replace(SourceOfTexels(step));
  Define(step, *texture, PlaceOf(step.call), std::move(image));
}

void TextureSubImage(const Step& step) {
  const Call& call = step.call;
  const auto texture = TextureOf(step);
  if (!texture) return;
  if (texture->viewed) return step.builder().AddGap(Level::kResource, "uploads through texture views");
  const Box box = BoxAt({call.Named("xoffset"), call.Named("yoffset"), call.Named("zoffset")},
                        {call.Named("width"), call.Named("height"), call.Named("depth")});
  WriteTexels(*texture, PlaceOf(call), step.Is("Sub") ? std::optional(box) : std::nullopt, SourceOfTexels(step),
              texture->target == kCubeRow && !call.Named("target"));
}

void TextureStorage(const Step& step) {
  const auto texture = TextureOf(step);
  if (!texture) return;
  Image image = ImageOf(step.call);
  for (int64_t level = 0; level < std::min(Extent(step.call.Named("levels")), kMostLevels); ++level) {
    for (int64_t face = 0; face < (texture->target == kCubeRow ? kFaces : 1); ++face)
      Define(step, *texture, {level, face}, image);
    image = Smaller(*texture, image);
  }
}

void GenerateMipmap(const Step& step) {
  const auto texture = TextureOf(step);
  for (int64_t face = 0; texture && face < kFaces; ++face) {
    const auto base = texture->images.find({texture->base_level, face});
    if (base == texture->images.end()) continue;
    Image image{base->second.format, base->second.size};
    image.contents.Replace("generated from " + base->second.contents.Text());
    for (int64_t level = texture->base_level + 1; level < kMostLevels && Smaller(*texture, image).size != image.size;
         ++level)
      Define(step, *texture, {level, face}, image = Smaller(*texture, image));
  }
}

void CopyImage(const Step& step) {
  constexpr uint64_t kRenderbuffer = 0x8d41;
  const auto target = step[7].Unsigned() == kRenderbuffer ? nullptr : step.shared().textures.Get(step[6]);
  if (!target) return;
  const auto source = step[1].Unsigned() == kRenderbuffer ? nullptr : step.shared().textures.Get(step[0]);
  const Digest digest =
      step.builder().trace().graphics.DigestOf(source ? source->fields.Commit(step.builder()) : StateId{});
  WriteTexels(*target, {step[8].Signed(), 0}, BoxAt({step[9], step[10], step[11]}, {step[12], step[13], step[14]}),
              fmt::format("copied from ({}, {}, {}) of level {} of {}", step[3].Text(), step[4].Text(), step[5].Text(),
                          step[2].Text(), source ? "texture " + digest.Hex() : "a renderbuffer"),
              target->target == kCubeRow);
}

void TextureBuffer(const Step& step) {
  const auto texture = TextureOf(step);
  if (!texture) return;
  const Value size = step.call.Named("size");
  texture->buffer = {step.shared().buffers.Get(step.call.Named("buffer")), step.call.Named("offset").Unsigned(),
                     size ? size.Unsigned() : BufferRange::kToEnd};
  texture->fields.Set("format", step.call.Named("internalformat").Text());
}

void TextureView(const Step& step) {
  const auto original = step.shared().textures.Get(step[2]);
  const auto view = step.shared().textures.Renew(step[0]);
  if (!original || !view) return;
  view->target = TargetRow(step[1].Unsigned()).value_or(0);
  view->viewed = original->viewed ? original->viewed : original;
  view->fields.Set("view", fmt::format("{}, {} levels from {}, {} layers from {}", step[3].Text(), step[5].Text(),
                                       step[4].Text(), step[7].Text(), step[6].Text()));
}

Parameter ParameterOf(Value name) {
  const auto* found = std::ranges::find(kParameters, name.Unsigned(), &Parameter::number);
  return found != kParameters.end() ? *found : Parameter{name.Unsigned(), "", false};
}

// The recorder gives these four as plain numbers, but names each when it is set alone.
void SetSwizzles(Texture& texture, Value sources) {
  constexpr uint64_t kRed = 0x1903;
  constexpr auto kChannels = std::to_array<std::string_view>({"GL_RED", "GL_GREEN", "GL_BLUE", "GL_ALPHA"});
  for (size_t channel = 0; channel < kChannels.size(); ++channel) {
    const uint64_t source = sources[channel].Unsigned();
    const std::string_view constant = source == 0 ? "GL_ZERO" : "GL_ONE";
    SetUnlessInitial(texture.fields, fmt::format("GL_TEXTURE_SWIZZLE_{}", kChannels.at(channel)[3]),
                     source - kRed < kChannels.size() ? kChannels.at(source - kRed) : constant, kChannels.at(channel));
  }
}

void TextureParameter(const Step& step) {
  constexpr uint64_t kAllSwizzles = 0x8e46;
  const auto texture = TextureOf(step);
  if (!texture) return;
  const Value name = step[step.call.size() - 2];
  const Value value = step.call.Last();
  if (name.Unsigned() == kAllSwizzles) return SetSwizzles(*texture, value);
  Parameter parameter = ParameterOf(name);
  if (texture->target == kRectangleRow || texture->target == kExternalRow) {
    if (parameter.number == kMinFilter) parameter.initial = "GL_LINEAR";
    if (parameter.initial == "GL_REPEAT") parameter.initial = "GL_CLAMP_TO_EDGE";
  }
  if (parameter.number == kBaseLevel)
    texture->base_level =
        static_cast<int64_t>(std::fmin(std::fmax((value[0] ? value[0] : value).Real(), 0), kMostLevels));
  SetUnlessInitial(parameter.is_sampling ? texture->sampler.parameters : texture->fields, name.Text(), value.Text(),
                   parameter.initial);
}

void SamplerParameter(const Step& step) {
  if (const auto sampler = step.shared().samplers.Get(step[0]))
    SetUnlessInitial(sampler->parameters, step[1].Text(), step[2].Text(), ParameterOf(step[1]).initial);
}

void ActiveTexture(const Step& step) {
  if (step[0].Unsigned() - kTexture0 < kMostUnits)
    step.context.active_unit = static_cast<uint32_t>(step[0].Unsigned() - kTexture0);
}

void BindTexture(const Step& step) {
  const size_t first = step.variant();
  const uint64_t unit = first == 0 ? step.context.active_unit : step[0].Unsigned() - kTexture0;
  const std::optional<size_t> row = TargetRow(step[first].Unsigned());
  if (!row || unit >= kMostUnits) return;
  const auto& texture = step.context.Unit(unit).textures.at(*row) = step.shared().textures.Get(step[first + 1]);
  if (texture) texture->target = *row;
}

// Calls `bind` with each unit and name, for the forms (unit, name) and (first, count, names).
template <class Binder>
void BindToUnits(const Step& step, const Binder& bind) {
  const bool is_list = step.function.core_name.ends_with('s');
  const uint64_t first = step[0].Unsigned();
  for (uint64_t item = 0; item < (is_list ? step[1].Unsigned() : 1) && first + item < kMostUnits; ++item)
    bind(first + item, is_list ? step[2][item] : step[1]);
}

void BindTextureUnits(const Step& step) {
  BindToUnits(step, [&](uint64_t unit, Value name) {
    auto& bound = step.context.Unit(unit).textures;
    const auto texture = step.shared().textures.Get(name);
    texture ? void(bound.at(texture->target) = texture) : bound.fill(nullptr);
  });
}

void BindSamplers(const Step& step) {
  BindToUnits(step,
              [&](uint64_t unit, Value name) { step.context.Unit(unit).sampler = step.shared().samplers.Get(name); });
}

void BindImages(const Step& step) {
  const StateId binding = step.tracker.caches.image_units.Make(step.builder(), [&](StateTable& fields) {
    for (const std::string_view name : {"level", "layered", "layer", "access", "format"}) {
      if (const Value value = step.call.Named(name)) fields.Set(name, value.Text());
    }
  });
  BindToUnits(step, [&](uint64_t unit, Value name) {
    const auto texture = step.shared().textures.Get(name);
    texture ? void(step.context.image_units[unit] = {texture, binding}) : void(step.context.image_units.erase(unit));
  });
}

void CreateTextures(const Step& step) {
  for (const Value name : step[2]) {
    if (const auto texture = step.shared().textures.Renew(name))
      texture->target = TargetRow(step[0].Unsigned()).value_or(0);
  }
}

void DeleteTextures(const Step& step) {
  for (const Value name : step[1]) {
    const auto texture = step.shared().textures.Remove(name);
    if (!texture) continue;
    for (TextureUnit& unit : step.context.units) std::ranges::replace(unit.textures, texture, nullptr);
    std::erase_if(step.context.image_units, [&](const auto& entry) { return entry.second.texture == texture; });
    Detach(step.context, texture.get());
  }
}

void DeleteSamplers(const Step& step) {
  for (const Value name : step[1]) {
    const auto sampler = step.shared().samplers.Remove(name);
    for (TextureUnit& unit : step.context.units) {
      if (unit.sampler == sampler) unit.sampler = nullptr;
    }
  }
}

void PixelStore(const Step& step) {
  const std::string name = step[0].Text();
  auto& settings = step.context.pixel_store;
  if (!name.starts_with("GL_UNPACK_") || settings.size() > kMostUnits) return;
  const bool is_initial = step[1].Real() == (name == "GL_UNPACK_ALIGNMENT" ? 4 : 0);
  is_initial ? void(settings.erase(name)) : void(settings[name] = step[1].Text());
}

}  // namespace

std::string Image::Describe() const {
  return fmt::format("{} {}x{}{}{}", format, size[0], size[1], size[2] != 1 ? fmt::format("x{}", size[2]) : "",
                     samples > 0 ? fmt::format(", {} samples", samples) : "");
}

int64_t FaceOf(uint64_t target) { return target - kFirstFace < kFaces ? static_cast<int64_t>(target - kFirstFace) : 0; }

std::optional<size_t> TargetRow(uint64_t target) {
  if (target - kFirstFace < kFaces) return kCubeRow;
  const auto* found = std::ranges::find(kTextureTargets, target, &TextureTarget::number);
  return found == kTextureTargets.end() ? std::nullopt : std::optional<size_t>(found - kTextureTargets.begin());
}

Rules TextureRules() {
  using enum Listing;
  return {
      {"ActiveTexture", ActiveTexture, kStored},
      {"BindTexture", BindTexture, kNamesObjects},
      {"BindMultiTexture", BindTexture, kNamesObjects, 1},
      {"BindTextureUnit BindTextures", BindTextureUnits, kNamesObjects},
      {"BindSampler{,s}", BindSamplers, kNamesObjects},
      {"BindImageTexture{,s}", BindImages},
      {"CreateTextures", CreateTextures},
      {"DeleteTextures", DeleteTextures},
      {"DeleteSamplers", DeleteSamplers},
      {"{,Compressed,Copy}{Tex,Texture,MultiTex}Image{1,2,3}D TexImage{2,3}DMultisample", TextureImage, kNamesObjects},
      {"{,Compressed,Copy}{Tex,Texture,MultiTex}SubImage{1,2,3}D ClearTex{,Sub}Image", TextureSubImage, kNamesObjects},
      {"{Tex,Texture}Storage{1,2,3}D{,Multisample}", TextureStorage},
      {"Generate{,Texture,MultiTex}Mipmap", GenerateMipmap},
      {"CopyImageSubData", CopyImage},
      {"{Tex,Texture,MultiTex}Buffer{,Range}", TextureBuffer},
      {"TextureView", TextureView},
      {"{Tex,Texture,MultiTex}Parameter{i,f,x,iv,fv,xv,Iiv,Iuiv}", TextureParameter, kNamesObjects},
      {"SamplerParameter{i,f,iv,fv,Iiv,Iuiv}", SamplerParameter},
      {"PixelStore{i,f}", PixelStore},
  };
}

}  // namespace assay::apitrace::gl
