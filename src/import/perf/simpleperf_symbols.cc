#include "import/perf/simpleperf_symbols.h"

#include <algorithm>
#include <protozero/exception.hpp>
#include <protozero/pbf_reader.hpp>
#include <utility>
#include <vector>

#include "base/byte_reader.h"

namespace assay::perf {
namespace {

using protozero::pbf_reader;

constexpr uint32_t NumberField(uint32_t tag) { return protozero::tag_and_type(tag, protozero::pbf_wire_type::varint); }
constexpr uint32_t BytesField(uint32_t tag) {
  return protozero::tag_and_type(tag, protozero::pbf_wire_type::length_delimited);
}

std::string_view TakeView(pbf_reader& message) {
  const protozero::data_view view = message.get_view();
  return {view.data(), view.size()};
}

EmbeddedSymbols::Kind ToKind(uint64_t number) {
  return static_cast<EmbeddedSymbols::Kind>(std::min(number, static_cast<uint64_t>(EmbeddedSymbols::Kind::kOther)));
}

symbols::Symbol ParseSymbol(pbf_reader message) {
  symbols::Symbol symbol = {0, 0, {}};
  while (message.next()) {
    switch (message.tag_and_type()) {
      case NumberField(1): symbol.start = message.get_uint64(); break;
      case NumberField(2): symbol.end = message.get_uint64(); break;
      case BytesField(3): symbol.name = TakeView(message); break;
      default: message.skip();
    }
  }
  symbol.end += symbol.start;
  symbol.rank = symbol.start;
  return symbol;
}

uint64_t ParseLowestOffset(pbf_reader message) {
  return message.next(1, protozero::pbf_wire_type::varint) ? message.get_uint64() : 0;
}

}  // namespace

bool EmbeddedSymbols::Read(std::string_view feature) {
  ByteReader reader(features_.emplace_back(feature));
  try {
    while (!reader.rest().empty()) {
      const std::string_view bytes = reader.Take(reader.U32());
      std::string_view path;
      File file;
      std::vector<symbols::Symbol> list;
      for (pbf_reader message(bytes.data(), bytes.size()); message.next();) {
        switch (message.tag_and_type()) {
          case BytesField(1): path = TakeView(message); break;
          case NumberField(2): file.kind = ToKind(message.get_uint64()); break;
          case NumberField(3): file.lowest_address = message.get_uint64(); break;
          case BytesField(4): list.push_back(ParseSymbol(message.get_message())); break;
          case BytesField(6): file.lowest_offset = ParseLowestOffset(message.get_message()); break;
          default: message.skip();
        }
      }
      file.symbols = symbols::SymbolTable(std::move(list));
      if (reader.ok()) files_.try_emplace(std::string(path), std::move(file));
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return reader.ok();
}

bool EmbeddedSymbols::ReadOld(std::string_view feature) {
  for (ByteReader entries(features_.emplace_back(feature)); !entries.rest().empty();) {
    ByteReader reader(entries.Take(entries.U32()));
    const std::string_view path = reader.TakeText();
    File file = {.kind = ToKind(reader.U32()), .lowest_address = reader.U64()};
    std::vector<symbols::Symbol> list;
    for (uint32_t left = reader.U32(); left > 0 && reader.ok(); --left) {
      const uint64_t start = reader.U64();
      const uint32_t size = reader.U32();
      list.push_back({start, start + size, reader.TakeText(), start});
    }
    if (file.kind == Kind::kElf && reader.rest().size() >= 8) file.lowest_offset = reader.U64();
    if (!reader.ok()) return false;
    file.symbols = symbols::SymbolTable(std::move(list));
    files_.try_emplace(std::string(path), std::move(file));
  }
  return true;
}

const EmbeddedSymbols::File* EmbeddedSymbols::Find(const std::string& path) const {
  const auto found = files_.find(path);
  return found == files_.end() || found->second.symbols.empty() ? nullptr : &found->second;
}

}  // namespace assay::perf
