#include <assay/capture.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <string>

#include "scenarios.h"

namespace scenarios {
namespace {

void Zone(Words words) { ASSAY_ZONE(words[0]); }

void ExecZone(const char* name) { execl("/proc/self/exe", "child", "zone", name, nullptr); }

// Never flushes. It ends when its standard input does.
void WaitForInput(Words) {
  { ASSAY_ZONE("finished"); }
  ASSAY_ZONE("waiting");
  Print(getpid());
  char byte = 0;
  while (read(STDIN_FILENO, &byte, 1) > 0) {
  }
}

// Prints the child's id and status.
void Fork(Words words) {
  const std::string_view then = words[0];
  { ASSAY_ZONE("parent before"); }
  const pid_t child = fork();
  if (child == 0) {
    if (then == "exec") ExecZone("child");
    if (then == "start") ASSAY_START(words[1], nullptr);
    { ASSAY_ZONE("child"); }
    std::exit(0);  // NOLINT(concurrency-mt-unsafe): it has one thread.
  }
  int status = -1;
  waitpid(child, &status, 0);
  { ASSAY_ZONE("parent after"); }
  Print(child);
  Print(status);
}

// The next program starts when no lock is left on the first one's file.
void StopThenExec(Words) {
  { ASSAY_ZONE("first program"); }
  Print(getpid());
  ASSAY_STOP();
  ExecZone("second program");
}

void StartAt(Words words) {
  Print(ASSAY_START(words[0], nullptr));
  Print(ASSAY_IS_CAPTURING());
}

// Prints how many batches were written, then the error, whether it still captures, and what stopping gives.
void WriteBatches(Words words) {
  int error = 0;
  int batches = 0;
  for (; error == 0 && batches < Number(words[0]); batches += error == 0 ? 1 : 0) {
    for (int index = 0; index < 100; ++index) ASSAY_ZONE("zone");
    error = ASSAY_FLUSH();
  }
  { ASSAY_ZONE("last"); }
  Print(batches);
  Print(error);
  Print(ASSAY_IS_CAPTURING());
  Print(ASSAY_STOP());
}

// As a daemon might. Its own file then has every number that the capture's could have had.
void ReuseDescriptors(Words words) {
  const int own = open(words[0], O_WRONLY | O_CREAT, 0600);
  for (int descriptor = 3; descriptor < own; ++descriptor) dup2(own, descriptor);
  { ASSAY_ZONE("zone"); }
  Print(ASSAY_STOP());
  Print(write(3, "own", 3));
}

void EndMainThread(Words) {
  { ASSAY_ZONE("main"); }
  pthread_exit(nullptr);
}

struct OutsideMain {
  OutsideMain() noexcept { Mark("constructed"); }
  ~OutsideMain() { Mark("destroyed"); }
  static void Mark(const char* name) {
    if (secure_getenv("MARK_STATICS") != nullptr) ASSAY_MESSAGE("static", name);
  }
} const kOutsideMain;

}  // namespace

Table OfProcesses() {
  return {{"zone", Zone},
          {"wait-for-input", WaitForInput},
          {"fork", Fork},
          {"stop-then-exec", StopThenExec},
          {"start-at", StartAt},
          {"write-batches", WriteBatches},
          {"reuse-descriptors", ReuseDescriptors},
          {"end-main-thread", EndMainThread}};
}

}  // namespace scenarios
