#include "common/base/process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "common/base/error.h"

namespace tuner {
namespace {

std::vector<char*> Pointers(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> Environment(const SpawnOptions& options) {
  const std::map<std::string, std::string>& changes = options.environment;
  std::vector<std::string> entries;
  for (char** entry = environ; options.inherits_environment && *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, strcspn(*entry, "=")))) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : changes) entries.push_back(name + "=" + value);
  return entries;
}

}  // namespace

pid_t Spawn(const std::vector<std::string>& arguments, const SpawnOptions& options) {
  if (access(arguments.front().c_str(), X_OK) != 0) ThrowErrno("cannot run " + arguments.front());
  const std::vector<std::string> environment = Environment(options);
  const std::vector<char*> argv = Pointers(arguments);
  const std::vector<char*> envp = Pointers(environment);

  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  std::map<int, int> wanted = options.descriptors;
  for (int standard = 0; standard <= 2; ++standard) wanted.emplace(standard, null.get());
  // Copies above every target, so that placing one descriptor cannot close another's source.
  const int first_unused = wanted.rbegin()->first + 1;
  std::map<int, Descriptor> copies;
  for (const auto& [target, source] : wanted) {
    copies[target] = Descriptor(fcntl(source, F_DUPFD_CLOEXEC, first_unused));
  }

  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) ThrowErrno("cannot start " + arguments.front());
  if (child > 0) return child;

  // Other threads may have held locks at the fork: only async-signal-safe calls from here.
  if (options.dies_with_parent) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(127);
  }
  setsid();
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const auto& [target, copy] : copies) dup2(copy.get(), target);
  closefrom(first_unused);
  if (options.directory.empty() || chdir(options.directory.c_str()) == 0) {
    execve(argv.front(), argv.data(), envp.data());
  }
  _exit(127);
}

std::string DescribeExit(int status) {
  if (WIFSIGNALED(status)) {
    return fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  }
  return fmt::format("exit status {}", WEXITSTATUS(status));
}

}  // namespace tuner
