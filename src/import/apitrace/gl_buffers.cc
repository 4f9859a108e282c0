// Buffers: their bindings, uploads, copies and mappings.

#include <algorithm>

#include "import/apitrace/gl_enums.h"
#include "import/apitrace/gl_resources.h"

namespace assay::apitrace::gl {
namespace {

constexpr uint32_t kNamesBuffer = 1;
constexpr size_t kMostBufferTargets = 64;

std::shared_ptr<Buffer> BufferOf(const Step& step, size_t argument = 0) {
  return step.variant() == kNamesBuffer ? step.shared().buffers.Get(step[argument])
                                        : step.context.BufferAt(step[argument].Unsigned());
}

void Unmap(Tracker& tracker, Buffer& buffer) { tracker.mappings.erase(std::exchange(buffer.mapped_at, 0)); }

void BindBuffer(const Step& step) { step.context.BufferAt(step[0].Unsigned()) = step.shared().buffers.Get(step[1]); }

void BindRange(Context& context, uint64_t target, uint64_t index, BufferRange range) {
  const auto targets = {kUniformBuffer, kShaderStorageBuffer, kAtomicCounterBuffer, kTransformFeedbackBuffer};
  if (index >= kMostUnits || std::ranges::count(targets, target) == 0) return;
  range.buffer ? void(context.buffer_ranges[{target, index}] = std::move(range))
               : void(context.buffer_ranges.erase({target, index}));
}

BufferRange RangeOf(const Step& step, Value name, Value offset, Value size) {
  return {step.shared().buffers.Get(name), offset.Unsigned(), size ? size.Unsigned() : BufferRange::kToEnd};
}

void BindBufferRange(const Step& step) {
  BufferRange range = RangeOf(step, step[2], step[3], step[4]);
  step.context.BufferAt(step[0].Unsigned()) = range.buffer;
  BindRange(step.context, step[0].Unsigned(), step[1].Unsigned(), std::move(range));
}

void BindBufferRanges(const Step& step) {
  for (size_t item = 0; item < std::min<uint64_t>(step[2].Unsigned(), kMostUnits); ++item)
    BindRange(step.context, step[0].Unsigned(), step[1].Unsigned() + item,
              RangeOf(step, step[3][item], step[4][item], step[5][item]));
}

void DeleteBuffers(const Step& step) {
  Context& context = step.context;
  for (const Value name : step[1]) {
    const std::shared_ptr<Buffer> buffer = step.shared().buffers.Remove(name);
    if (!buffer) continue;
    Unmap(step.tracker, *buffer);
    const auto unbind = [&](std::shared_ptr<Buffer>& binding) {
      if (binding == buffer) binding = nullptr;
    };
    unbind(context.vertex_array->indices);
    for (auto& [target, binding] : context.buffers) unbind(binding);
    for (auto& [index, source] : context.vertex_array->sources) unbind(source.buffer);
    std::erase_if(context.buffer_ranges, [&](const auto& entry) { return entry.second.buffer == buffer; });
  }
}

void BufferData(const Step& step) {
  const auto buffer = BufferOf(step);
  if (!buffer) return;
  Unmap(step.tracker, *buffer);
  buffer->Edit().Reset(step[1].Unsigned());
  buffer->Edit().Write(0, step[2].AsBlob());
}

void BufferSubData(const Step& step) {
  if (const auto buffer = BufferOf(step)) buffer->Edit().Write(step[1].Unsigned(), step[3].AsBlob());
}

void CopyBuffer(const Step& step) {
  const auto source = BufferOf(step, 0);
  const auto target = BufferOf(step, 1);
  if (source && target)
    target->Edit().Copy(source->contents, step[2].Unsigned(), step[3].Unsigned(), step[4].Unsigned());
}

void ClearBufferData(const Step& step) {
  const auto buffer = BufferOf(step);
  if (!buffer) return;
  Blob fill{step.Is("Sub") ? step.call.Named("size").Unsigned() : buffer->contents.size()};
  for (const std::string_view name : {"internalformat", "format", "type", "data"})
    step.call.Named(name).MixInto(fill.digest);
  buffer->Edit().Write(step.call.Named("offset").Unsigned(), fill);
}

void InvalidateBuffer(const Step& step) {
  if (const auto buffer = BufferOf(step))
    buffer->Edit().Discard(step[1].Unsigned(), step[2] ? step[2].Unsigned() : buffer->contents.size());
}

void MapBuffer(const Step& step) {
  constexpr uint64_t kInvalidatesRange = 0x4;
  constexpr uint64_t kInvalidatesBuffer = 0x8;
  const auto buffer = BufferOf(step);
  const uint64_t address = step.call.Result().Unsigned();
  if (!buffer || address == 0) return;
  Tracker::Mapping mapping{buffer, 0, buffer->contents.size()};
  if (step.Is("Range")) {
    mapping = {buffer, step[1].Unsigned(), step[2].Unsigned()};
    if ((step[3].Unsigned() & kInvalidatesRange) != 0) buffer->Edit().Discard(mapping.offset, mapping.size);
    if ((step[3].Unsigned() & kInvalidatesBuffer) != 0) buffer->Edit().Reset(buffer->contents.size());
  }
  Unmap(step.tracker, *buffer);
  // Any mapping within this one ended with its context.
  auto& mappings = step.tracker.mappings;
  for (auto old = mappings.lower_bound(address); old != mappings.end() && old->first - address <= mapping.size - 1;) {
    old->second.buffer->mapped_at = 0;
    old = mappings.erase(old);
  }
  mappings[buffer->mapped_at = address] = std::move(mapping);
}

void UnmapBuffer(const Step& step) {
  if (const auto buffer = BufferOf(step)) Unmap(step.tracker, *buffer);
}

// The recorder makes up this call for what the program wrote through a mapping.
void WriteMapped(const Step& step) {
  const uint64_t address = step[0].Unsigned();
  if (const auto after = step.tracker.mappings.upper_bound(address); after != step.tracker.mappings.begin()) {
    const auto& [start, mapping] = *std::prev(after);
    if (address - start < mapping.size)
      return mapping.buffer->Edit().Write(mapping.offset + address - start, step[1].AsBlob());
  }
  step.builder().AddGap(Level::kResource, "writes to memory that is no known mapping of a buffer");
}

// Pixels that are read into a buffer are not in the capture.
void ReadIntoBuffer(const Step& step) {
  if (step.context.BufferAt(kPixelPackBuffer))
    step.builder().AddGap(Level::kResource, "pixels that were read into buffers");
}

}  // namespace

std::shared_ptr<Buffer>& Context::BufferAt(uint64_t target) {
  if (target == kElementArrayBuffer) return vertex_array->indices;
  return buffers[buffers.size() < kMostBufferTargets || buffers.contains(target) ? target : 0];
}

StateId ContentsState(const Step& step, const Blob& contents) {
  return step.tracker.caches.buffers.Get(
      step.builder(), Digest::Of({contents.digest, {contents.size}}), [&](StateTable& fields) {
        fields.Set("contents", contents.digest == Digest{} ? std::to_string(contents.size) + " bytes, not uploaded"
                                                           : contents.Text());
      });
}

StateId BufferState(const Step& step, Buffer* buffer, uint64_t offset, uint64_t size) {
  if (buffer == nullptr) return {};
  if (offset > 0 || size < buffer->contents.size()) return ContentsState(step, buffer->contents.Read(offset, size));
  if (!buffer->state) buffer->state = ContentsState(step, buffer->contents.Read(0, size));
  return buffer->state;
}

Rules BufferRules() {
  using enum Listing;
  return {
      {"BindBuffer", BindBuffer},
      {"BindBuffer{Base,Range,Offset}", BindBufferRange},
      {"BindBuffers{Base,Range}", BindBufferRanges},
      {"DeleteBuffers", DeleteBuffers},
      {"Buffer{Data,Storage}", BufferData},
      {"NamedBuffer{Data,Storage}", BufferData, kRuns, kNamesBuffer},
      {"BufferSubData", BufferSubData},
      {"NamedBufferSubData", BufferSubData, kRuns, kNamesBuffer},
      {"CopyBufferSubData", CopyBuffer},
      {"{CopyNamed,NamedCopy}BufferSubData", CopyBuffer, kRuns, kNamesBuffer},
      {"ClearBuffer{,Sub}Data", ClearBufferData},
      {"ClearNamedBuffer{,Sub}Data", ClearBufferData, kRuns, kNamesBuffer},
      {"InvalidateBuffer{,Sub}Data", InvalidateBuffer, kRuns, kNamesBuffer},
      {"MapBuffer{,Range}", MapBuffer},
      {"MapNamedBuffer{,Range}", MapBuffer, kRuns, kNamesBuffer},
      {"UnmapBuffer", UnmapBuffer},
      {"UnmapNamedBuffer", UnmapBuffer, kRuns, kNamesBuffer},
      {"memcpy", WriteMapped},
      {"Read{,n}Pixels Get{,n}{,Compressed}TexImage Get{,Compressed}Texture{,Sub}Image", ReadIntoBuffer},
  };
}

}  // namespace assay::apitrace::gl
