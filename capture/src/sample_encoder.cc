#include "sample_encoder.h"

#include <algorithm>

namespace assay::capture {

SampleEncoder::SampleEncoder(ProcessStream& stream, Symbols& symbols, pid_t tid, uint32_t hertz)
    : stream_(stream), symbols_(symbols), tid_(tid), sequence_(stream.NewSequence()) {
  Packet packet(stream_.output(), sequence_);
  Message defaults = packet.StartSequence();
  Message for_samples(defaults, field::defaults::kPerfSample);
  Message timebase(for_samples, field::sample_defaults::kTimebase);
  timebase.add_uint32(field::timebase::kFrequency, hertz);
  // Not one of perf's names, or merging with its recording would count the time twice.
  timebase.add_string(field::timebase::kName, "cpu-timer");
}

void SampleEncoder::Add(const Record& record, uint64_t ns) {
  symbols_.Refresh();
  // Forgetting costs only that they are written again under new ids.
  constexpr size_t kMostStacks = 16384;
  if (symbols_version_ != symbols_.version() || stacks_.size() == kMostStacks) {
    symbols_version_ = symbols_.version();
    frames_.clear();
    stacks_.clear();
  }

  Packet packet(stream_.output(), sequence_, ns);
  Message interned = packet.Open(field::packet::kInternedData);
  const uint64_t stack = InternStack(record, interned);
  interned.commit();
  Message sample = packet.Open(field::packet::kPerfSample);
  sample.add_int32(field::sample::kPid, stream_.pid());
  sample.add_int32(field::sample::kTid, tid_);
  sample.add_uint64(field::sample::kCallstackIid, stack);
}

uint64_t SampleEncoder::InternStack(const Record& record, Message& interned) {
  const uint64_t instruction = record.numbers()[0];
  const uint64_t top_of_stack = record.numbers()[1];
  std::vector<uint64_t> return_addresses(record.numbers() + 2, record.numbers() + record.number_count);
  // GCC gives a function that needs no stack no frame either, so the walk misses its caller.
  const bool is_walked = !return_addresses.empty() && return_addresses.front() == top_of_stack;
  if (!is_walked && symbols_.IsReturnFrom(top_of_stack, instruction))
    return_addresses.insert(return_addresses.begin(), top_of_stack);

  std::vector<uint64_t> frames = {InternFrame(instruction, interned).iid};
  for (const uint64_t address : return_addresses) {
    const Frame caller = InternFrame(address - 1, interned);  // Within the call, which may end its function.
    // The walk has gone astray, in a function that keeps no frame pointer.
    if (!caller.is_code) break;
    frames.push_back(caller.iid);
  }
  std::ranges::reverse(frames);
  const auto [stack, is_new] = stacks_.try_emplace(std::move(frames));
  if (!is_new) return stack->second;
  Message entry(interned, field::interned::kCallstacks);
  entry.add_uint64(field::entry::kIid, stack->second = ++last_iid_);
  for (const uint64_t frame : stack->first) entry.add_uint64(field::callstack::kFrameIds, frame);
  return stack->second;
}

SampleEncoder::Frame SampleEncoder::InternFrame(uint64_t address, Message& interned) {
  if (const auto known = frames_.find(address); known != frames_.end()) return known->second;
  const Symbols::Place place = symbols_.Find(address);
  // All that is not code shares one frame.
  if (place.module == nullptr && address != 0) return InternFrame(0, interned);
  const uint64_t module = InternModule(place.module, interned);
  const uint64_t function = place.function.name.empty() ? 0 : InternFunction(place.function.name, interned);
  Message entry(interned, field::interned::kFrames);
  entry.add_uint64(field::entry::kIid, ++last_iid_);
  if (function != 0) entry.add_uint64(field::frame::kFunctionNameId, function);
  entry.add_uint64(field::frame::kMappingId, module);
  entry.add_uint64(field::frame::kRelPc, place.file_address);
  return frames_[address] = {last_iid_, place.module != nullptr};
}

uint64_t SampleEncoder::InternModule(const Module* module, Message& interned) {
  uint64_t& iid = modules_[module];
  if (iid != 0) return iid;
  iid = ++last_iid_;
  if (module != nullptr) {
    AddInternedText(interned, field::interned::kMappingPaths, iid, module->path);
    AddInternedText(interned, field::interned::kBuildIds, iid, module->build_id);
  }
  Message entry(interned, field::interned::kMappings);
  entry.add_uint64(field::entry::kIid, iid);
  if (module != nullptr) {
    entry.add_uint64(field::mapping::kPathStringIds, iid);
    entry.add_uint64(field::mapping::kBuildId, iid);
  }
  return iid;
}

uint64_t SampleEncoder::InternFunction(std::string_view name, Message& interned) {
  if (const auto known = functions_.find(name); known != functions_.end()) return known->second;
  functions_.emplace(name, ++last_iid_);
  AddInternedText(interned, field::interned::kFunctionNames, last_iid_, name);
  return last_iid_;
}

}  // namespace assay::capture
