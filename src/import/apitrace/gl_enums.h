#pragma once

#include <cstdint>

// The numbers that the tracker must tell apart. All others are known only by the names that a capture gives them.
namespace assay::apitrace::gl {

inline constexpr uint64_t kFront = 0x0404;
inline constexpr uint64_t kBack = 0x0405;
inline constexpr uint64_t kTexture0 = 0x84c0;

inline constexpr uint64_t kArrayBuffer = 0x8892;
inline constexpr uint64_t kElementArrayBuffer = 0x8893;
inline constexpr uint64_t kPixelPackBuffer = 0x88eb;
inline constexpr uint64_t kPixelUnpackBuffer = 0x88ec;
inline constexpr uint64_t kUniformBuffer = 0x8a11;
inline constexpr uint64_t kShaderStorageBuffer = 0x90d2;
inline constexpr uint64_t kAtomicCounterBuffer = 0x92c0;
inline constexpr uint64_t kTransformFeedbackBuffer = 0x8c8e;
inline constexpr uint64_t kDrawIndirectBuffer = 0x8f3f;
inline constexpr uint64_t kDispatchIndirectBuffer = 0x90ee;
inline constexpr uint64_t kParameterBuffer = 0x80ee;

inline constexpr uint64_t kByte = 0x1400;
inline constexpr uint64_t kUnsignedByte = 0x1401;
inline constexpr uint64_t kShort = 0x1402;
inline constexpr uint64_t kUnsignedShort = 0x1403;
inline constexpr uint64_t kInt = 0x1404;
inline constexpr uint64_t kUnsignedInt = 0x1405;
inline constexpr uint64_t kFloat = 0x1406;

inline constexpr uint64_t kVertexProgram = 0x8620;
inline constexpr uint64_t kFragmentProgram = 0x8804;

// The groups of settings that glPushAttrib saves.
inline constexpr uint32_t kCurrentBit = 0x1;
inline constexpr uint32_t kPointBit = 0x2;
inline constexpr uint32_t kLineBit = 0x4;
inline constexpr uint32_t kPolygonBit = 0x8;
inline constexpr uint32_t kPolygonStippleBit = 0x10;
inline constexpr uint32_t kPixelModeBit = 0x20;
inline constexpr uint32_t kLightingBit = 0x40;
inline constexpr uint32_t kFogBit = 0x80;
inline constexpr uint32_t kDepthBufferBit = 0x100;
inline constexpr uint32_t kAccumBufferBit = 0x200;
inline constexpr uint32_t kStencilBufferBit = 0x400;
inline constexpr uint32_t kViewportBit = 0x800;
inline constexpr uint32_t kTransformBit = 0x1000;
inline constexpr uint32_t kEnableBit = 0x2000;
inline constexpr uint32_t kColorBufferBit = 0x4000;
inline constexpr uint32_t kHintBit = 0x8000;
inline constexpr uint32_t kEvalBit = 0x10000;
inline constexpr uint32_t kListBit = 0x20000;
inline constexpr uint32_t kTextureBit = 0x40000;
inline constexpr uint32_t kScissorBit = 0x80000;
inline constexpr uint32_t kMultisampleBit = 0x20000000;

}  // namespace assay::apitrace::gl
