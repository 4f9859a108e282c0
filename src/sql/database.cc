#include "sql/database.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <deque>
#include <filesystem>
#include <string>
#include <utility>

#include "assay/error.h"
#include "base/text.h"
#include "model/tables.h"
#include "sql/duckdb_api.h"
#include "sql/extract_arg.h"
#include "sql/result_table.h"
#include "sql/table_function.h"

namespace assay {
namespace {

// What brings the dialect closer to Perfetto's, which is SQLite's.
constexpr const char* kPrelude = R"sql(
  SET integer_division = true;
  SET default_null_order = 'nulls_first_on_asc_last_on_desc';
  CREATE MACRO iif(condition, yes, no) AS CASE WHEN condition THEN yes ELSE no END;
  CREATE MACRO trace_start() AS (SELECT start_ts FROM trace_bounds);
  CREATE MACRO trace_end() AS (SELECT end_ts FROM trace_bounds);
  CREATE MACRO trace_dur() AS (SELECT end_ts - start_ts FROM trace_bounds);
  CREATE VIEW perf_sample AS SELECT id, ts, utid, cpu, callsite_id FROM sample;
  CREATE VIEW thread_slice AS
    SELECT slice.* EXCLUDE (cat, slice_id), track.name AS track_name, utid, thread.name AS thread_name, tid,
           is_main_thread, upid, pid, process.name AS process_name
    FROM slice JOIN thread_track track ON track.id = slice.track_id JOIN thread USING (utid) JOIN process USING (upid);
  CREATE VIEW process_slice AS
    SELECT slice.* EXCLUDE (cat, slice_id), track.name AS track_name, upid, pid, process.name AS process_name
    FROM slice JOIN process_track track ON track.id = slice.track_id JOIN process USING (upid);
)sql";

constexpr const char* kGuards = R"sql(
  SET memory_limit = '{}B';
  SET temp_directory = '';
  SET autoload_known_extensions = false;
  SET allow_community_extensions = false;
  SET allow_persistent_secrets = false;
  SET enable_external_access = false;
  SET disabled_filesystems = 'LocalFileSystem';
  SET lock_configuration = true;
)sql";

// For errors that Perfetto's dialect leads to. The first part is in lower case.
constexpr auto kHints = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"struct_extract needs to be a constant", "EXTRACT_ARG takes a constant key; EXTRACT_ARG_TEXT takes any"},
    {"near \"include\"", "Perfetto's modules are not here, and thread_slice and process_slice need no INCLUDE"},
    {"near \"perfetto\"", "use CREATE TABLE, CREATE VIEW or CREATE MACRO"},
    {"name ancestor_slice does not exist", "follow slice.parent_id, using WITH RECURSIVE"},
    {"name descendant_slice does not exist", "follow slice.parent_id, using WITH RECURSIVE"},
    {"name stats does not exist", "what went wrong in loading is in the tables finding and loss"},
    {"overflow in multiplication of int32", "small literals have 32 bits; write 5::bigint * 1000000000"},
});

// Messages quote the trace's text, and may spell out a type that lists every name in it.
[[noreturn]] void Fail(std::string_view message) {
  constexpr size_t kLongestLine = 400;
  std::string shown;
  for (std::string_view rest = message; !rest.empty();) {
    std::string line(rest.substr(0, rest.find('\n')));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    if (const size_t first = line.find("ENUM('"), last = line.rfind("')"); first < last && last != std::string::npos) {
      line.replace(first, last + 2 - first, "VARCHAR");
    }
    shown += (shown.empty() ? "" : "\n") + Shorten(PrintableLines(line), kLongestLine);
  }
  const std::string lower_case = absl::AsciiStrToLower(shown);
  for (const auto& [symptom, hint] : kHints) {
    if (lower_case.find(symptom) != std::string::npos) shown += fmt::format("\nHint: {}.", hint);
  }
  throw Error(shown);
}

struct Engine {
  explicit Engine(size_t threads);

