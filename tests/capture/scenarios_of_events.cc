#include <assay/capture.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "scenarios.h"

namespace scenarios {
namespace {

void PrintClock() { Print(std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count()); }

void EveryKind(Words) {
  Print(getpid());
  ASSAY_THREAD_NAME("first");
  ASSAY_ZONE("outer");
  ASSAY_COUNTER("level", 3);
  ASSAY_MESSAGE("net", "connected");
  ASSAY_FLOW("sent", 7);
  std::thread([] {
    pthread_setname_np(pthread_self(), "second");
    ASSAY_ZONE("inner");
    ASSAY_COUNTER("level", -0.5);
    ASSAY_FLOW("passed", 7);
  }).join();
  ASSAY_FLOW_END("received", 7);
  ASSAY_FLOW("sent again", 7);
  ASSAY_FLOW_END("received again", 7);
}

void Graphics(Words) {
  ASSAY_SHADER_SOURCE(0, std::string(1'000'000, 's'));
  for (int stage = ASSAY_STAGE_VERTEX; stage <= ASSAY_STAGE_MESH; ++stage)
    ASSAY_BIND_SHADER(static_cast<assay_stage>(stage), stage);
  ASSAY_DRAW("ground", 1, 2, UINT64_MAX);
  ASSAY_SET_CONTEXT(0);
  ASSAY_BIND_SHADER(ASSAY_STAGE_VERTEX, 9);
  ASSAY_UNBIND_SHADER(ASSAY_STAGE_FRAGMENT);
  ASSAY_DRAW("", 0, 0, 0);
  ASSAY_FRAME();
  ASSAY_CLEAR_CONTEXT();
  ASSAY_UNBIND_SHADER(ASSAY_STAGE_MESH);
}

void Names(Words) {
  std::string reused = "before";
  ASSAY_ZONE_BEGIN(reused.c_str());
  std::ranges::fill(reused, 'x');
  ASSAY_ZONE_END();
  { ASSAY_ZONE(reused); }
  { ASSAY_ZONE(std::string_view("a part of it").substr(2, 4)); }
  { ASSAY_ZONE(static_cast<const char*>(nullptr)); }
  { ASSAY_ZONE(std::string(4096, 'a')); }
  std::string long_text;
  while (long_text.size() <= 4096) long_text += "€";
  { ASSAY_ZONE(long_text); }
  ASSAY_MESSAGE(long_text, long_text);
}

// Each is numbered, and they are written as they come, so none is dropped.
void NumberedZones(Words words) {
  for (int index = 0; index < Number(words[0]); ++index) {
    ASSAY_ZONE(std::to_string(index));
    if (index % 100 == 0) ASSAY_FLUSH();
  }
}

// Prints the clock before, inside and after each zone.
void TimedZones(Words) {
  for (int index = 0; index < 20; ++index) {
    PrintClock();
    ASSAY_ZONE_BEGIN("timed");
    std::this_thread::sleep_for(std::chrono::milliseconds(index % 4 * 3));
    PrintClock();
    ASSAY_ZONE_END();
    PrintClock();
  }
}

// As fast as it can, in random shapes. A zone is named by its depth. Prints the events between two times.
void Flood(Words words) {
  std::mt19937 random(1);
  int events = 0;
  int depth = 0;
  PrintClock();
  ASSAY_ZONE_BEGIN("all");
  for (const int wanted = Number(words[0]); events < wanted || depth > 0; ++events) {
    if (depth > 0 && (events >= wanted || depth == 9 || random() % 2 == 0)) {
      ASSAY_ZONE_END();
      --depth;
    } else {
      // Lengths differ, so that a short one may fit inside a long one that was dropped.
      ASSAY_ZONE_BEGIN(std::to_string(++depth) + std::string(random() % 200, ' '));
    }
  }
  ASSAY_SHADER_SOURCE(1, "waits for room");
  ASSAY_ZONE_END();
  Print(events + 3);
  PrintClock();
}

void Unbalanced(Words words) {
  for (const char step : std::string_view(words[0])) step == '(' ? ASSAY_ZONE_BEGIN("zone") : ASSAY_ZONE_END();
}

// Each thread has ended before the writer first sees it, or soon after.
void ShortThreads(Words words) {
  struct LastWords {
    ~LastWords() { ASSAY_ZONE("while exiting"); }
  };
  for (int round = 0; round < Number(words[0]) / 4; ++round) {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([] {
        static thread_local const LastWords last_words;
        ASSAY_ZONE("job");
      });
    }
  }
}

void TwoCaptures(Words words) {
  ASSAY_THREAD_NAME("named before");
  ASSAY_SET_CONTEXT(5);
  ASSAY_ZONE_BEGIN("before");
  Print(ASSAY_IS_CAPTURING());
  for (const char* const path : words) {
    Print(ASSAY_START(path, nullptr));
    Print(ASSAY_START(path, nullptr));
    Print(ASSAY_IS_CAPTURING());
    ASSAY_ZONE_END();
    ASSAY_DRAW(path, 0, 0, 0);
    Print(ASSAY_STOP());
    ASSAY_ZONE_BEGIN("between");
  }
  Print(ASSAY_STOP());
}

// Captures come and go while other threads record.
void Restarts(Words words) {
  std::atomic<int> rounds = 0;
  std::vector<std::jthread> threads(2);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++rounds) {
        ASSAY_SHADER_SOURCE(1, "source");
        for (int index = 0; index < 20; ++index) ASSAY_ZONE("busy");
        std::this_thread::sleep_for(std::chrono::microseconds(50));
      }
    });
  }
  const assay_options options = {.sample_hertz = 1000};
  for (const char* const path : words) {
    Print(ASSAY_START(path, &options));
    for (const int until = rounds + 8; rounds < until;) std::this_thread::yield();
    Print(ASSAY_STOP());
  }
}

}  // namespace

Table OfEvents() {
  return {{"every-kind", EveryKind},
          {"graphics", Graphics},
          {"names", Names},
          {"numbered-zones", NumberedZones},
          {"timed-zones", TimedZones},
          {"flood", Flood},
          {"unbalanced", Unbalanced},
          {"short-threads", ShortThreads},
          {"two-captures", TwoCaptures},
          {"restarts", Restarts}};
}

}  // namespace scenarios
