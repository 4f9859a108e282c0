#include "sql/duckdb_api.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include "assay/error.h"

namespace assay {
namespace {

DuckDbApi Load() {
  void* const library = dlopen("libduckdb.so", RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    const char* const reason = dlerror();  // NOLINT(concurrency-mt-unsafe): glibc keeps it for each thread.
    throw Error(fmt::format("SQL needs DuckDB, in the lib folder beside the program's: {}", reason));
  }
  const auto find = [&](const char* name) {
    void* const function = dlsym(library, name);
    if (function == nullptr) throw Error(fmt::format("SQL needs DuckDB 1.4 or later, and this one has no {}", name));
    return function;
  };
  DuckDbApi api{};
#define ASSAY_FIND(name) api.name = reinterpret_cast<decltype(api.name)>(find("duckdb_" #name));
  ASSAY_DUCKDB_FUNCTIONS(ASSAY_FIND)
#undef ASSAY_FIND
  return api;
}

}  // namespace

const DuckDbApi& Duck() {
  static const DuckDbApi kApi = Load();
  return kApi;
}

Result Execute(duckdb_connection connection, const std::string& sql) {
  Result result;
  if (Duck().query(connection, sql.c_str(), result.address()) != DuckDBSuccess)
    throw Error(Duck().result_error(result.address()));
  return result;
}

void Vector::SetNull(size_t row) {
  if (validity_ == nullptr) {
    Duck().vector_ensure_validity_writable(vector_);
    validity_ = Duck().vector_get_validity(vector_);
  }
  validity_[row / 64] &= ~(uint64_t{1} << (row % 64));
}

std::string_view Vector::Text(size_t row) const {
  const auto& text = data<duckdb_string_t>()[row].value;
  const bool is_inline = text.inlined.length <= sizeof text.inlined.inlined;
  return {is_inline ? text.inlined.inlined : text.pointer.ptr, text.inlined.length};
}

Int128 Vector::WideInteger(size_t row) const {
  const duckdb_hugeint value = data<duckdb_hugeint>()[row];
  return Int128{value.upper} << 64 | value.lower;
}

void Vector::SetWideInteger(size_t row, Int128 value) const {
  data<duckdb_hugeint>()[row] = {static_cast<uint64_t>(value), static_cast<int64_t>(value >> 64)};
}

}  // namespace assay
