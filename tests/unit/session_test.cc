#include "assay/session.h"

#include <gtest/gtest.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "support.h"

namespace assay::test {
namespace {

constexpr std::string_view kTrace = R"([{"ph":"X","name":"work","pid":1,"tid":1,"ts":1,"dur":2}])";

TEST(Session, NoticesAFileThatChangesWhileItIsRead) {
  std::string events;
  while (events.size() < 200'000)
    events += R"({"ph":"i","ts":1})"
              "\n";
  const auto open_and_resize = [&](size_t size) {
    const TextFile file(events);
    const auto resize = [&](const LoadProgress& /*progress*/) { std::filesystem::resize_file(file.path(), size); };
    return Session::Open(file.path(), {.threads = 1, .chunk_bytes = 4096, .on_progress = resize}).Verify();
  };
  EXPECT_EQ(open_and_resize(events.size()).verdict, Verdict::kPass);
  const Report grown = open_and_resize(events.size() + 1);
  EXPECT_EQ(grown.verdict, Verdict::kFail);
  EXPECT_NE(std::get<std::string_view>(grown.table("places").At(0, "detail")).find("grew"), std::string_view::npos);
  EXPECT_THROW(open_and_resize(events.size() / 2), Error);
}

TEST(Session, AnswersThroughThePublicInterface) {
  const TextFile file(kTrace);
  uint64_t reported = 0;
  Session session = Session::Open(
      file.path(), {.details = true, .on_progress = [&](const LoadProgress& now) { reported = now.bytes_read; }});
  EXPECT_EQ(reported, kTrace.size());
  EXPECT_EQ(session.Verify().verdict, Verdict::kPass);
  EXPECT_TRUE(session.Top().table("rows").At(0, "total_ns") == Value(2000));
  EXPECT_TRUE(session.Query("select name from slice").table("rows").At(0, "name") == Value("work"));
  EXPECT_THROW(session.Top().table("no such table"), Error);
}

TEST(Session, RefusesSqlWithoutDetails) {
  const TextFile file(kTrace);
  EXPECT_THROW(Session::Open(file.path()).Query("select 1"), Error);
}

TEST(Session, AnswersOnlySchedIfAskedForNoMore) {
  const TextFile file(kTrace);
  const Session session = Session::Open(file.path(), {.purpose = Purpose::kSched});
  EXPECT_EQ(session.Sched().verdict, Verdict::kUnmeasurable);
  EXPECT_THROW(session.Top(), Error);
}

TEST(Session, LivesOnAfterACancelledQuery) {
  const TextFile file(kTrace);
  Session session = Session::Open(file.path(), {.details = true});
  session.Query("");
  std::atomic<bool> is_done = false;
  std::thread canceller([&] {
    for (; !is_done; std::this_thread::yield()) session.CancelQuery();
  });
  EXPECT_THROW(session.Query("select sum(hash(range)) from range(1000000000000000)"), Error);
  is_done = true;
  canceller.join();
  EXPECT_EQ(session.Query("from slice").table("rows").size(), 1);
}

}  // namespace
}  // namespace assay::test
