#include "lifecycle.h"

#include <pthread.h>
#include <sys/prctl.h>

#include <mutex>
#include <new>
#include <optional>
#include <string>
#include <utility>

#include "errors.h"
#include "sampler.h"
#include "symbols.h"
#include "writer.h"

namespace assay::capture {
namespace {

using SharedLog = std::shared_ptr<ThreadLog>;

struct Process {
  std::mutex mutex;
  std::shared_ptr<Writer> writer;
  uint64_t captures = 0;
  std::optional<pthread_key_t> log_key;  // Its destructor tells of a thread's end.
  bool watches_forks = false;
};

// It is never destroyed, as threads may go on recording while the program exits.
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): that would be deleted.
  Process value;
};
constinit Immortal immortal;
constinit Process& process = immortal.value;

constinit thread_local SharedLog* this_threads_share = nullptr;

struct ProcessLock {
  Muted muted;
  std::lock_guard<std::mutex> lock{process.mutex};
};

void LeaveCapture() {
  this_thread.capture = 0;
  if (ThreadLog* const log = std::exchange(this_thread.log, nullptr)) log->Close();
  const Muted muted;
  delete std::exchange(this_threads_share, nullptr);
}

void BeforeFork() {
  process.mutex.lock();
  Symbols::loader_mutex().lock();
}

void AfterFork() {
  Symbols::loader_mutex().unlock();
  process.mutex.unlock();
}

// The capture stays the parent's. What is left of it here is not freed: its threads and timers are gone, and its locks
// may be held.
void AfterForkInChild() {
  running_capture = 0;
  this_thread.capture = 0;
  this_thread.log = nullptr;
  this_threads_share = nullptr;
  Sampler::ForgetThisThread();
  if (process.writer) {
    process.writer->Disown();
    Sampler::ReturnSignal();
    new (&process.writer) std::shared_ptr<Writer>();
  }
  AfterFork();
}

void WatchThreadsAndForks() {
  const auto check = [](int error) {
    if (error != 0) throw std::system_error(error, std::generic_category());
  };
  if (!process.log_key) {
    pthread_key_t key = 0;
    check(pthread_key_create(&key, [](void*) { LeaveCapture(); }));
    process.log_key = key;
  }
  if (!process.watches_forks) check(pthread_atfork(BeforeFork, AfterFork, AfterForkInChild));
  process.watches_forks = true;
}

int StopWithLock() {
  if (!process.writer) return 0;
  running_capture = 0;
  const int error = std::exchange(process.writer, nullptr)->Stop();
  Sampler::ReturnSignal();
  return error;
}

std::string NameOfThisThread() {
  if (this_thread.name_size > 0) return {this_thread.name.data(), this_thread.name_size};
  std::array<char, 17> name = {};
  prctl(PR_GET_NAME, name.data());
  return name.data();
}

void OpenLog() {
  auto share = std::make_unique<SharedLog>(std::make_shared<ThreadLog>(process.writer->settings(), NameOfThisThread()));
  if (!process.writer->Add(*share)) return;
  this_thread.log = share->get();
  this_threads_share = share.release();
  pthread_setspecific(*process.log_key, this_threads_share);
}

std::shared_ptr<Writer> CurrentWriter() {
  const ProcessLock lock;
  return process.writer;
}

}  // namespace

int Start(const std::function<std::unique_ptr<TraceFile>()>& open_file, const assay_options& options) {
  const ProcessLock lock;
  if (running_capture != 0) return EALREADY;
  StopWithLock();  // One that has failed.
  int error = ErrorOf([&] {
    WatchThreadsAndForks();
    const Settings settings = Settings::From(options);
    if (settings.sample_hertz > 0) Sampler::TakeSignal();
    const Writer::Hooks hooks = {.on_start = [] { this_thread.is_muted = true; },
                                 .on_failure = [] { running_capture = 0; }};
    process.writer = std::make_shared<Writer>(settings, open_file(), hooks);
    running_capture = ++process.captures;
  });
  if (error == 0) error = process.writer->Flush();
  if (error == 0) return 0;
  StopWithLock();
  Sampler::ReturnSignal();
  return error;
}

int Stop() {
  const ProcessLock lock;
  return StopWithLock();
}

int Flush() {
  const std::shared_ptr<Writer> writer = CurrentWriter();
  return writer ? writer->Flush() : 0;
}

void Fail(int error) {
  if (const std::shared_ptr<Writer> writer = CurrentWriter()) writer->Fail(error);
}

void ShutDown() {
  const ProcessLock lock;
  StopWithLock();
  LeaveCapture();
  if (process.log_key) pthread_key_delete(*std::exchange(process.log_key, std::nullopt));
}

void JoinRunningCapture() {
  if (this_thread.is_muted) return;
  const int programs_errno = errno;
  LeaveCapture();
  if (running_capture != 0) {
    const ProcessLock lock;
    this_thread.capture = running_capture;
    if (const int error = this_thread.capture != 0 ? ErrorOf(OpenLog) : 0) process.writer->Fail(error);
  }
  errno = programs_errno;
}

}  // namespace assay::capture
