#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/decimal.h"
#include "base/memory.h"
#include "base/workers.h"
#include "model/dictionary.h"
#include "model/ids.h"

namespace assay {

enum class ArgType : uint8_t { kNull, kBool, kSigned, kUnsigned, kReal, kText };

inline constexpr auto kArgTypeNames =
    std::to_array<std::string_view>({"null", "bool", "int", "uint", "real", "string"});

inline ArgType TypeOf(Number number) {
  using enum Number::Kind;
  return number.kind == kReal ? ArgType::kReal : number.kind == kSigned ? ArgType::kSigned : ArgType::kUnsigned;
}

class ArgSink;

// One flattened argument, such as "args.data.frames[0].url".
struct Arg {
  StringId key;
  ArgSetId set;
  uint32_t text_size;
  ArgType type;
  union {
    uint64_t bits;
    const char* text_data;
  };

  std::optional<Number> number() const;
  std::optional<std::string_view> text() const;
  // Hands the value on, under this key.
  void Report(std::string_view name, ArgSink& sink) const;
};
static_assert(sizeof(Arg) == 24);

// What an importer's decoder reports to.
class ArgSink {
 public:
  virtual ~ArgSink() = default;
  virtual void AddNull(std::string_view key) = 0;
  virtual void AddBool(std::string_view key, bool value) = 0;
  virtual void AddNumber(std::string_view key, Number value) = 0;
  // Copies the text, unless it is a part of the encoded arguments.
  virtual void AddText(std::string_view key, std::string_view text) = 0;
  // Says what those are, for the calls that follow. They last as long as the trace.
  virtual void SetEncoded(std::string_view /*encoded*/) {}
};

// Called from any thread. It must own what it refers to, as a merge keeps only the arguments of each trace.
using ArgDecoder = std::function<void(std::string_view encoded, ArgSink& sink)>;

// Makes a decoder for one thread, which reports at least this key, and is quicker than one that reports all.
using KeyDecoderMaker = std::function<ArgDecoder(std::string_view key)>;

// Reports one set's arguments. Of two with one key, the second holds. Called from any thread.
using ArgSetReader = std::function<void(ArgSetId set, ArgSink& sink)>;

// The arguments of a begin and of its end, as the input had them. Where both have a key, the second wins.
struct EncodedArgSet {
  const std::string_view* first;
  const std::string_view* second;
};

struct DecodedArguments {
  // Rows are in order of set.
  std::span<const Arg> Of(ArgSetId set) const;
  const Arg* Find(ArgSetId set, StringId key) const;

  Dictionary keys;
  std::vector<uint8_t> types_by_key;  // One bit for each ArgType that the key has anywhere.
  Column<Arg> rows;
  Column<uint32_t> first_row;  // For each set, and one more.
  Arena text;
};

// One key's value in each set.
class KeyValues {
 public:
  KeyValues() = default;
  KeyValues(const DecodedArguments& decoded, std::string_view key);

  // One bit for each ArgType that the key has anywhere.
  uint8_t types() const { return key_ ? decoded_->types_by_key[key_.index] : 0; }
  const Arg* Find(ArgSetId set) const { return key_ ? decoded_->Find(set, key_) : nullptr; }

 private:
  const DecodedArguments* decoded_ = nullptr;
  StringId key_;
};

// Arguments are most of a trace's bytes and most commands never look at them, so they stay encoded until one does.
class Arguments {
 public:
  Arguments();
  Arguments(std::unique_ptr<Arena> storage, Column<EncodedArgSet> sets, ArgDecoder decoder,
            KeyDecoderMaker key_decoders);
  Arguments(size_t sets, ArgSetReader reader);
  Arguments(Arguments&& other) noexcept;
  Arguments& operator=(Arguments&& other) noexcept;
  ~Arguments();

  size_t size() const;
  // One set, without decoding the others. An empty id has no arguments. Thread-safe.
  void Read(ArgSetId set, ArgSink& sink) const;

  // All sets. The first call does the work. Thread-safe.
  const DecodedArguments& Decode(const Workers& workers) const;
  // Decodes only this key, where that is quicker. Thread-safe.
  KeyValues ValuesOf(std::string_view key, const Workers& workers) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace assay
