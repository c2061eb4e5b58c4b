#include "client/model_timing.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <numeric>

#include "client/interrupt.h"
#include "common/base/statistics.h"
#include "common/base/stopwatch.h"

namespace tuner {
namespace {

// Measurements are queued back to back, in batches of about this long.
constexpr double kBatchMicroseconds = 1e5;
constexpr double kMostInABatch = 256;

constexpr int kProfileRounds = 15;
constexpr double kProfileSeconds = 2;
// What the host needs to queue a step and its two events, with room to spare.
constexpr double kQueueingMicroseconds = 20;

void CheckInterrupt() {
  if (Interrupts().stop_requested()) throw Interrupted();
}

double TimeOneRun(Device& device, Instance& instance) {
  device.Time([&] { instance.Run(); });
  return std::max(device.TakeTimes().at(0), 1.0);
}

// Untimed runs keep a GPU busy while what follows is queued, so launch latency stays out of it.
void Occupy(Device& device, Instance& instance, double runs) {
  if (device.info().profile().is_cpu()) return;
  for (int i = 0; i < std::min(runs, kMostInABatch); ++i) instance.Run();
}

std::vector<double> TimeOnDevice(Device& device, Instance& instance, const RunOptions& run) {
  const double batch =
      std::min(kBatchMicroseconds / (TimeOneRun(device, instance) * run.number), kMostInABatch);
  std::vector<double> times;
  while (times.size() < run.repeat) {
    CheckInterrupt();
    Occupy(device, instance, 1);
    for (int i = 0; i < batch && times.size() + i < run.repeat; ++i) {
      device.Time([&] {
        for (uint32_t count = 0; count < run.number; ++count) instance.Run();
      });
    }
    for (const double time : device.TakeTimes()) times.push_back(time / run.number);
  }
  return times;
}

std::vector<double> TimeOnHost(Instance& instance, std::span<const std::string_view> inputs,
                               const RunOptions& run) {
  std::vector<double> times;
  while (times.size() < run.repeat) {
    CheckInterrupt();
    const Stopwatch stopwatch;
    for (uint32_t count = 0; count < run.number; ++count) instance.Compute(inputs);
    times.push_back(1e6 * stopwatch.seconds() / run.number);
  }
  return times;
}

}  // namespace

RunTimes TimeRuns(Device& device, Instance& instance, std::span<const std::string_view> inputs,
                  const RunOptions& run) {
  const std::vector<double> times =
      run.end_to_end ? TimeOnHost(instance, inputs, run) : TimeOnDevice(device, instance, run);
  const double mean = std::accumulate(times.begin(), times.end(), 0.0) / run.repeat;
  double squares = 0;
  for (const double time : times) squares += (time - mean) * (time - mean);
  return {mean, Median(times), std::ranges::max(times), std::ranges::min(times),
          std::sqrt(squares / run.repeat)};
}

std::vector<LayerTime> ProfileLayers(Device& device, Instance& instance) {
  const std::vector<std::string>& labels = instance.labels();
  const double lead = kQueueingMicroseconds * labels.size() / TimeOneRun(device, instance);
  std::vector<std::vector<double>> samples(labels.size());
  const Stopwatch stopwatch;
  for (int round = 0; round < kProfileRounds; ++round) {
    CheckInterrupt();
    Occupy(device, instance, lead);
    instance.TimeSteps();
    const std::vector<double> times = device.TakeTimes();
    for (size_t step = 0; step < labels.size(); ++step) samples[step].push_back(times.at(step));
    if (stopwatch.seconds() > kProfileSeconds) break;
  }

  std::vector<LayerTime> layers;
  std::map<std::string, size_t> places;
  for (size_t step = 0; step < labels.size(); ++step) {
    const auto [place, is_new] = places.emplace(labels[step], layers.size());
    if (is_new) layers.push_back({.name = labels[step]});
    ++layers[place->second].steps;
    layers[place->second].time += Median(samples[step]);
  }
  std::ranges::stable_sort(layers, std::greater(), &LayerTime::time);
  return layers;
}

}  // namespace tuner
