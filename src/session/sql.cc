#include <fmt/core.h>

#include "analysis/caveats.h"
#include "assay/guarded_sql.h"
#include "session/state.h"

namespace assay {
namespace {

Report AnswerQuery(Database& database, const Trace& trace, std::string_view sql) {
  Report report = {.tables = database.Run(sql), .caveats = QueryCaveats(trace)};
  if (report.tables.empty()) report.tables.emplace_back();
  for (size_t index = 0; index + 1 < report.tables.size(); ++index)
    report.tables[index].key = fmt::format("rows_{}", index + 1);
  return WithSource(trace, std::move(report));
}

}  // namespace

Report Session::Query(std::string_view sql) {
  if (!state_->database) {
    state_->database = std::make_unique<Database>(state_->Detailed("SQL"), state_->workers);
    state_->open_database = state_->database.get();
  }
  return AnswerQuery(*state_->database, state_->trace, sql);
}

void Session::CancelQuery() {
  if (Database* database = state_->open_database) database->Cancel();
}

struct GuardedSql::State {
  const Trace& trace;
  Database database;
};

GuardedSql::GuardedSql(const Session& session, const SqlLimits& limits)
    : state_(new State{session.state_->trace, {session.state_->Detailed("SQL"), session.state_->workers, limits}}) {}
GuardedSql::GuardedSql(GuardedSql&&) noexcept = default;
GuardedSql& GuardedSql::operator=(GuardedSql&&) noexcept = default;
GuardedSql::~GuardedSql() = default;

Report GuardedSql::Query(std::string_view sql) { return AnswerQuery(state_->database, state_->trace, sql); }

void GuardedSql::Cancel() { state_->database.Cancel(); }

}  // namespace assay
