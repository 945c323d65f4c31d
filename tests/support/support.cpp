#include "tests/support/support.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>

#include "base/error.h"
#include "tests/support/background.h"

namespace unseen::testing {

ScratchDir::ScratchDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "unseen-test-XXXXXX";
  require(mkdtemp(pattern.data()) != nullptr, "cannot make {}", pattern);
  path_ = pattern;
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

Path sample_path(const Path& name) {
  const char* const root = std::getenv("UNSEEN_SAMPLES");
  return Path(root != nullptr ? root : "../shared") / name;
}

Path unseen_executable() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / "unseen";
}

pid_t start_program(const std::vector<std::string>& words, const Path& streams) {
  const Path out = streams / "out", err = streams / "err";
  posix_spawn_file_actions_t redirects;
  posix_spawn_file_actions_init(&redirects);
  posix_spawn_file_actions_addopen(&redirects, 1, out.c_str(), O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&redirects, 2, err.c_str(), O_WRONLY | O_CREAT, 0600);
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (const std::string& word : words) argv.push_back(const_cast<char*>(word.c_str()));
  argv.push_back(nullptr);
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &redirects, nullptr, argv.data(), environ);
  posix_spawn_file_actions_destroy(&redirects);
  require(error == 0, "cannot start {}", words[0]);
  return child;
}

Outcome wait_for_program(pid_t child, const Path& streams) {
  int status = 0;
  waitpid(child, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          read_file(streams / "out"), read_file(streams / "err")};
}

Outcome run_program(const std::vector<std::string>& words) {
  const ScratchDir streams;
  return wait_for_program(start_program(words, streams.path()), streams.path());
}

Outcome run_unseen(std::vector<std::string> words) {
  words.insert(words.begin(), unseen_executable());
  return run_program(words);
}

}  // namespace unseen::testing
