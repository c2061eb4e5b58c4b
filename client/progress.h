#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "tuner/v1/status.pb.h"

namespace tuner {

// A running job's table, in at most `height` lines of at most `width` characters. When the tasks
// do not all fit, those that take the most time stay.
std::string RenderLive(const v1::JobStatus& job, size_t width, size_t height);

// Shows a running job on stderr: redrawn in place on a terminal, and otherwise as plain lines that
// grow rarer. Erases what it drew when destroyed.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Draw(""); }

  void Show(const v1::JobStatus& job);
  // A message that stays.
  void Say(std::string_view message);

 private:
  void Draw(const std::string& frame);

  bool on_terminal_;
  size_t lines_drawn_ = 0;

  std::chrono::steady_clock::time_point next_line_;
  std::chrono::seconds interval_{2};
};

}  // namespace tuner
