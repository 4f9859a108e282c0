#include "export/convert/perfetto_packets.h"

#include <utility>

namespace assay::convert {
namespace {

void AddNumberValue(Message& annotation, Number number) {
  using namespace perfetto::debug_annotation;
  if (number.kind == Number::Kind::kReal) return annotation.add_fixed64(kDouble, number.bits);
  annotation.add_uint64(number.kind == Number::Kind::kSigned ? kInt : kUint, number.bits);
}

}  // namespace

uint64_t PacketSequence::Intern(uint32_t field, std::string_view text) {
  if (const auto known = ids_.find(std::pair(field, text)); known != ids_.end()) return known->second;
  const uint64_t id = ids_.size() + 1;
  ids_.emplace(std::pair(field, texts_.Copy(text)), id);
  Message tables = interned();
  Message entry(tables, field);
  entry.add_uint64(perfetto::interned_string::kIid, id);
  AddText(entry, perfetto::interned_string::kText, text);
  return id;
}

void PacketSequence::AddAnnotations(Message& message, uint32_t field, const ArgumentTree& tree,
                                    const ArgumentTree::Node& parent) {
  using namespace perfetto::debug_annotation;
  using Kind = ArgumentTree::Kind;
  tree.ForEachChild(parent, [&](const ArgumentTree::Node& node) {
    Message annotation(message, field);
    if (parent.kind == Kind::kObject)
      annotation.add_uint64(kNameIid, Intern(perfetto::interned_data::kDebugAnnotationNames, node.name));
    switch (node.kind) {
      case Kind::kEmpty: return AddText(annotation, kLegacyJson, "[]");
      case Kind::kNull: return AddText(annotation, kLegacyJson, "null");
      case Kind::kBool: return annotation.add_bool(kBool, node.number.bits != 0);
      case Kind::kNumber: return AddNumberValue(annotation, node.number);
      case Kind::kText: return AddText(annotation, kString, node.text);
      case Kind::kObject: return AddAnnotations(annotation, kDictEntries, tree, node);
      case Kind::kArray: return AddAnnotations(annotation, kArrayValues, tree, node);
    }
  });
}

void PacketSequence::Finish(Message& packet) {
  using namespace perfetto::trace_packet;
  packet.add_uint64(kSequenceId, id_);
  packet.add_uint32(kSequenceFlags, is_first_ ? kStateCleared | kNeedsState : kNeedsState);
  if (std::exchange(is_first_, false)) packet.add_bool(kFirstPacketOnSequence, true);
  if (interned_.empty()) return;
  packet.add_message(kInternedData, interned_);
  interned_.clear();
}

}  // namespace assay::convert
