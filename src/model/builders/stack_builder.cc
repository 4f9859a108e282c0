#include "model/builders/stack_builder.h"

namespace assay {
namespace {

template <class Index, class Row>
auto Intern(Index& index, const typename Index::key_type& key, std::vector<Row>& rows, const Row& row) {
  const auto [entry, added] = index.try_emplace(key, Index::mapped_type::At(rows.size()));
  if (added) rows.push_back(row);
  return entry->second;
}

}  // namespace

MappingId StackBuilder::InternMapping(StringId name) {
  return name ? Intern(mappings_, name, trace_.mappings, Mapping{name}) : MappingId{};
}

FrameId StackBuilder::InternFrame(const Frame& frame) {
  return Intern(frames_, {frame.name, frame.mapping, frame.line.has_value(), frame.line.value_or(0), frame.is_inlined},
                trace_.frames, frame);
}

CallsiteId StackBuilder::AddCallsite(CallsiteId parent, FrameId frame) {
  const uint32_t depth = parent ? trace_.callsites[parent.index].depth + 1 : 0;
  trace_.callsites.push_back({parent, frame, depth});
  return CallsiteId::At(trace_.callsites.size() - 1);
}

}  // namespace assay
