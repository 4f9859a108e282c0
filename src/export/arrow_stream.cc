#include "export/arrow_stream.h"

#include <algorithm>
#include <cerrno>
#include <exception>
#include <new>
#include <utility>

#include "export/arrow_abi.h"

namespace assay {
namespace {

constexpr size_t kArrowBatchRows = size_t{1} << 17;
constexpr int64_t kNullable = 2;

// What a schema or an array owns. A consumer may move a child out, which leaves it marked as released.
template <class Node, class Content>
struct ArrowOwner {
  explicit ArrowOwner(size_t child_count) : children(child_count) {
    for (Node& child : children) pointers.push_back(&child);
  }
  ArrowOwner(const ArrowOwner&) = delete;
  ArrowOwner& operator=(const ArrowOwner&) = delete;
  ~ArrowOwner() {
    for (Node& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  static Node Hand(std::unique_ptr<ArrowOwner> owner, Node node) {
    node.n_children = static_cast<int64_t>(owner->children.size());
    node.children = owner->pointers.data();
    node.private_data = owner.release();
    node.release = [](Node* self) {
      delete static_cast<ArrowOwner*>(self->private_data);
      self->release = nullptr;
    };
    return node;
  }

  Content content;
  std::vector<Node> children;
  std::vector<Node*> pointers;
};

using SchemaOwner = ArrowOwner<ArrowSchema, std::string>;
using ArrayOwner = ArrowOwner<ArrowArray, ArrowCells>;

ArrowArray MakeArray(std::unique_ptr<ArrayOwner> owner, size_t rows) {
  ArrowCells& cells = owner->content;
  const ArrowArray array = {.length = static_cast<int64_t>(rows),
                            .null_count = cells.nulls,
                            .n_buffers = static_cast<int64_t>(cells.buffers.size()),
                            .buffers = cells.buffers.data()};
  return ArrayOwner::Hand(std::move(owner), array);
}

class ArrowStream {
 public:
  explicit ArrowStream(ArrowSource source) : source_(std::move(source)) {}

  static ArrowStream& Of(ArrowArrayStream* stream) { return *static_cast<ArrowStream*>(stream->private_data); }

  // No exception may pass through a C interface.
  template <class Node>
  int Give(Node (ArrowStream::*make)(), Node* out) noexcept {
    try {
      *out = (this->*make)();
      return 0;
    } catch (const std::bad_alloc&) {
      return ENOMEM;
    } catch (const std::exception& error) {
      error_ = error.what();
      return EIO;
    }
  }

  const char* error() const { return error_.empty() ? "out of memory" : error_.c_str(); }

  ArrowSchema Schema() {
    auto table = std::make_unique<SchemaOwner>(source_.columns.size());
    for (size_t index = 0; const ArrowColumn& column : source_.columns) {
      auto field = std::make_unique<SchemaOwner>(0);
      field->content = column.name;
      const ArrowSchema schema = {.format = column.format, .name = field->content.c_str(), .flags = kNullable};
      table->children[index++] = SchemaOwner::Hand(std::move(field), schema);
    }
    return SchemaOwner::Hand(std::move(table), {.format = "+s", .name = ""});
  }

  ArrowArray NextBatch() {
    const RowRange rows = {next_row_, std::min(next_row_ + kArrowBatchRows, source_.rows)};
    if (rows.size() == 0) return {};
    next_row_ = rows.last;
    auto batch = std::make_unique<ArrayOwner>(source_.columns.size());
    batch->content.buffers = {nullptr};
    const auto read = [&](size_t column, size_t /*worker*/) {
      auto cells = std::make_unique<ArrayOwner>(0);
      cells->content = source_.columns[column].read(rows);
      batch->children[column] = MakeArray(std::move(cells), rows.size());
    };
    if (source_.workers != nullptr) {
      source_.workers->ForEach(source_.columns.size(), read);
    } else {
      for (size_t column = 0; column < source_.columns.size(); ++column) read(column, 0);
    }
    return MakeArray(std::move(batch), rows.size());
  }

 private:
  ArrowSource source_;
  size_t next_row_ = 0;
  std::string error_;
};

}  // namespace

void StartArrowStream(ArrowSource source, ArrowArrayStream* stream) {
  *stream = {
      .get_schema = [](ArrowArrayStream* self,
                       ArrowSchema* out) { return ArrowStream::Of(self).Give(&ArrowStream::Schema, out); },
      .get_next = [](ArrowArrayStream* self,
                     ArrowArray* out) { return ArrowStream::Of(self).Give(&ArrowStream::NextBatch, out); },
      .get_last_error = [](ArrowArrayStream* self) { return ArrowStream::Of(self).error(); },
      .release =
          [](ArrowArrayStream* self) {
            delete &ArrowStream::Of(self);
            self->release = nullptr;
          },
      .private_data = new ArrowStream(std::move(source)),
  };
}

}  // namespace assay
