#include "model/scheduling_tables.h"

#include "model/table_columns.h"

namespace assay {
namespace {

using namespace columns;

TableSchema InstanceTable(const Trace& trace) {
  const auto& instances = trace.instances;
  return {"task_instance",
          instances.size(),
          {RowNumber("id"), Member("utid", instances, &Instance::thread),
           MakeColumn("ready_ts", [&](size_t row) { return KnownTime(instances[row].ready); }),
           Member("start_ts", instances, &Instance::start), Member("end_ts", instances, &Instance::end),
           Member("execution_dur", instances, &Instance::execution),
           MakeColumn("response_dur", [&](size_t row) { return instances[row].end - instances[row].released(); }),
           MakeColumn("startup_dur", [&](size_t row) { return instances[row].startup(); }),
           MakeColumn("fragments", [&](size_t row) { return uint32_t{instances[row].fragments}; })}};
}

TableSchema KernelEventTable(const Trace& trace) {
  const Kernel& kernel = trace.kernel;
  const auto& events = kernel.events;
  const auto level = [&](size_t row) {
    const KernelEvent& event = events[row];
    const Action action = kernel.ActionOf(event);
    const bool has_level =
        (action >= Action::kSend && action <= Action::kReset) || action == Action::kAllocate || action == Action::kFree;
    return has_level && event.outcome == Outcome::kDone ? KnownValue(event.value) : std::nullopt;
  };
  return {"kernel_event",
          events.size(),
          {RowNumber("id"), Member("ts", events, &KernelEvent::ts), Member("cpu", events, &KernelEvent::cpu),
           Member("utid", events, &KernelEvent::thread),
           MakeTextColumn("name", [&](size_t row) { return Text(kernel.types[events[row].type].verb); }),
           MakeTextColumn("outcome", [&](size_t row) { return OutcomeName(events[row].outcome); }),
           Member("object_id", events, &KernelEvent::object), MakeColumn("level", level),
           Member("link_id", events, &KernelEvent::link),
           MakeColumn("arg_set_id", [&](size_t row) { return kernel.arguments[row]; }),
           MakeColumn("byte_offset", [&](size_t row) { return kernel.byte_offsets[row]; })}};
}

TableSchema FtraceEventTable(const Trace& trace) {
  const auto& events = trace.ftrace_events;
  return {
      "ftrace_event",
      events.size(),
      {RowNumber("id"), Member("ts", events, &FtraceEvent::ts),
       Interned("name", trace, [&](size_t row) { return events[row].name; }), Member("cpu", events, &FtraceEvent::cpu),
       Member("utid", events, &FtraceEvent::thread), Member("arg_set_id", events, &FtraceEvent::arguments)}};
}

}  // namespace

std::vector<TableSchema> SchedulingTables(const Trace& trace) {
  const auto& runs = trace.sched;
  const auto& states = trace.thread_states;
  return {{"sched",
           runs.size(),
           {RowNumber("id"), Member("ts", runs, &SchedSlice::ts), Member("dur", runs, &SchedSlice::dur),
            Member("cpu", runs, &SchedSlice::cpu), Member("utid", runs, &SchedSlice::thread),
            Interned("end_state", trace, [&](size_t row) { return runs[row].end_state; }),
            MakeColumn("priority", [&](size_t row) { return KnownPriority(runs[row].priority); }),
            Member("is_return", runs, &SchedSlice::is_return)}},
          {"thread_state",
           states.size(),
           {RowNumber("id"), Member("ts", states, &ThreadState::ts), Member("dur", states, &ThreadState::dur),
            Member("cpu", states, &ThreadState::cpu), Member("utid", states, &ThreadState::thread),
            Interned("state", trace, [&](size_t row) { return states[row].state; }), NoIntegers("io_wait"),
            NoText("blocked_function"), Member("waker_utid", states, &ThreadState::waker),
            MakeColumn("irq_context",
                       [&](size_t row) {
                         return states[row].waker ? std::optional<int64_t>(states[row].is_woken_by_interrupt)
                                                  : std::nullopt;
                       })}},
          InstanceTable(trace),
          FtraceEventTable(trace)};
}

std::vector<TableSchema> KernelTables(const Trace& trace) {
  const auto& objects = trace.kernel.objects;
  const auto& log = trace.log;
  return {{"log",
           log.size(),
           {RowNumber("id"), Member("ts", log, &LogMessage::ts), Member("utid", log, &LogMessage::thread),
            Interned("channel", trace, [&](size_t row) { return log[row].channel; }),
            Interned("message", trace, [&](size_t row) { return log[row].text; })}},
          {"kernel_object",
           objects.size(),
           {RowNumber("id"), Interned("name", trace, [&](size_t row) { return objects[row].name; }),
            MakeTextColumn("kind", [&](size_t row) { return KindName(objects[row].kind); }),
            MakeColumn<Int128>("handle", [&](size_t row) { return objects[row].handle; }),
            Member("capacity", objects, &KernelObject::capacity), Member("utid", objects, &KernelObject::thread)}},
          KernelEventTable(trace)};
}

}  // namespace assay