  Owned<duckdb_database, &DuckDbApi::close> database;
  Owned<duckdb_connection, &DuckDbApi::disconnect> connection;
  Owned<duckdb_connection, &DuckDbApi::disconnect> spare;  // Using the first would end a result that is streamed.
};

Engine::Engine(size_t threads) {
  const DuckDbApi& duck = Duck();
  Owned<duckdb_config, &DuckDbApi::destroy_config> config;
  duck.create_config(config.address());
  duck.set_config(*config, "threads", std::to_string(threads).c_str());
  duck.set_config(*config, "autoinstall_known_extensions", "false");
  // By default, large queries would spill into the current folder.
  std::error_code ignored;
  const auto spill =
      std::filesystem::temp_directory_path(ignored) / fmt::format("assay-{}-{}", getpid(), fmt::ptr(this));
  duck.set_config(*config, "temp_directory", spill.c_str());
  if (duck.open_ext(nullptr, database.address(), *config, nullptr) != DuckDBSuccess ||
      duck.connect(*database, connection.address()) != DuckDBSuccess ||
      duck.connect(*database, spare.address()) != DuckDBSuccess) {
    throw Error("cannot start DuckDB");
  }
}

}  // namespace

struct Database::State {
  // The engine calls into these, so they are destroyed after it.
  ArgumentSource arguments;
  std::optional<SqlLimits> limits;
  std::deque<TableFunction> tables;
  std::unique_ptr<Engine> engine;
};

Database::Database(const Trace& trace, const Workers& workers, const std::optional<SqlLimits>& limits)
    : state_(new State{.arguments = {trace, workers}, .limits = limits}) {
  const auto describe = [&] {
    for (TableSchema& schema : DescribeTables(trace, workers))
      state_->tables.emplace_back(std::move(schema), trace.dictionary);
  };
  workers.Both([&] { state_->engine = std::make_unique<Engine>(workers.size()); }, describe);

  duckdb_connection connection = *state_->engine->connection;
  std::string views;
  for (TableFunction& table : state_->tables) {
    table.Register(connection);
    views += fmt::format("CREATE VIEW \"{0}\" AS FROM assay_{0}();", table.name());
  }
  Execute(connection, views + kPrelude);
  DefineExtractArg(connection, state_->arguments);
  if (limits) Execute(connection, fmt::format(fmt::runtime(kGuards), limits->memory_bytes));
}

Database::~Database() = default;

std::vector<Table> Database::Run(std::string_view sql) {
  if (sql.find('\0') != std::string_view::npos || !IsValidUtf8(sql)) throw Error("the SQL is not UTF-8 text");
  const DuckDbApi& duck = Duck();
  duckdb_connection connection = *state_->engine->connection;
  Owned<duckdb_extracted_statements, &DuckDbApi::destroy_extracted> statements;
  const idx_t count = duck.extract_statements(connection, std::string(sql).c_str(), statements.address());
  if (const char* error = duck.extract_statements_error(*statements)) Fail(error);

  std::vector<Table> tables;
  for (idx_t index = 0; index < count; ++index) {
    Owned<duckdb_prepared_statement, &DuckDbApi::destroy_prepare> statement;
    if (duck.prepare_extracted_statement(connection, *statements, index, statement.address()) != DuckDBSuccess) {
      Fail(duck.prepare_error(*statement));
    }
    Result result;
    // A whole result would be held outside the limit on memory.
    const auto execute = state_->limits ? duck.execute_prepared_streaming : duck.execute_prepared;
    if (execute(*statement, result.address()) != DuckDBSuccess) Fail(duck.result_error(result.address()));
    if (duck.result_return_type(*result) != DUCKDB_RESULT_TYPE_QUERY_RESULT) continue;
    try {
      tables.push_back(
          ReadResult(*state_->engine->spare, std::move(result), state_->limits ? state_->limits->rows : SIZE_MAX));
    } catch (const Error& error) {
      Fail(error.what());
    }
  }
  return tables;
}

void Database::Cancel() { Duck().interrupt(*state_->engine->connection); }

}  // namespace assay
