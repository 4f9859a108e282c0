#include "server/routes.h"

#include <chrono>

#include "base/text.h"
#include "server/panels.h"
#include "server/timeline_routes.h"

namespace assay::server {
namespace {

Reply DescribeProgress(const LoadProgress& progress) {
  return {JsonObject([&](Json& json) {
    json.Add("is_ready", false).Add("bytes_read", progress.bytes_read);
    if (progress.file_bytes) json.Add("file_bytes", *progress.file_bytes);
  })};
}

Reply DescribeTrace(const Subject& subject) {
  const Holdings& holds = subject.holds;
  const Report& verified = subject.verified;
  return {JsonObject([&](Json& json) {
    json.Add("is_ready", true).Add("name", Printable(holds.name));
    json.Add("format", std::get<std::string_view>(verified.fact("format")));
    json.Add("verdict", VerdictName(verified.verdict.value_or(Verdict::kUnmeasurable)));
    json.Add("findings", verified.table("findings").size()).Add("is_in_ticks", verified.timebase.is_in_ticks);
    if (holds.start_ns) json.Add("start", Time{*holds.start_ns}).Add("end", Time{*holds.end_ns});
    json.Add("has_slices", holds.slices).Add("has_samples", holds.samples);
    json.List("panels", ListPanels(subject), [&](std::string_view name) { json.Add(name); });
  })};
}

Reply Dispatch(Subject& subject, const Request& request) {
  const std::string& path = request.path;
  if (path == "/api/trace") return DescribeTrace(subject);
  if (path == "/api/tracks") return AnswerTracks(subject.view, request);
  if (path == "/api/viewport") return AnswerViewport(subject.view, request);
  if (path == "/api/overview") return AnswerOverview(subject.view, request);
  if (path == "/api/item") return AnswerItem(subject.view, request);
  if (path == "/api/locate") return AnswerLocate(subject.view, request);
  if (path == "/api/search") return AnswerSearch(subject.view, request);
  if (path == "/api/report") return AnswerPanel(subject, request);
  if (path != "/api/query" && path != "/api/cancel") return Refusal(404, "there is no " + Excerpt(path));
  if (request.method != "POST") return Refusal(405, "this takes a POST");
  if (path == "/api/query") return subject.console.Run(request.body);
  subject.console.Cancel();
  return {"{}"};
}

}  // namespace

void Routes::SetProgress(const LoadProgress& progress) {
  const std::scoped_lock lock(mutex_);
  progress_ = progress;
}

void Routes::SetSubject(std::unique_ptr<Subject> subject) {
  const std::scoped_lock lock(mutex_);
  subject_ = std::move(subject);
  settled_.notify_all();
}

void Routes::SetFailure(std::string message) {
  const std::scoped_lock lock(mutex_);
  failure_ = std::move(message);
  settled_.notify_all();
}

Reply Routes::Answer(const Request& request) {
  {
    std::unique_lock lock(mutex_);
    const auto is_settled = [&] { return subject_ || failure_; };
    if (request.path == "/api/trace" && !settled_.wait_for(lock, std::chrono::milliseconds(150), is_settled))
      return DescribeProgress(progress_);
    settled_.wait(lock, is_settled);
    if (failure_) return Refusal(422, *failure_);
  }
  try {
    return Dispatch(*subject_, request);
  } catch (const Error& error) {
    return Refusal(400, error.what());
  } catch (const std::bad_alloc&) {
    return Refusal(503, "out of memory");
  }
}

}  // namespace assay::server
