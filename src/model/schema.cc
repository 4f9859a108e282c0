#include "model/schema.h"

#include <algorithm>
#include <bit>

#include "model/schema_fields.h"

namespace assay::schema {
namespace {

using enum TableId;
using enum Tie;
using enum Timing;

// A member that has no address, such as a bit-field. It fits if it reads back as it was written.
#define ASSAY_BITS(Table, name, member) /* NOLINTBEGIN(bugprone-macro-parentheses) */                            \
  ModelField {                                                                                                   \
    name, Meaning::kNumber,                                                                                      \
        [](const Trace& trace, size_t row) { return Cell(static_cast<int64_t>(Table::At(trace, row).member)); }, \
        [](Trace& trace, size_t row, Cell value) {                                                               \
          auto& entry = Table::At(trace, row);                                                                   \
          entry.member = static_cast<decltype(entry.member)>(value.value_or(0));                                 \
          return value == static_cast<int64_t>(entry.member);                                                    \
        }                                                                                                        \
  } /* NOLINTEND(bugprone-macro-parentheses) */

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"

ModelTable InstanceRows() {
  using R = Rows<&Trace::instances>;
  return R::Table(kInstance, "task_instance", kEvents,
                  {Time(R::Field<&Instance::start>("start_ts")), Time(R::Field<&Instance::end>("end_ts")),
                   Time(R::Nullable<&Instance::ready>("ready_ts")), R::Field<&Instance::execution>("execution_dur"),
                   R::Field<&Instance::thread>("utid", kRequired), ASSAY_BITS(R, "fragments", fragments),
                   ASSAY_BITS(R, "follows", follows)});
}

ModelTable CausalEventRows() {
  using R = Rows<&Trace::causality, &Causality::events>;
  using Made = Rows<&Trace::causality, &Causality::slices>;
  // Not every purpose has the slices made.
  ModelField slice = Made::Field("slice_id", kOwned);
  slice.get = [](const Trace& trace, size_t row) {
    return row < Made::Size(trace) ? ToCell(Made::At(trace, row)) : std::nullopt;
  };
  return R::Table(kCausalEvent, "causal_event", kNone,
                  {Time(R::Field<&CausalEvent::ts>("ts")), R::Field<&CausalEvent::length>("length"),
                   R::Field<&CausalEvent::seq>("seq"), R::Field<&CausalEvent::thread>("utid", kRequired),
                   As(Meaning::kLabel, ASSAY_BITS(R, "label_id", label)), ASSAY_BITS(R, "shape", shape),
                   ASSAY_BITS(R, "role", role), slice},
                  [](Trace& trace, size_t rows) {
                    R::Allocate(trace, rows);
                    Made::Allocate(trace, rows);
                  });
}

#pragma GCC diagnostic pop
#undef ASSAY_BITS

void AddEntityTables(std::vector<ModelTable>& tables) {
  using P = Rows<&Trace::processes>;
  tables.push_back(
      P::Table(kProcess, "process", kNone,
               {P::Field<&Process::pid>("pid_text"), P::Field<&Process::name>("own_name"),
                P::Field<&Process::labels>("labels"), P::Field<&Process::input>("input"),
                P::Field<&Process::sort_index>("sort_index"), Time(P::Field<&Process::start>("start_ts")),
                Time(P::Field<&Process::end>("end_ts")), Time(P::Field<&Process::input_end>("input_end_ts"))}));
  using T = Rows<&Trace::threads>;
  tables.push_back(T::Table(kThread, "thread", kNone,
                            {T::Field<&Thread::tid>("tid_text"), T::Field<&Thread::process>("upid", kRequired),
                             T::Field<&Thread::name>("own_name"), T::Field<&Thread::sort_index>("sort_index"),
                             T::Field<&Thread::is_summary>("is_summary"), T::Field<&Thread::role>("role_code"),
                             T::Nullable<&Thread::priority>("priority"), Time(T::Field<&Thread::start>("start_ts")),
                             Time(T::Field<&Thread::end>("end_ts"))}));
  using N = Rows<&Trace::thread_names>;
  tables.push_back(N::Table(kThreadName, "thread_name", kNone,
                            {N::Field<&ThreadName::thread>("utid", kRequired),
                             Time(N::Nullable<&ThreadName::since>("ts")), N::Field<&ThreadName::name>("name")}));
  using L = Rows<&Trace::timelines>;
  tables.push_back(L::Table(kTimeline, "timeline", kNone,
                            {L::Field<&Timeline::kind>("kind"), L::Field<&Timeline::process>("upid", kOwned),
                             L::Field<&Timeline::thread>("utid", kOwned), L::Field<&Timeline::name>("name"),
                             L::Field<&Timeline::unit>("unit"), L::Field<&Timeline::cpu>("cpu"),
                             L::Field<&Timeline::rows, &RowRange::first>("first_row"),
                             L::Field<&Timeline::rows, &RowRange::last>("end_row")}));
}

void AllocateSlices(Trace& trace, size_t rows) {
  trace.slices = {Column<int64_t>(rows), Column<int64_t>(rows), Column<int64_t>(rows), Column<LabelId>(rows),
                  Column<SliceId>(rows), Column<TrackId>(rows), Column<uint32_t>(rows)};
  if (trace.has_details)
    trace.slice_details = {Column<uint64_t>(rows), Column<int64_t>(rows), Column<int64_t>(rows),
                           Column<ArgSetId>(rows)};
}

template <auto kFlows>
ModelTable FlowRows(TableId id, std::string_view name) {
  using R = Rows<kFlows>;
  return R::Table(
      id, name, kNone,
      {R::template Field<&Flow::from>("slice_out", kRequired), R::template Field<&Flow::to>("slice_in", kRequired),
       Time(R::template Field<&Flow::from_ts>("ts_out")), Time(R::template Field<&Flow::to_ts>("ts_in")),
       R::template Field<&Flow::label>("label_id"), R::template Field<&Flow::arguments>("arg_set_id")},
      [](Trace& trace, size_t rows) {
        R::Allocate(trace, rows);
        std::ranges::fill(R::Of(trace), Flow{});  // Without details, nothing else sets the arguments.
      });
}

// Readers that know nothing of Assay get a double. An integer's own bits follow it.
ModelTable CounterRows() {
  using R = Rows<&Trace::counters>;
  static constexpr auto kValue = [](auto& trace, size_t row) -> auto& {
    return R::At<&CounterValue::value>(trace, row);
  };
  const ModelField real = {
      "value", Meaning::kReal,
      [](const Trace& trace, size_t row) { return Cell(std::bit_cast<int64_t>(kValue(trace, row).AsDouble())); },
      [](Trace& trace, size_t row, Cell value) {
        return FromCell(value, (kValue(trace, row) = {Number::Kind::kReal}).bits);
      }};
  const ModelField integer = {
      "int_bits", Meaning::kNumber,
      [](const Trace& trace, size_t row) {
        const Number number = kValue(trace, row);
        return number.kind == Number::Kind::kReal ? std::nullopt : Cell(number.bits);
      },
      [](Trace& trace, size_t row, Cell value) {
        Number& number = kValue(trace, row);
        if (value)
          number = {*value < 0 && number.AsDouble() > 0 ? Number::Kind::kUnsigned : Number::Kind::kSigned,
                    static_cast<uint64_t>(*value)};
        return true;
      }};
  return R::Table(kCounter, "counter", kEvents, {Time(R::Field<&CounterValue::ts>("ts")), real, integer});
}

void AddSliceTables(std::vector<ModelTable>& tables) {
  using Starts = Rows<&Trace::slices, &Slices::ts>;
  tables.push_back(
      Starts::Table(kSlice, "slice", kEvents,
                    {Time(Starts::Field("ts")), Duration(Rows<&Trace::slices, &Slices::dur>::Field("dur")),
                     Rows<&Trace::slices, &Slices::label>::Field("label_id", kRequired),
                     Detail(Rows<&Trace::slice_details, &SliceDetails::byte_offset>::Field("byte_offset")),
                     Detail(Rows<&Trace::slice_details, &SliceDetails::thread_ts>::Nullable("thread_ts")),
                     Detail(Rows<&Trace::slice_details, &SliceDetails::thread_dur>::Nullable("thread_dur")),
                     Rows<&Trace::slice_details, &SliceDetails::arguments>::Field("arg_set_id")},
                    AllocateSlices));
  using S = Rows<&Trace::steps>;
  tables.push_back(S::Table(kStep, "slice_step", kEvents,
                            {Time(S::Field<&SliceStep::ts>("ts")), S::Field<&SliceStep::slice>("slice_id", kRequired),
                             S::Field<&SliceStep::label>("label_id"), S::Field<&SliceStep::is_past>("is_past"),
                             S::Field<&SliceStep::arguments>("arg_set_id")}));
  tables.push_back(FlowRows<&Trace::flows>(kFlow, "flow"));
  tables.push_back(FlowRows<&Trace::implied_flows>(kImpliedFlow, "implied_flow"));
  tables.push_back(CounterRows());
}

template <auto kArray, size_t kIndex>
ModelField SpeElement(std::string_view name) {
  using R = Rows<&Trace::spe_records>;
  return {name, Meaning::kNumber,
          [](const Trace& trace, size_t row) { return ToCell(R::At<kArray>(trace, row)[kIndex]); },
          [](Trace& trace, size_t row, Cell value) { return FromCell(value, R::At<kArray>(trace, row)[kIndex]); }};
}

ModelTable SpeRows() {
  using R = Rows<&Trace::spe_records>;
  using S = SpeRecord;
  return R::Table(
      kSpeRecord, "spe_fields", kNone,
      {SpeElement<&S::addresses, S::kPc>("pc"), SpeElement<&S::addresses, S::kTarget>("branch_target"),
       SpeElement<&S::addresses, S::kDataVirtual>("data_va"), SpeElement<&S::addresses, S::kDataPhysical>("data_pa"),
       SpeElement<&S::latencies, S::kTotal>("total_latency"), SpeElement<&S::latencies, S::kIssue>("issue_latency"),
       SpeElement<&S::latencies, S::kTranslation>("translation_latency"), R::Field<&S::events>("events"),
       R::Field<&S::data_source>("data_source"), R::Field<&S::known_addresses>("known_addresses"),
       R::Field<&S::known_latencies>("known_latencies"), R::Field<&S::operation>("operation"),
       R::Field<&S::operation_bits>("operation_bits"), R::Field<&S::exception_level>("exception_level"),
       R::Field<&S::has_events>("has_events"), R::Field<&S::has_own_time>("has_own_time")});
}

void AddSampleTables(std::vector<ModelTable>& tables) {
  using M = Rows<&Trace::mappings>;
  tables.push_back(M::Table(kMapping, "stack_profile_mapping", kNone,
                            {M::Field<&Mapping::name>("name"), M::Field<&Mapping::build_id>("build_id"),
                             M::Field<&Mapping::problem>("problem")}));
  using F = Rows<&Trace::frames>;
  tables.push_back(
      F::Table(kFrame, "stack_profile_frame", kNone,
               {F::Field<&Frame::name>("name"), F::Field<&Frame::mapping>("mapping"), F::Field<&Frame::line>("line"),
                F::Field<&Frame::is_inlined>("is_inlined"), F::Field<&Frame::is_unnamed>("is_unnamed")}));
  using C = Rows<&Trace::callsites>;
  tables.push_back(
      C::Table(kCallsite, "stack_profile_callsite", kNone,
               {C::Field<&Callsite::parent>("parent_id"), C::Field<&Callsite::frame>("frame_id", kRequired)}));
  tables.push_back(SpeRows());
  using S = Rows<&Trace::samples>;
  tables.push_back(S::Table(kSample, "sample", kOrderedEvents,
                            {Time(S::Nullable<&Sample::ts>("ts")), S::Field<&Sample::weight>("weight"),
                             S::Field<&Sample::thread>("utid", kOwned), S::Field<&Sample::cpu>("cpu"),
                             S::Field<&Sample::callsite>("callsite_id"), S::Field<&Sample::event>("event"),
                             S::Field<&Sample::arguments>("arg_set_id"), Detail(S::Field<&Sample::spe>("spe_id"))}));
  using E = Rows<&Trace::sample_events>;
  tables.push_back(
      E::Table(kSampleEvent, "sample_event", kNone,
               {E::Field<&SampleEvent::name>("name"), E::Field<&SampleEvent::unit>("unit"),
                E::Field<&SampleEvent::interval_ns>("interval_ns"), E::Field<&SampleEvent::period>("period"),
                E::Field<&SampleEvent::is_exhaustive>("is_exhaustive"), E::Field<&SampleEvent::is_summed>("is_summed"),
                E::Field<&SampleEvent::is_default>("is_default")}));
}

void AddSchedulingTables(std::vector<ModelTable>& tables) {
  using R = Rows<&Trace::sched>;
  tables.push_back(
      R::Table(kSched, "sched", kOrderedEvents,
               {Time(R::Field<&SchedSlice::ts>("ts")), Duration(R::Field<&SchedSlice::dur>("dur")),
                R::Field<&SchedSlice::cpu>("cpu"), R::Field<&SchedSlice::thread>("utid", kRequired),
                R::Field<&SchedSlice::end_state>("end_state"), R::Nullable<&SchedSlice::priority>("priority"),
                R::Field<&SchedSlice::is_return>("is_return")}));
  using S = Rows<&Trace::thread_states>;
  tables.push_back(S::Table(kThreadState, "thread_state", kOrderedEvents,
                            {Time(S::Field<&ThreadState::ts>("ts")), Duration(S::Field<&ThreadState::dur>("dur")),
                             S::Field<&ThreadState::cpu>("cpu"), S::Field<&ThreadState::thread>("utid", kRequired),
                             S::Field<&ThreadState::state>("state"), S::Field<&ThreadState::waker>("waker_utid"),
                             S::Field<&ThreadState::is_woken_by_interrupt>("is_woken_by_interrupt")}));
  tables.push_back(InstanceRows());
  using P = Rows<&Trace::partial_instances>;
  tables.push_back(
      P::Table(kPartialInstance, "partial_instance", kEvents,
               {Time(P::Field<&PartialInstance::ts>("ts")), P::Field<&PartialInstance::thread>("utid", kRequired)}));
  using L = Rows<&Trace::log>;
  tables.push_back(L::Table(kLog, "log", kOrderedEvents,
                            {Time(L::Field<&LogMessage::ts>("ts")), L::Field<&LogMessage::thread>("utid", kOwned),
                             L::Field<&LogMessage::channel>("channel"), L::Field<&LogMessage::text>("message")}));
  using F = Rows<&Trace::ftrace_events>;
  tables.push_back(F::Table(kFtraceEvent, "ftrace_event", kOrderedEvents,
                            {Time(F::Field<&FtraceEvent::ts>("ts")), F::Field<&FtraceEvent::cpu>("cpu"),
                             F::Field<&FtraceEvent::thread>("utid", kOwned), F::Field<&FtraceEvent::name>("name"),
                             F::Field<&FtraceEvent::arguments>("arg_set_id")}));
}

template <CausalPoint Cause::*kPoint>
void AddCausalPoint(std::string_view event_name, std::string_view end_name, std::vector<ModelField>& fields) {
  using R = Rows<&Trace::causality, &Causality::causes>;
  fields.push_back(RowOf(kCausalEvent, kRequired,
                         {event_name,
                          {},
                          [](const Trace& trace, size_t row) { return Cell(R::At<kPoint>(trace, row).event()); },
                          [](Trace& trace, size_t row, Cell value) {
                            return (R::At<kPoint>(trace, row) = CausalPoint::Of(value.value_or(0), false)).event() ==
                                   value;
                          }}));
  fields.push_back({end_name, Meaning::kNumber,
                    [](const Trace& trace, size_t row) { return ToCell(R::At<kPoint>(trace, row).is_end()); },
                    [](Trace& trace, size_t row, Cell value) {
                      CausalPoint& point = R::At<kPoint>(trace, row);
                      point = CausalPoint::Of(point.event(), value == 1);
                      return true;
                    }});
}

void AddDependencyTables(std::vector<ModelTable>& tables) {
  tables.push_back(CausalEventRows());
  tables.push_back(Rows<&Trace::causality, &Causality::causes>::Table(kCause, "cause", kNone, {}));
  AddCausalPoint<&Cause::from>("from_event_id", "from_end", tables.back().fields);
  AddCausalPoint<&Cause::to>("to_event_id", "to_end", tables.back().fields);
  using E = Rows<&Trace::causality, &Causality::epochs>;
  tables.push_back(
      E::Table(kEpoch, "epoch", kOrderedEvents, {Time(E::Field<&Epoch::ts>("ts")), E::Field<&Epoch::label>("label")}));
  using D = Rows<&Trace::gpu, &Gpu::devices>;
  tables.push_back(
      D::Table(kGpuDevice, "gpu_device", kNone,
               {D::Field<&GpuDevice::process>("upid", kRequired), D::Field<&GpuDevice::number>("number")}));
  using W = Rows<&Trace::gpu, &Gpu::work>;
  tables.push_back(W::Table(
      kGpuWork, "gpu_work", kNone,
      {W::Field<&GpuWork::slice>("slice_id", kRequired), W::Field<&GpuWork::launch>("launch_slice_id"),
       W::Field<&GpuWork::op>("operator_slice_id"), W::Field<&GpuWork::stream>("utid", kRequired),
       Time(W::Nullable<&GpuWork::queued>("queued_ts")),
       RowOf(kGpuDevice, kRequired, W::Field<&GpuWork::device>("device_id")), W::Field<&GpuWork::kind>("kind_code")}));
  using O = Rows<&Trace::gpu, &Gpu::overlays>;
  tables.push_back(O::Table(kGpuOverlay, "gpu_overlay", kNone, {O::Field("category")}));
}

// For one action, an event's value is a row of another table.
template <Action kAction>
ModelField KernelValueAsRow(std::string_view name, TableId target) {
  return RowOf(target, kOwned,
               {name,
                {},
                [](const Trace& trace, size_t row) {
                  const KernelEvent& event = trace.kernel.events[row];
                  return trace.kernel.ActionOf(event) == kAction ? KnownValue(event.value) : std::nullopt;
                },
                [](Trace& trace, size_t row, Cell value) {
                  if (value) trace.kernel.events[row].value = *value;
                  return true;
                }});
}

ModelTable KernelEventRows() {
  using R = Rows<&Trace::kernel, &Kernel::events>;
  using Sets = Rows<&Trace::kernel, &Kernel::arguments>;
  using Offsets = Rows<&Trace::kernel, &Kernel::byte_offsets>;
  ModelField value = R::Nullable<&KernelEvent::value>("value");
  value.get = [](const Trace& trace, size_t row) {
    const KernelEvent& event = trace.kernel.events[row];
    const Action action = trace.kernel.ActionOf(event);
    return action == Action::kMessage || action == Action::kEnterState ? std::nullopt : KnownValue(event.value);
  };
  return R::Table(
      kKernelEvent, "kernel_event", kOrderedEvents,
      {Time(R::Field<&KernelEvent::ts>("ts")),
       RowOf(kKernelEventType, kRequired, R::Field<&KernelEvent::type>("type_id")), value,
       KernelValueAsRow<Action::kMessage>("log_id", kLog),
       KernelValueAsRow<Action::kEnterState>("state_id", kKernelObject), R::Field<&KernelEvent::thread>("utid", kOwned),
       R::Field<&KernelEvent::object>("object_id", kOwned), R::Field<&KernelEvent::link>("link_id"),
       R::Field<&KernelEvent::cpu>("cpu"), R::Field<&KernelEvent::outcome>("outcome_code"), Sets::Field("arg_set_id"),
       Detail(Offsets::Field("byte_offset"))},
      [](Trace& trace, size_t rows) {
        R::Allocate(trace, rows);
        Sets::Allocate(trace, trace.has_details ? rows : 0);
        Offsets::Allocate(trace, trace.has_details ? rows : 0);
      });
}

void AddKernelTables(std::vector<ModelTable>& tables) {
  using O = Rows<&Trace::kernel, &Kernel::objects>;
  tables.push_back(
      O::Table(kKernelObject, "kernel_object", kNone,
               {O::Field<&KernelObject::kind>("kind_code"), O::Field<&KernelObject::is_lock>("is_lock"),
                O::Field<&KernelObject::name>("name"), O::Field<&KernelObject::thread>("utid", kOwned),
                O::Field<&KernelObject::handle>("handle_bits"), O::Field<&KernelObject::capacity>("capacity"),
                O::Field<&KernelObject::initial_level>("initial_level"),
                O::Field<&KernelObject::declared_peak>("declared_peak")}));
  using T = Rows<&Trace::kernel, &Kernel::types>;
  tables.push_back(T::Table(kKernelEventType, "kernel_event_type", kNone,
                            {T::Text<&KernelEventType::verb>("verb"), T::Field<&KernelEventType::action>("action")}));
  tables.push_back(KernelEventRows());
  using H = Rows<&Trace::kernel, &Kernel::holds>;
  tables.push_back(
      H::Table(kLockHold, "lock_hold", kEvents,
               {Time(H::Field<&LockHold::ts>("ts")), Duration(H::Field<&LockHold::dur>("dur")),
                H::Field<&LockHold::thread>("utid", kOwned), H::Field<&LockHold::lock>("object_id", kRequired)}));
  using I = Rows<&Trace::kernel, &Kernel::inversions>;
  tables.push_back(I::Table(
      kInversion, "inversion", kNone,
      {I::Field<&Inversion::block>("event_id", kRequired), I::Field<&Inversion::holder>("holder_utid", kRequired),
       I::Nullable<&Inversion::waiter_priority>("waiter_priority"),
       I::Nullable<&Inversion::holder_priority>("holder_priority"),
       I::Field<&Inversion::is_inherited>("is_inherited")}));
  using B = Rows<&Trace::kernel, &Kernel::live_blocks>;
  tables.push_back(B::Table(kLiveBlock, "live_block", kNone,
                            {B::Field<&LiveBlock::allocation>("event_id", kRequired),
                             B::Field<&LiveBlock::address>("address"), B::Field<&LiveBlock::size>("size")}));
}

template <Level kLevel>
ModelField DrawLevel(std::string_view name) {
  return RowOf(
      kStateChange, kLoose,
      {name,
       {},
       [](const Trace& trace, size_t row) { return ToCell(trace.graphics.draws[row][kLevel]); },
       [](Trace& trace, size_t row, Cell value) { return FromCell(value, trace.graphics.draws[row][kLevel]); }});
}

void AddGraphicsTables(std::vector<ModelTable>& tables) {
  using X = Rows<&Trace::graphics, &Graphics::contexts>;
  tables.push_back(X::Table(kDrawContext, "draw_context", kNone,
                            {X::Field<&DrawContext::process>("upid", kRequired), X::Field<&DrawContext::api>("api")}));
  using S = Rows<&Trace::graphics, &Graphics::states>;
  tables.push_back(S::Table(kStateChange, "state_change", kNone,
                            {S::Field<&StateChange::previous>("previous_id"), S::Field<&StateChange::key>("key"),
                             S::Field<&StateChange::text>("text"), S::Field<&StateChange::child>("child_id"),
                             S::Field<&StateChange::digest, &Digest::high>("digest_high"),
                             S::Field<&StateChange::digest, &Digest::low>("digest_low")}));
  using D = Rows<&Trace::graphics, &Graphics::draws>;
  tables.push_back(D::Table(
      kDraw, "draw", kEvents,
      {Time(D::Nullable<&Draw::ts>("ts")), D::Nullable<&Draw::call>("call"), D::Nullable<&Draw::submit>("submit_call"),
       D::Nullable<&Draw::count>("count"), D::Field<&Draw::context>("context_id", kRequired),
       D::Field<&Draw::thread>("utid", kOwned), D::Field<&Draw::frame>("frame"), D::Field<&Draw::function>("function"),
       D::Field<&Draw::markers>("markers"), D::Field<&Draw::label>("label"), DrawLevel<Level::kCall>("call_id"),
       DrawLevel<Level::kShader>("shader_id"), DrawLevel<Level::kUniform>("uniform_id"),
       DrawLevel<Level::kResource>("resource_id"), DrawLevel<Level::kState>("state_id"),
       D::Field<&Draw::follows_loss>("follows_loss")}));
  using F = Rows<&Trace::graphics, &Graphics::frames>;
  tables.push_back(
      F::Table(kRenderFrame, "frame", kEvents,
               {Time(F::Nullable<&RenderFrame::end>("end_ts")), Time(F::Nullable<&RenderFrame::start>("ts")),
                F::Nullable<&RenderFrame::calls>("calls"), F::Nullable<&RenderFrame::last_call>("last_call"),
                F::Field<&RenderFrame::process>("upid", kRequired), F::Field<&RenderFrame::thread>("utid"),
                F::Field<&RenderFrame::number>("number"), F::Field<&RenderFrame::draws>("draws")}));
  using C = Rows<&Trace::graphics, &Graphics::calls>;
  tables.push_back(C::Table(kCallCount, "graphics_call", kNone,
                            {C::Field<&CallCount::function>("function"), C::Field<&CallCount::effect>("effect_code"),
                             C::Field<&CallCount::calls>("calls"), C::Field<&CallCount::fake_calls>("fake_calls")}));
  using G = Rows<&Trace::graphics, &Graphics::gaps>;
  tables.push_back(G::Table(kStateGap, "state_gap", kNone,
                            {G::Field<&StateGap::level>("level_code"), G::Field<&StateGap::is_total>("is_total"),
                             G::Field<&StateGap::what>("what")}));
}

void AddAccountTables(std::vector<ModelTable>& tables) {
  using M = Rows<&Trace::metadata>;
  tables.push_back(M::Table(kMetadata, "metadata", kNone,
                            {M::Text<&MetadataEntry::name>("name"), M::Text<&MetadataEntry::text>("str_value"),
                             M::Field<&MetadataEntry::integer>("int_value")}));
  using L = Rows<&Trace::ledger, &Ledger::losses>;
  tables.push_back(L::Table(
      kLoss, "loss", kNone,
      {Time(L::Field<&Loss::from>("ts")), Time(L::Field<&Loss::until>("until_ts")), L::Field<&Loss::cpu>("cpu"),
       L::Field<&Loss::process>("upid"), L::Field<&Loss::thread>("utid"), L::Text<&Loss::reason>("reason"),
       L::Field<&Loss::records>("records"), L::Field<&Loss::bytes>("bytes"), L::Field<&Loss::code>("code")}));
}

}  // namespace

std::span<const ModelTable> Tables() {
  static const std::vector<ModelTable> kTables = [] {
    std::vector<ModelTable> tables;
    for (const auto add : {AddEntityTables, AddSliceTables, AddSampleTables, AddSchedulingTables, AddDependencyTables,
                           AddKernelTables, AddGraphicsTables, AddAccountTables})
      add(tables);
    return tables;
  }();
  return kTables;
}

}  // namespace assay::schema
