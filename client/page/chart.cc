#include "client/page/chart.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "client/phrases.h"

namespace tuner {
namespace {

constexpr double kLeft = 70;
constexpr double kRight = 690;
constexpr double kTop = 10;
constexpr double kBottom = 200;
// Dots that would share a square of this side are drawn once, which bounds a chart's size.
constexpr double kCell = 8;
constexpr int kTicks = 4;

// Time runs along x, and the logarithm of a run's time along y.
struct Axes {
  double X(double at_seconds) const { return std::lerp(kLeft, kRight, at_seconds / seconds); }
  double Y(double us) const {
    return std::lerp(kBottom, kTop, std::log(us / low_us) / std::log(high_us / low_us));
  }

  double seconds;
  double low_us;
  double high_us;
};

Markup Grid(const Axes& axes) {
  Markup grid;
  for (int tick = 0; tick <= kTicks; ++tick) {
    const double share = static_cast<double>(tick) / kTicks;
    const double us = axes.low_us * std::pow(axes.high_us / axes.low_us, share);
    grid += Html(R"(<path class="grid" d="M{0} {1:.0f}H{2}"/>)"
                 R"(<text x="{3}" y="{1:.0f}" dy="4" text-anchor="end">{4}</text>)"
                 R"(<text x="{5:.0f}" y="{6}" text-anchor="middle">{7}</text>)",
                 kLeft, axes.Y(us), kRight, kLeft - 8, FormatTime(us), axes.X(share * axes.seconds),
                 kBottom + 26, FormatDuration(share * axes.seconds));
  }
  return grid;
}

}  // namespace

Markup ProgressChart(std::span<const JobHistory::Pass> passes, double baseline_us, double seconds) {
  const auto [fastest, slowest] = std::ranges::minmax(passes, {}, &JobHistory::Pass::time_us);
  const double low_us = baseline_us > 0 ? std::min(fastest.time_us, baseline_us) : fastest.time_us;
  const Axes axes{std::max({seconds, passes.back().at_seconds, 1e-3}), low_us / 1.03,
                  std::max(slowest.time_us, baseline_us) * 1.03};
  Markup drawing = Grid(axes);

  std::set<std::pair<int, int>> cells;
  double best_us = passes.front().time_us;
  std::string steps =
      fmt::format("M{:.1f} {:.1f}", axes.X(passes.front().at_seconds), axes.Y(best_us));
  for (const JobHistory::Pass& pass : passes) {
    const double x = axes.X(pass.at_seconds);
    const double y = axes.Y(pass.time_us);
    if (y > axes.Y(best_us) + 0.2) {
      best_us = pass.time_us;
      steps += fmt::format("H{:.1f}V{:.1f}", x, y);
    }
    if (pass.number > 0 && cells.emplace(x / kCell, y / kCell).second) {
      drawing +=
          Html(R"(<circle cx="{:.0f}" cy="{:.0f}" r="3"><title>trial {}: {}</title></circle>)", x,
               y, pass.number, FormatTime(pass.time_us));
    }
  }
  if (baseline_us > 0) {
    drawing +=
        Html(R"(<path class="baseline" d="M{} {:.1f}H{}"/>)", kLeft, axes.Y(baseline_us), kRight);
  }
  return Html(R"(<svg viewBox="0 0 720 234" role="img" aria-label="Best time against wall time">)"
              R"({}<path class="best" d="{}H{}"/></svg>)",
              drawing, steps, kRight);
}

Markup Bar(double share) {
  return Html(R"(<span class="bar" style="width:{:.1f}%"></span>)",
              100 * std::clamp(share, 0.0, 1.0));
}

}  // namespace tuner
