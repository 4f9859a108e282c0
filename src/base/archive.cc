#include "base/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>

#include <algorithm>
#include <clocale>
#include <exception>
#include <memory>

#include "base/text.h"

namespace assay {
namespace {

constexpr size_t kArchiveBlock = size_t{256} << 10;

// libarchive gives names in the encoding of the thread's locale, and none that it cannot hold.
class Utf8Locale {
 public:
  Utf8Locale() : own_(newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr)), previous_(uselocale(own_)) {}
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() {
    uselocale(previous_);
    if (own_ != nullptr) freelocale(own_);
  }

 private:
  locale_t own_;
  locale_t previous_;
};

class ArchiveReader {
 public:
  explicit ArchiveReader(Input& input) : input_(input), file_(input.AsPlainFile()) {
    archive_read_support_format_zip(archive_.get());
    archive_read_support_format_tar(archive_.get());
    archive_read_set_callback_data(archive_.get(), this);
    archive_read_set_read_callback(archive_.get(), [](archive*, void* self, const void** bytes) {
      return static_cast<ArchiveReader*>(self)->Supply(bytes);
    });
    // A zip file lists its members at its end.
    if (file_)
      archive_read_set_seek_callback(archive_.get(), [](archive*, void* self, la_int64_t offset, int whence) {
        return static_cast<ArchiveReader*>(self)->Seek(offset, whence);
      });
    Check(archive_read_open1(archive_.get()) >= ARCHIVE_WARN);
  }

  const std::optional<std::string>& damage() const { return damage_; }

  // The name of the next regular file.
  std::optional<std::string> Next() {
    const Utf8Locale locale;
    for (archive_entry* entry = nullptr; !damage_;) {
      const int status = archive_read_next_header(archive_.get(), &entry);
      if (!Check(status >= ARCHIVE_WARN) || status == ARCHIVE_EOF) break;
      if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) continue;
      const char* const name = archive_entry_pathname(entry);
      return name != nullptr ? RepairUtf8(name) : "a member without a name";
    }
    return std::nullopt;
  }

  // Of that file. A fault ends it.
  size_t Read(std::span<char> out, std::optional<StreamFault>& fault) {
    const la_ssize_t count = archive_read_data(archive_.get(), out.data(), out.size());
    if (failure_) std::rethrow_exception(failure_);
    if (count < 0) {
      fault = {is_drained_, "in the archive: " + Complaint()};
      return 0;
    }
    input_.CheckExpansion(expanded_ += count, input_.progress().file_bytes.value_or(input_.progress().bytes_read));
    return static_cast<size_t>(count);
  }

 private:
  std::string Complaint() const {
    const char* const text = archive_error_string(archive_.get());
    const std::string_view complaint = text != nullptr ? text : "it is damaged";
    return RepairUtf8(complaint.substr(0, complaint.find('\n')));
  }

  bool Check(bool is_good) {
    if (failure_) std::rethrow_exception(failure_);
    if (!is_good) damage_ = Complaint();
    return is_good;
  }

  // No exception may pass through libarchive.
  la_ssize_t Supply(const void** bytes) {
    try {
      if (file_) {
        chunk_.text.Truncate(0);
        file_->ReadAt(position_, chunk_.text.Extend(std::min<uint64_t>(kArchiveBlock, file_->size() - position_)));
        position_ += chunk_.text.size();
      } else {
        input_.Claim(kArchiveBlock, chunk_);
      }
    } catch (const std::exception&) {
      failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
    is_drained_ = chunk_.text.size() == 0;
    *bytes = chunk_.text.view().data();
    return static_cast<la_ssize_t>(chunk_.text.size());
  }

  la_int64_t Seek(la_int64_t offset, int whence) {
    const __int128_t base = whence == SEEK_SET ? 0 : whence == SEEK_CUR ? position_ : file_->size();
    position_ = static_cast<uint64_t>(std::clamp<__int128_t>(base + offset, 0, file_->size()));
    return static_cast<la_int64_t>(position_);
  }

  Input& input_;
  std::shared_ptr<const SeekableFile> file_;
  std::unique_ptr<archive, decltype(&archive_read_free)> archive_{archive_read_new(), archive_read_free};
  Chunk chunk_;
  uint64_t position_ = 0;
  uint64_t expanded_ = 0;
  bool is_drained_ = false;
  std::exception_ptr failure_;
  std::optional<std::string> damage_;
};

class MemberStream final : public Stream {
 public:
  explicit MemberStream(ArchiveReader& reader) : reader_(reader) {}

  std::optional<StreamFault> fault() const override { return fault_; }

 private:
  size_t ReadSome(std::span<char> out) override { return fault_ ? 0 : reader_.Read(out, fault_); }

  ArchiveReader& reader_;
  std::optional<StreamFault> fault_;
};

}  // namespace

bool IsArchive(Input& input) {
  using namespace std::string_view_literals;
  constexpr size_t kTarMagicAt = 257;
  const std::string_view head = input.Head(kTarMagicAt + 8);
  const std::string_view tar_magic = head.substr(std::min(kTarMagicAt, head.size()));
  return head.starts_with("PK\3\4") || head.starts_with("PK\5\6") || tar_magic == "ustar  \0"sv ||
         tar_magic.starts_with("ustar\0"sv);
}

std::optional<std::string> ForEachMember(Input& archive, const std::function<void(Input& member)>& visit) {
  ArchiveReader reader(archive);
  while (const std::optional<std::string> name = reader.Next()) {
    Input member(fmt::format("{}/{}", archive.name(), name->substr(name->starts_with("./") ? 2 : 0)),
                 std::make_unique<MemberStream>(reader));
    visit(member);
  }
  // A compressed file has its checksum at its very end.
  for (Chunk rest; !archive.AsPlainFile() && archive.Claim(kArchiveBlock, rest);) {
  }
  const std::optional<StreamFault> fault = archive.fault();
  return fault ? fault->message : reader.damage();
}

}  // namespace assay
