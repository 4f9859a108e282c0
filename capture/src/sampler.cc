#include "sampler.h"

#include <pthread.h>
#include <ucontext.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

namespace assay::capture {
namespace {

constexpr size_t kMostCallers = 127;
constexpr size_t kSampleRingBytes = size_t{256} << 10;

constinit thread_local std::atomic<Sampler*> this_threads_sampler = nullptr;
struct sigaction programs_action;

struct Registers {
  uintptr_t instruction = 0;
  uintptr_t stack = 0;
  uintptr_t frame = 0;
};

Registers RegistersOf([[maybe_unused]] const mcontext_t& context) {
#if defined(__x86_64__)
  const auto read = [&](int index) { return static_cast<uintptr_t>(context.gregs[index]); };
  return {read(REG_RIP), read(REG_RSP), read(REG_RBP)};
#elif defined(__aarch64__)
  return {context.pc, context.sp, context.regs[29]};
#else
  return {};
#endif
}

// A sanitizer would object to much of what is on a stack.
__attribute__((no_sanitize("address", "thread"))) uintptr_t WordAt(uintptr_t address) {
  return *reinterpret_cast<const uintptr_t*>(address);  // NOLINT(performance-no-int-to-ptr)
}

// Follows frame pointers, which may be anything in code that keeps none. It cannot fault, as it reads only between the
// stack pointer and the end of the thread's stack. An unwinder that reads tables could fault, or take a lock.
size_t FindCallers(Registers at, uintptr_t stack_end, uint64_t* return_addresses) {
  constexpr size_t kWord = sizeof(uintptr_t);  // A frame is two: the caller's frame, and the return address.
  size_t count = 0;
  while (count < kMostCallers && at.frame >= at.stack && at.frame <= stack_end - 2 * kWord && at.frame % kWord == 0) {
    return_addresses[count++] = WordAt(at.frame + kWord);
    at.stack = at.frame + 2 * kWord;
    at.frame = WordAt(at.frame);
  }
  return count;
}

}  // namespace

void Sampler::TakeSignal() {
  sigaction(SIGPROF, nullptr, &programs_action);
  if (programs_action.sa_handler != SIG_DFL && programs_action.sa_handler != SIG_IGN)
    throw std::system_error(EBUSY, std::generic_category());
  struct sigaction action = {};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
  sigaction(SIGPROF, &action, nullptr);
}

void Sampler::ReturnSignal() {
  struct sigaction current = {};
  sigaction(SIGPROF, nullptr, &current);
  if (current.sa_sigaction != OnSignal) return;
  // Ignoring it discards any that is pending, which by default would end the program.
  std::signal(SIGPROF, SIG_IGN);
  sigaction(SIGPROF, &programs_action, nullptr);
}

void Sampler::ForgetThisThread() { this_threads_sampler = nullptr; }

Sampler::Sampler(const Settings& settings)
    : samples_(std::min(settings.buffer_bytes, kSampleRingBytes)), clock_(settings.clock) {
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    void* start = nullptr;
    size_t size = 0;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    stack_start_ = reinterpret_cast<uintptr_t>(start);
    stack_end_ = stack_start_ + size;
  }

  sigevent event = {};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = SIGPROF;
  event._sigev_un._tid = gettid();
  if (timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer_) != 0)
    throw std::system_error(errno, std::generic_category());
  has_timer_ = true;
  this_threads_sampler = this;
  const long ns = 1'000'000'000 / settings.sample_hertz;
  const timespec interval = {ns / 1'000'000'000, ns % 1'000'000'000};
  const itimerspec schedule = {interval, interval};
  timer_settime(timer_, 0, &schedule, nullptr);
}

Sampler::~Sampler() {
  if (this_threads_sampler == this) ForgetThisThread();
  StopTimer();
}

void Sampler::StopTimer() {
  if (has_timer_.exchange(false)) timer_delete(timer_);
}

void Sampler::OnSignal(int /*signal*/, siginfo_t* info, void* context) {
  if (info->si_code != SI_TIMER) return;
  if (Sampler* const sampler = this_threads_sampler) sampler->AddSample(*static_cast<ucontext_t*>(context));
}

void Sampler::AddSample(const ucontext_t& context) {
  const uint64_t ticks = clock_.Read();
  if (!samples_.HasRoom(Record::SizeFor(2 + kMostCallers, 0))) return samples_.CountDrop(ticks);
  const Registers registers = RegistersOf(context.uc_mcontext);
  // A fiber has a stack of its own, whose bounds are unknown.
  const bool is_on_own_stack = registers.stack >= stack_start_ && registers.stack + sizeof(uintptr_t) <= stack_end_;
  Record& record = samples_.next();
  record.numbers()[0] = registers.instruction;
  record.numbers()[1] = is_on_own_stack ? WordAt(registers.stack) : 0;
  const size_t callers = is_on_own_stack ? FindCallers(registers, stack_end_, record.numbers() + 2) : 0;
  record = {ticks, 0, static_cast<uint16_t>(2 + callers), Record::Kind::kSample};
  samples_.Publish(record.size());
}

}  // namespace assay::capture
