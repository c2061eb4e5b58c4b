#include <fmt/format.h>

#include <algorithm>

#include "client/exports/exports.h"
#include "client/exports/results.h"
#include "client/formats/quoting.h"
#include "common/data/names.h"

namespace tuner {
namespace {

// Empty where it is not known.
std::string Figure(double figure) { return figure > 0 ? fmt::format("{:.6g}", figure) : ""; }

std::string TimeOf(const v1::Timed* timed) { return timed ? Figure(timed->time_us()) : ""; }

// As tune_gemm has them, where T is row-major.
std::string ShapeCells(const v1::Gemm& gemm) {
  return fmt::format("{}{},{},{},{},", gemm.a().column_major() ? 'N' : 'T',
                     gemm.b().column_major() ? 'N' : 'T', gemm.m(), gemm.n(), gemm.k());
}

}  // namespace

std::string ResultsCsv(const ExportSource& source) {
  const bool gemms = std::ranges::all_of(
      source.tasks, [](const v1::Record& record) { return record.work().has_gemm(); });
  std::string text = gemms ? "trans,M,N,K,TFLOPS,us,task," : "task,TFLOPS,us,";
  text +=
      "speedup,baseline,baseline_us,own_us,library_us,weight,state,timing,device,family,config\n";
  for (const v1::Record& record : source.tasks) {
    const v1::TaskStatus& task = record.task();
    // A leader that has had no playoff is no result.
    const v1::Timed best = task.state() == v1::STATE_DONE ? task.best() : v1::Timed();
    const double rate = best.time_us() > 0 ? 1 / best.time_us() : 0;
    const std::string speed = Figure(task.flops() * rate / 1e6) + "," + Figure(best.time_us());
    text += gemms ? ShapeCells(record.work().gemm()) + speed + "," + CsvCell(task.name())
                  : CsvCell(task.name()) + "," + speed;
    text +=
        fmt::format(",{},{},{},{},{},{},{},{},{},{},{}\n", Figure(task.baseline().time_us() * rate),
                    CsvCell(task.baseline_name()), TimeOf(&task.baseline()), TimeOf(OwnBest(task)),
                    TimeOf(LibraryBest(task)), task.weight(), Name(task.state()),
                    Name(task.timing()), CsvCell(task.device().profile().name()),
                    CsvCell(best.config().family()), CsvCell(Describe(best.config())));
  }
  return text;
}

}  // namespace tuner
