#include "base/program.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "base/seekable_file.h"

namespace assay {
namespace {

std::string WrittenTo(const SeekableFile& file) {
  const std::shared_ptr<const SeekableFile> written = SeekableFile::Open(file.path());
  return written->Read(0, written->size());
}

}  // namespace

std::vector<char*> PointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

ProgramResult RunProgram(std::vector<std::string> words, std::vector<std::string> settings) {
  for (char** setting = environ; *setting != nullptr; ++setting) settings.emplace_back(*setting);
  const std::shared_ptr<const SeekableFile> output = SeekableFile::InMemory();
  const std::shared_ptr<const SeekableFile> complaints = SeekableFile::InMemory();
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, output->path().c_str(), O_WRONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, complaints->path().c_str(), O_WRONLY, 0);
  ProgramResult result;
  pid_t child = 0;
  result.error =
      posix_spawnp(&child, words[0].c_str(), &actions, nullptr, PointersTo(words).data(), PointersTo(settings).data());
  posix_spawn_file_actions_destroy(&actions);
  if (result.error == 0) TEMP_FAILURE_RETRY(waitpid(child, &result.status, 0));
  result.output = WrittenTo(*output);
  result.complaints = WrittenTo(*complaints);
  return result;
}

}  // namespace assay
