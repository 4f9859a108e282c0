#pragma once

#include <duckdb.h>

#include <cstdint>
#include <exception>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "assay/report.h"

// DuckDB takes 15 ms just to load, which is most of what a small trace may cost, so it is loaded on first use. These
// are the functions that Assay calls, without their "duckdb_".
// clang-format off
#define ASSAY_DUCKDB_FUNCTIONS(X) \
  X(add_scalar_function_to_set) X(append_data_chunk) X(appender_close) X(appender_create_ext) X(appender_destroy) \
  X(appender_error) X(bind_add_result_column) X(bind_get_extra_info) X(bind_set_cardinality) X(bind_set_error) \
  X(close) X(column_count) X(column_name) X(column_type) X(connect) X(create_config) X(create_enum_type) \
  X(create_logical_type) X(create_scalar_function) X(create_scalar_function_set) X(create_table_function) \
  X(data_chunk_get_size) X(data_chunk_get_vector) X(data_chunk_set_size) X(destroy_config) X(destroy_data_chunk) \
  X(destroy_extracted) X(destroy_logical_type) X(destroy_prepare) X(destroy_result) X(destroy_scalar_function) \
  X(destroy_scalar_function_set) X(destroy_table_function) X(disconnect) X(execute_prepared) \
  X(execute_prepared_streaming) X(extract_statements) \
  X(extract_statements_error) X(fetch_chunk) X(function_get_extra_info) X(function_get_init_data) \
  X(function_set_error) X(init_get_column_count) X(init_get_column_index) X(init_get_extra_info) X(init_set_error) \
  X(init_set_init_data) X(init_set_max_threads) X(interrupt) X(open_ext) X(prepare_error) \
  X(prepare_extracted_statement) X(query) X(register_scalar_function_set) X(register_table_function) \
  X(result_error) X(result_return_type) X(scalar_function_add_parameter) X(scalar_function_get_extra_info) \
  X(scalar_function_set_error) X(scalar_function_set_extra_info) X(scalar_function_set_function) \
  X(scalar_function_set_name) X(scalar_function_set_return_type) X(set_config) X(table_function_set_bind) \
  X(table_function_set_extra_info) X(table_function_set_function) X(table_function_set_init) \
  X(table_function_set_name) X(table_function_supports_projection_pushdown) X(vector_assign_string_element_len) \
  X(vector_ensure_validity_writable) X(vector_get_data) X(vector_get_validity) X(vector_size)
// clang-format on

namespace assay {

struct DuckDbApi {
#define ASSAY_DECLARE(name) decltype(&duckdb_##name) name;  // NOLINT(bugprone-macro-parentheses)
  ASSAY_DUCKDB_FUNCTIONS(ASSAY_DECLARE)
#undef ASSAY_DECLARE
};

// Throws Error if the library cannot be loaded.
const DuckDbApi& Duck();

// Holds one of DuckDB's objects, and destroys it with the given member of DuckDbApi.
template <class Handle, auto kDestroy>
class Owned {
 public:
  Owned() : Owned(Handle{}) {}
  explicit Owned(Handle handle) : handle_(handle), destroy_(Duck().*kDestroy) {}
  Owned(Owned&& other) noexcept : handle_(std::exchange(other.handle_, {})), destroy_(other.destroy_) {}
  Owned& operator=(Owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Owned() { destroy_(&handle_); }

  const Handle& operator*() const { return handle_; }
  Handle* address() { return &handle_; }

 private:
  Handle handle_;
  std::remove_cvref_t<decltype(Duck().*kDestroy)> destroy_;
};

using LogicalType = Owned<duckdb_logical_type, &DuckDbApi::destroy_logical_type>;
using Result = Owned<duckdb_result, &DuckDbApi::destroy_result>;

inline LogicalType TypeOf(duckdb_type type) { return LogicalType(Duck().create_logical_type(type)); }

// Runs Assay's own SQL. Throws Error if it fails.
Result Execute(duckdb_connection connection, const std::string& sql);

// No exception may pass through DuckDB's C interface.
template <class Info, class Body>
void Guarded(Info info, void (*set_error)(Info, const char*), const Body& body) {
  try {
    body();
  } catch (const std::exception& error) {
    set_error(info, error.what());
  }
}

// A vector of DuckDB's, to read or to fill.
class Vector {
 public:
  explicit Vector(duckdb_vector vector)
      : vector_(vector), data_(Duck().vector_get_data(vector)), validity_(Duck().vector_get_validity(vector)) {}
  Vector(duckdb_data_chunk chunk, size_t column) : Vector(Duck().data_chunk_get_vector(chunk, column)) {}

  template <class T>
  T* data() const {
    return static_cast<T*>(data_);
  }

  bool IsNull(size_t row) const { return validity_ != nullptr && (validity_[row / 64] >> (row % 64) & 1) == 0; }
  void SetNull(size_t row);

  std::string_view Text(size_t row) const;
  void SetText(size_t row, std::string_view text) {
    Duck().vector_assign_string_element_len(vector_, row, text.data(), text.size());
  }

  Int128 WideInteger(size_t row) const;
  void SetWideInteger(size_t row, Int128 value) const;

 private:
  duckdb_vector vector_;
  void* data_;
  uint64_t* validity_;
};

}  // namespace assay
