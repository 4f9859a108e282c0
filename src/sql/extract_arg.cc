#include "sql/extract_arg.h"

#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "assay/error.h"
#include "model/tables.h"

namespace assay {
namespace {

// In SQLite, where EXTRACT_ARG comes from, every value has its own type. In DuckDB an expression has one, fixed when
// the query is bound. So the macro asks which type holds all of the key's values, picks a constant of that type, and
// lets the constant choose the overload. A key that the trace lacks gives an untyped NULL, which compares with
// anything.
//
// A macro's body is checked when it is created, when its parameter is no constant yet; hence the stand-in.
constexpr const char* kMacros = R"sql(
  CREATE MACRO assay_type_of(key) AS 1;
  CREATE MACRO extract_arg(arg_set_id, key) AS struct_extract(
      row(assay_arg(arg_set_id::BIGINT, key,
                    struct_extract(row(0::BIGINT, 0::HUGEINT, 0::DOUBLE, ''), coalesce(assay_type_of(key), 1)))),
      CASE WHEN assay_type_of(key) IS NOT NULL THEN 1 END);
  CREATE OR REPLACE MACRO assay_type_of(key) AS assay_arg_type(key);
  CREATE MACRO extract_arg_text(arg_set_id, key) AS assay_arg(arg_set_id::BIGINT, key, ''::VARCHAR);
)sql";

// The narrowest type that holds all of these, as its position in the row of constants above.
std::optional<int64_t> ResultTypeFor(uint8_t types) {
  const auto has = [&](ArgType type) { return (types >> static_cast<unsigned>(type) & 1U) != 0; };
  if (has(ArgType::kText)) return 4;
  if (has(ArgType::kReal)) return 3;
  if (has(ArgType::kUnsigned)) return 2;
  return has(ArgType::kSigned) || has(ArgType::kBool) ? std::optional(1) : std::nullopt;
}

// Calls `fill(values, row)` for each row with a key in the given column. A row for which that returns false, and any
// other row, is NULL.
template <class Filler>
void ForEachKey(duckdb_function_info info, duckdb_data_chunk input, size_t key_column, Vector& output,
                const Filler& fill) {
  Guarded(info, Duck().scalar_function_set_error, [&] {
    const auto& source = *static_cast<ArgumentSource*>(Duck().scalar_function_get_extra_info(info));
    const Vector keys(input, key_column);
    const size_t rows = Duck().data_chunk_get_size(input);
    const duckdb_string_t* looked_up = nullptr;
    KeyValues values;
    for (size_t row = 0; row < rows; ++row) {
      // The rows of a constant are the same to the byte.
      const duckdb_string_t* const key = keys.data<duckdb_string_t>() + row;
      if (!keys.IsNull(row) && (looked_up == nullptr || std::memcmp(key, looked_up, sizeof *key) != 0)) {
        values = source.ValuesOf(keys.Text(row));
        looked_up = key;
      }
      if (keys.IsNull(row) || !fill(values, row)) output.SetNull(row);
    }
  });
}

void ArgTypeFunction(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector result) {
  Vector output(result);
  ForEachKey(info, input, 0, output, [&](const KeyValues& values, size_t row) {
    const std::optional<int64_t> type = ResultTypeFor(values.types());
    output.data<int64_t>()[row] = type.value_or(0);
    return type.has_value();
  });
}

template <duckdb_type kType>
bool Store(const Arg& arg, Vector& output, size_t row) {
  const std::optional<Number> number = arg.number();
  if constexpr (kType == DUCKDB_TYPE_VARCHAR) {
    const std::optional<std::string> text = DisplayValue(arg);
    if (text) output.SetText(row, *text);
    return text.has_value();
  } else if constexpr (kType == DUCKDB_TYPE_DOUBLE) {
    if (number) output.data<double>()[row] = number->AsDouble();
  } else if constexpr (kType == DUCKDB_TYPE_HUGEINT) {
    if (number) output.SetWideInteger(row, number->AsInteger().value_or(0));
  } else {
    if (number) output.data<int64_t>()[row] = static_cast<int64_t>(number->bits);
  }
  return number.has_value();
}

template <duckdb_type kType>
void ArgFunction(duckdb_function_info info, duckdb_data_chunk input, duckdb_vector result) {
  Vector output(result);
  const Vector sets(input, 0);
  ForEachKey(info, input, 1, output, [&](const KeyValues& values, size_t row) {
    const int64_t set = sets.data<int64_t>()[row];
    if (sets.IsNull(row) || !std::in_range<uint32_t>(set)) return false;
    const Arg* const arg = values.Find(ArgSetId::At(static_cast<size_t>(set)));
    return arg != nullptr && Store<kType>(*arg, output, row);
  });
}

struct Overload {
  std::vector<duckdb_type> parameters;
  duckdb_type result;
  duckdb_scalar_function_t function;
};

template <duckdb_type kType>
Overload ArgOverload() {
  return {{DUCKDB_TYPE_BIGINT, DUCKDB_TYPE_VARCHAR, kType}, kType, ArgFunction<kType>};
}

void Register(duckdb_connection connection, const char* name, const std::vector<Overload>& overloads,
              ArgumentSource& source) {
  const DuckDbApi& duck = Duck();
  const Owned<duckdb_scalar_function_set, &DuckDbApi::destroy_scalar_function_set> set(
      duck.create_scalar_function_set(name));
  for (const Overload& overload : overloads) {
    const Owned<duckdb_scalar_function, &DuckDbApi::destroy_scalar_function> function(duck.create_scalar_function());
    duck.scalar_function_set_name(*function, name);
    for (const duckdb_type parameter : overload.parameters)
      duck.scalar_function_add_parameter(*function, *TypeOf(parameter));
    duck.scalar_function_set_return_type(*function, *TypeOf(overload.result));
    duck.scalar_function_set_extra_info(*function, &source, nullptr);
    duck.scalar_function_set_function(*function, overload.function);
    duck.add_scalar_function_to_set(*set, *function);
  }
  if (duck.register_scalar_function_set(connection, *set) != DuckDBSuccess)
    throw Error(std::string("DuckDB refused ") + name);
}

}  // namespace

void DefineExtractArg(duckdb_connection connection, ArgumentSource& source) {
  Register(connection, "assay_arg_type", {{{DUCKDB_TYPE_VARCHAR}, DUCKDB_TYPE_BIGINT, ArgTypeFunction}}, source);
  Register(connection, "assay_arg",
           {ArgOverload<DUCKDB_TYPE_BIGINT>(), ArgOverload<DUCKDB_TYPE_HUGEINT>(), ArgOverload<DUCKDB_TYPE_DOUBLE>(),
            ArgOverload<DUCKDB_TYPE_VARCHAR>()},
           source);
  Execute(connection, kMacros);
}

}  // namespace assay
