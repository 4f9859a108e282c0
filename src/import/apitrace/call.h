#pragma once

#include <absl/container/flat_hash_map.h>

#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/digest.h"

namespace assay::apitrace {

struct Signature {
  std::string name;
  std::vector<std::string> arguments;
  size_t index = 0;  // In order of appearance.
};

// What the file calls the numbers of an enum, the bits of a mask or the members of a structure.
struct Names {
  absl::flat_hash_map<uint64_t, std::string> by_number;
  std::vector<std::pair<std::string, uint64_t>> in_order;
};

enum class Kind : uint8_t {
  kAbsent,
  kNull,
  kBool,
  kNegative,
  kUnsigned,
  kFloat,
  kDouble,
  kText,
  kBlob,
  kEnum,
  kMask,
  kArray,
  kStruct,
  kPointer,
};

// The values of a call lie in one list, where an array or structure is followed by its items.
struct Node {
  Kind kind = Kind::kAbsent;
  uint32_t extent = 1;  // This node and all within it.
  uint64_t bits = 0;    // A number, or how many bytes or items there are.
  union {
    const Names* names = nullptr;
    size_t first_byte;  // A blob's bytes follow its digest.
  };
};

// A larger blob has only its size and digest.
inline constexpr size_t kLargestReadableBlob = 4096;

struct Blob {
  uint64_t size = 0;
  Digest digest;

  std::string Text() const;
};

// A view of one value of a call. Asked for what it is not, it gives zero or nothing.
class Value {
 public:
  class Iterator {
   public:
    Iterator(const Node* node, const char* bytes) : node_(node), bytes_(bytes) {}
    Value operator*() const { return {node_, bytes_}; }
    void operator++() { node_ += node_->extent; }
    bool operator==(const Iterator&) const = default;

   private:
    const Node* node_;
    const char* bytes_;
  };

  Value() = default;
  Value(const Node* node, const char* bytes) : node_(node), bytes_(bytes) {}

  Kind kind() const { return node_->kind; }
  explicit operator bool() const { return kind() != Kind::kAbsent; }

  // Integers, enums, masks and pointers. Negative ones wrap around.
  uint64_t Unsigned() const { return (kIntegers >> static_cast<int>(kind()) & 1) != 0 ? node_->bits : 0; }
  int64_t Signed() const { return static_cast<int64_t>(Unsigned()); }
  double Real() const;
  // Of a text or a small blob.
  std::string_view Bytes() const;
  Blob AsBlob() const;

  // The items of an array or structure.
  size_t size() const { return node_->extent > 1 ? node_->bits : 0; }
  Iterator begin() const { return {node_ + 1, bytes_}; }
  Iterator end() const { return {node_ + node_->extent, bytes_}; }
  // Only where no item has items of its own.
  Value operator[](size_t item) const {
    return item < size() && node_->extent == size() + 1 ? Value(node_ + 1 + item, bytes_) : Value();
  }

  // Exact, and the same for equal numbers of any type. An array of one is written as its item.
  void AppendTo(std::string& text) const;
  std::string Text() const;
  // Folds it into a running digest, faster than its text would be.
  void MixInto(Digest& digest) const;

 private:
  static constexpr Node kNothing{};
  static constexpr uint32_t kIntegers = 1U << static_cast<int>(Kind::kBool) | 1U << static_cast<int>(Kind::kNegative) |
                                        1U << static_cast<int>(Kind::kUnsigned) | 1U << static_cast<int>(Kind::kEnum) |
                                        1U << static_cast<int>(Kind::kMask) | 1U << static_cast<int>(Kind::kPointer);

  const Node* node_ = &kNothing;
  const char* bytes_ = nullptr;
};

struct Call {
  static constexpr uint32_t kNoNode = ~uint32_t{0};

  size_t size() const { return arguments.size(); }
  Value operator[](size_t argument) const { return argument < size() ? At(arguments[argument]) : Value(); }
  Value Last() const { return (*this)[size() - 1]; }
  // In any case of letters, as extensions differ in that.
  Value Named(std::string_view name) const;
  Value Result() const { return At(result); }
  Value At(uint32_t node) const { return node == kNoNode ? Value() : Value(&nodes[node], bytes.data()); }
  size_t Memory() const { return nodes.size() * sizeof(Node) + bytes.size(); }

  const Signature* signature = nullptr;
  uint64_t number = 0;
  uint64_t thread = 0;
  uint64_t offset = 0;
  uint64_t encoded_size = 0;
  bool is_fake = false;
  uint32_t result = kNoNode;
  std::vector<uint32_t> arguments;
  std::vector<Node> nodes;
  std::string bytes;
};

// The shortest text that reads back as the same number. Whole numbers are written as integers.
void AppendNumber(std::string& text, float number);
void AppendNumber(std::string& text, double number);

// Appends "(a, b)", or just "a" if `count` is 1.
template <class AppendItem>
void AppendTuple(std::string& text, size_t count, const AppendItem& append_item) {
  if (count != 1) text += '(';
  for (size_t item = 0; item < count; ++item) {
    if (item > 0) text += ", ";
    append_item(item);
  }
  if (count != 1) text += ')';
}

}  // namespace assay::apitrace
