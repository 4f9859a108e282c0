#pragma once

#include <array>
#include <cstdint>
#include <protozero/pbf_reader.hpp>
#include <string_view>
#include <vector>

#include "base/schemas/pprof.h"
#include "model/ledger.h"

// The outermost level of a pprof profile. Its fields come in any order and refer to each other, so all are found
// before any is decoded.
namespace assay::profiles {

struct ProfileField {
  std::string_view whole;  // With its tag.
  uint64_t offset;

  // Positioned at the field's value.
  protozero::pbf_reader Open() const;
};

// By field number, each in the order of the file.
using ProfileFields = std::array<std::vector<ProfileField>, pprof::profile::kDocUrl + 1>;

// Whether the bytes start with what only a profile would have. They may stop anywhere.
bool StartsWithProfileFields(std::string_view bytes);

// Enters damage and unknown fields in the ledger. The bytes of the fields that it returns are left to the caller.
ProfileFields FindProfileFields(std::string_view bytes, Ledger& ledger);

// protozero only asserts that a field is of the type asked for. These throw, as it does for all other damage.
uint64_t ReadInteger(protozero::pbf_reader& reader);
std::string_view ReadBytes(protozero::pbf_reader& reader);
protozero::pbf_reader ReadMessage(protozero::pbf_reader& reader);
// Packed or not.
void AppendIntegers(protozero::pbf_reader& reader, std::vector<uint64_t>& values);

// The fields 1 to 7 of a message, by number, for those that are integers. One that is absent is 0.
using IntegerFields = std::array<uint64_t, 8>;
IntegerFields ReadIntegerFields(protozero::pbf_reader message);

// Runs `decode` on the field's value and enters its bytes in the ledger. Returns false, with a finding, if it throws.
template <class Decoder>
bool DecodeField(const ProfileField& field, std::string_view what, Ledger& ledger, const Decoder& decode) {
  try {
    protozero::pbf_reader reader = field.Open();
    decode(reader);
  } catch (const protozero::exception&) {
    ledger.bytes.damaged += field.whole.size();
    ledger.findings.Add(Code::kRecordUndecodable, {.offset = field.offset},
                        [&] { return std::string(what) + " is not valid protobuf"; });
    return false;
  }
  ledger.bytes.decoded += field.whole.size();
  return true;
}

}  // namespace assay::profiles
