#include <vector>

#include "import/perfetto/payloads.h"

namespace assay::perfetto {

Fate AddAndroidLog(Context& context) {
  using namespace android_log;
  constexpr uint32_t kFailedCount = 2;  // Of the statistics.
  const uint64_t failed = FindField(FindField(context.packet->payload(), kStats).bytes, kFailedCount).value;
  std::vector<Note> messages;
  ForEachField(context.packet->payload(), [&](const proto::Field& entry) {
    if (entry.number != kEvents) return;
    Note& note =
        messages.emplace_back(Note{Note::Kind::kMessage, context.OriginOf(entry.start), {0, clock::kRealtime}});
    ForEachField(entry.bytes, [&](const proto::Field& field) {
      if (field.number == event::kPid) note.site.pid = field.i32();
      if (field.number == event::kTid) note.site.tid = field.i32();
      if (field.number == event::kTimestamp) note.time.ns = SaturatedSum(field.i64(), 0);
      if (field.number == event::kTag) note.name = context.Intern(field.bytes);
      if (field.number == event::kMessage) note.content = field.bytes;
      if (field.number == event::kArgs) context.SkipPart("arguments of binary log events", field.bytes.size());
    });
  });
  std::ranges::move(messages, std::back_inserter(context.sequence->yield.notes));
  if (failed > 0) context.AddLoss({.reason = "the recorder could not parse Android log events", .records = failed});
  return Fate::kImported;
}

}  // namespace assay::perfetto
