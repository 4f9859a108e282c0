// Framebuffers and renderbuffers.

#include <fmt/core.h>

#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {
namespace {

constexpr uint64_t kReadFramebuffer = 0x8ca8;
constexpr uint64_t kDrawFramebuffer = 0x8ca9;
constexpr uint32_t kNamesFramebuffer = 1;
constexpr size_t kMostAttachments = 64;

std::shared_ptr<Framebuffer> FramebufferOf(const Step& step) {
  if (step.variant() == kNamesFramebuffer) return FramebufferNamed(step.context, step[0]);
  return step[0].Unsigned() == kReadFramebuffer ? step.context.read_framebuffer : step.context.draw_framebuffer;
}

void BindFramebuffer(const Step& step) {
  const auto framebuffer = FramebufferNamed(step.context, step[1]);
  if (step[0].Unsigned() != kReadFramebuffer) step.context.draw_framebuffer = framebuffer;
  if (step[0].Unsigned() != kDrawFramebuffer) step.context.read_framebuffer = framebuffer;
}

void DeleteFramebuffers(const Step& step) {
  Context& context = step.context;
  for (const Value name : step[1]) {
    const auto framebuffer = context.framebuffers.Remove(name);
    if (context.draw_framebuffer == framebuffer) context.draw_framebuffer = context.window;
    if (context.read_framebuffer == framebuffer) context.read_framebuffer = context.window;
  }
}

void Attach(const Step& step, const Framebuffer::Attachment& attachment) {
  constexpr uint64_t kDepthAndStencil = 0x821a;
  Framebuffer& framebuffer = *FramebufferOf(step);
  framebuffer.described_at = 0;
  if (framebuffer.attachments.size() >= kMostAttachments) return;
  if (step[1].Unsigned() != kDepthAndStencil) return void(framebuffer.attachments[step[1].Text()] = attachment);
  framebuffer.attachments["GL_DEPTH_ATTACHMENT"] = framebuffer.attachments["GL_STENCIL_ATTACHMENT"] = attachment;
}

void AttachTexture(const Step& step) {
  Framebuffer::Attachment attachment{
      .texture = step.shared().textures.Get(step.call.Named("texture")),
      .place = {step.call.Named("level").Signed(), FaceOf(step.call.Named("textarget").Unsigned())}};
  if (attachment.place.first != 0) attachment.part += fmt::format(", level {}", attachment.place.first);
  if (attachment.place.second != 0) attachment.part += fmt::format(", layer {}", attachment.place.second);
  for (const std::string_view name : {"layer", "zoffset", "samples", "baseViewIndex", "numViews"}) {
    if (const int64_t number = step.call.Named(name).Signed(); number != 0)
      attachment.part += fmt::format(", {} {}", name == "zoffset" ? "layer" : name, number);
  }
  Attach(step, attachment);
}

void AttachRenderbuffer(const Step& step) { Attach(step, {.renderbuffer = step.shared().renderbuffers.Get(step[3])}); }

void BindRenderbuffer(const Step& step) { step.context.renderbuffer = step.shared().renderbuffers.Get(step[1]); }

void DeleteRenderbuffers(const Step& step) {
  for (const Value name : step[1]) {
    const auto renderbuffer = step.shared().renderbuffers.Remove(name);
    if (step.context.renderbuffer == renderbuffer) step.context.renderbuffer = nullptr;
    if (renderbuffer) Detach(step.context, renderbuffer.get());
  }
}

void RenderbufferStorage(const Step& step) {
  const auto image = step.Is("Named") ? step.shared().renderbuffers.Get(step[0]) : step.context.renderbuffer;
  if (!image) return;
  const Call& call = step.call;
  *image = {call.Named("internalformat").Text(),
            {call.Named("width").Signed(), call.Named("height").Signed(), 1},
            call.Named("samples").Signed()};
  ++step.tracker.storage_changes;
}

void SelectBuffers(const Step& step) {
  Context& context = step.context;
  const bool reads = step.Is("Read");
  Framebuffer& framebuffer = *(step.variant() == kNamesFramebuffer ? FramebufferNamed(context, step[0])
                               : reads                             ? context.read_framebuffer
                                                                   : context.draw_framebuffer);
  const std::string text = step.call.Last().Text();
  const std::string_view initial =
      &framebuffer == context.window.get() ? "GL_BACK|GL_BACK_LEFT" : "GL_COLOR_ATTACHMENT0";
  if (!reads) return SetUnlessInitial(framebuffer.fields, "GL_DRAW_BUFFER", text, initial);
  framebuffer.read_buffer = IsInitial(text, initial) ? "" : text;
}

void FramebufferParameter(const Step& step) {
  SetUnlessInitial(FramebufferOf(step)->fields, step[1].Text(), step[2].Text(), "0|GL_ZERO|GL_FALSE");
}

std::string DescribeAttachment(const Framebuffer::Attachment& attachment) {
  if (attachment.renderbuffer) return attachment.renderbuffer->Describe();
  const Texture& texture = attachment.texture->viewed ? *attachment.texture->viewed : *attachment.texture;
  const auto image = texture.images.find(attachment.place);
  return (image == texture.images.end() ? "no image" : image->second.Describe()) + attachment.part;
}

}  // namespace

std::shared_ptr<Framebuffer> FramebufferNamed(Context& context, Value name) {
  return name.Unsigned() == 0 ? context.window : context.framebuffers.Get(name);
}

void Detach(Context& context, const void* object) {
  for (Framebuffer* framebuffer : {context.draw_framebuffer.get(), context.read_framebuffer.get()}) {
    for (auto& [point, attachment] : framebuffer->attachments) {
      if (attachment.texture.get() != object && attachment.renderbuffer.get() != object) continue;
      attachment = {};
      framebuffer->described_at = 0;
    }
  }
}

StateId FramebufferState(const Step& step, Framebuffer& framebuffer) {
  if (std::exchange(framebuffer.described_at, step.tracker.storage_changes) != step.tracker.storage_changes) {
    for (const auto& [point, attachment] : framebuffer.attachments) {
      const bool is_attached = attachment.texture || attachment.renderbuffer;
      is_attached ? framebuffer.fields.Set(point, DescribeAttachment(attachment)) : framebuffer.fields.Erase(point);
    }
  }
  return framebuffer.fields.Commit(step.builder());
}

Rules FramebufferRules() {
  using enum Listing;
  return {
      {"BindFramebuffer", BindFramebuffer},
      {"DeleteFramebuffers", DeleteFramebuffers},
      {"FramebufferTexture{,1D,2D,3D,Layer,2DMultisample,Multiview}", AttachTexture},
      {"NamedFramebufferTexture{,1D,2D,3D,Layer}", AttachTexture, kRuns, kNamesFramebuffer},
      {"FramebufferRenderbuffer", AttachRenderbuffer},
      {"NamedFramebufferRenderbuffer", AttachRenderbuffer, kRuns, kNamesFramebuffer},
      {"FramebufferParameteri", FramebufferParameter},
      {"NamedFramebufferParameteri", FramebufferParameter, kRuns, kNamesFramebuffer},
      {"DrawBuffer{,s} ReadBuffer", SelectBuffers, kStored},
      {"{,Named}Framebuffer{DrawBuffer,DrawBuffers,ReadBuffer}", SelectBuffers, kRuns, kNamesFramebuffer},
      {"BindRenderbuffer", BindRenderbuffer},
      {"DeleteRenderbuffers", DeleteRenderbuffers},
      {"{,Named}RenderbufferStorage{,Multisample}", RenderbufferStorage},
  };
}

}  // namespace assay::apitrace::gl
