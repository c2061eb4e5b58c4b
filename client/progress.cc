#include "client/progress.h"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <numeric>

#include "client/figures.h"
#include "client/phrases.h"
#include "client/table.h"
#include "client/terminal.h"
#include "common/data/names.h"

namespace tuner {
namespace {

constexpr std::chrono::seconds kLongestInterval(60);

bool CanRedraw() {
  const char* kind = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && kind != nullptr && std::string_view(kind) != "dumb";
}

// Their indices, in the job's order.
std::vector<int> HeaviestTasks(const v1::JobStatus& job, size_t count) {
  std::vector<int> indices(job.tasks_size());
  std::iota(indices.begin(), indices.end(), 0);
  std::ranges::stable_sort(indices, std::greater(), [&](int index) {
    return job.tasks(index).weight() * job.tasks(index).best().time_us();
  });
  indices.resize(count);
  std::ranges::sort(indices);
  return indices;
}

std::string PlainLine(const v1::JobStatus& job) {
  std::string line = DescribeJob(job);
  if (job.tasks_size() == 1 && job.tasks(0).has_best()) {
    line += "; best so far " + FormatTime(job.tasks(0).best().time_us());
  }
  const std::string failures = DescribeFailures(job);
  return Printable(failures.empty() ? line : line + "; " + failures);
}

}  // namespace

std::string RenderLive(const v1::JobStatus& job, size_t width, size_t height) {
  const auto line = [&](const std::string& text) { return Clip(Printable(text), width) + "\n"; };
  const size_t tasks = job.tasks_size();
  // The job's line and the header come before the tasks, and a count of hidden ones after.
  const size_t shown = tasks + 2 <= height ? tasks : std::max<size_t>(height, 3) - 3;
  if (shown == 0) return line(DescribeJob(job));

  Table table({"TASK", ">TRIALS", ">BASELINE", ">FASTEST", ">GFLOPS", "STATE", "FAILURES"});
  for (const int index : HeaviestTasks(job, shown)) {
    const v1::TaskStatus& task = job.tasks(index);
    table.Add({task.name(), fmt::to_string(task.trials()), FormatTime(task.baseline().time_us()),
               FormatTime(task.best().time_us()), FormatFigure(Gflops(task)),
               task.state() == v1::STATE_RUNNING ? "" : Name(task.state()),
               DescribeFailures(task)});
  }
  return line(DescribeJob(job)) + table.Render(width) +
         (shown < tasks ? line("and " + Count(tasks - shown, "more task")) : "");
}

Progress::Progress() : on_terminal_(CanRedraw()) {}

void Progress::Show(const v1::JobStatus& job) {
  if (on_terminal_) {
    winsize window{};
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) != 0 || window.ws_row < 2 || window.ws_col < 2) {
      window = {.ws_row = 24, .ws_col = 80};
    }
    // The cursor rests on a line of its own.
    Draw(RenderLive(job, window.ws_col - 1, window.ws_row - 1));
  } else if (const auto now = std::chrono::steady_clock::now(); now >= next_line_) {
    Tell(PlainLine(job));
    next_line_ = now + interval_;
    interval_ = std::min(interval_ * 3 / 2, kLongestInterval);
  }
}

void Progress::Say(std::string_view message) {
  Draw("");
  Tell(message);
}

void Progress::Draw(const std::string& frame) {
  if (frame.empty() && lines_drawn_ == 0) return;
  // Erasing line by line, since some terminals save a screen that is cleared from its top corner.
  std::string text = "\r\x1b[K";
  for (size_t line = 0; line < lines_drawn_; ++line) text += "\x1b[A\x1b[K";
  // Wrapping is off meanwhile: a line of double-width characters would spoil the count of lines.
  text += "\x1b[?7l" + frame + "\x1b[?7h";
  std::fputs(text.c_str(), stderr);
  lines_drawn_ = std::ranges::count(frame, '\n');
}

}  // namespace tuner
