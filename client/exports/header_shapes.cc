#include "client/exports/header_shapes.h"

#include <algorithm>

#include "client/exports/results.h"

namespace tuner {
namespace {

// A layer with up to this many M keeps a kernel for each. One with more has ranges.
constexpr size_t kMostFixed = 16;
// Each kernel costs the user's build a second or two.
constexpr size_t kMostKernels = 24;

using Layer = std::vector<const v1::Record*>;

int64_t RowsOf(const v1::Record* record) {
  return record->work().has_gemm() ? record->work().gemm().m() : 1;
}

bool CanOpenM(const v1::Work& work) {
  return work.has_gemm() && work.gemm().batch() <= 1 && !work.gemm().a().column_major();
}

// The same for work that one entry of the header can serve.
std::string LayerKey(const v1::Work& work) {
  if (work.has_convolution()) return "c" + work.convolution().SerializeAsString();
  v1::Gemm gemm = work.gemm();
  gemm.clear_open_m();
  if (CanOpenM(work)) gemm.clear_m();
  return "g" + gemm.SerializeAsString();
}

class Chooser {
 public:
  Chooser(const v1::DeviceProfile& profile, bool untuned) : untuned_(untuned) {
    *request_.mutable_profile() = profile;
  }

  void AddLayer(Layer layer) {
    std::ranges::stable_sort(layer, {}, RowsOf);
    const bool open = CanOpenM(layer[0]->work()) && (RowsOf(layer[0]) != RowsOf(layer.back()) ||
                                                     layer[0]->work().gemm().open_m());
    // The log of each library may have had the shape.
    layer.erase(std::ranges::unique(layer, {}, RowsOf).begin(), layer.end());
    std::erase_if(layer, [&](const v1::Record* record) {
      const bool lacks = !untuned_ && OwnBest(record->task()) == nullptr;
      if (lacks) lacking_.emplace_back(record, shapes_.size());
      return lacks;
    });
    HeaderShape& shape = shapes_.emplace_back(HeaderShape{layer.empty() ? nullptr : layer[0]});
    if (layer.empty()) return;
    if (untuned_ && open) layer = OnePerOctave(layer);
    // At an M that was tuned as a constant, that very kernel runs.
    for (const v1::Record* record : layer) {
      if (open && (untuned_ || record->work().gemm().open_m() || layer.size() > kMostFixed))
        continue;
      shape.ranges.push_back(
          {RowsOf(record), RowsOf(record), Request(*record, OwnBest(record->task()), false)});
    }
    if (open) AddOpenRanges(layer, shape);
  }

  HeaderContents Finish(const ExportSource& source, Omissions& omissions) {
    HeaderContents contents;
    std::vector<v1::Built> built;
    if (!request_.items().empty()) built = source.build(request_, contents.sources);
    std::vector<int> kept(built.size(), -1);
    for (size_t i = 0; i < built.size(); ++i) {
      if (!built[i].refused().empty()) {
        omissions.Add(*requested_for_[i], built[i].refused());
        continue;
      }
      kept[i] = static_cast<int>(contents.programs.size());
      contents.programs.push_back(std::move(built[i]));
    }
    for (HeaderShape& shape : shapes_) {
      Renumber(shape.ranges, kept);
      if (!shape.ranges.empty()) contents.shapes.push_back(shape);
    }
    for (const auto& [record, shape] : lacking_) {
      const std::vector<MRange>& ranges = shapes_[shape].ranges;
      if (ranges.empty() || ranges.back().last != kLargestM) {
        omissions.Add(*record, "none of our own kernels has a verified result");
      }
    }
    return contents;
  }

 private:
  static Layer OnePerOctave(const Layer& layer) {
    Layer kept;
    for (auto record = layer.rbegin(); record != layer.rend(); ++record) {
      if (kept.empty() || 2 * RowsOf(*record) <= RowsOf(kept[0]))
        kept.insert(kept.begin(), *record);
    }
    return kept;
  }

  // A range whose program was refused goes to its neighbour, if that leaves M open.
  void Renumber(std::vector<MRange>& ranges, const std::vector<int>& kept) const {
    std::vector<MRange> renumbered;
    int64_t next_open = 1;
    for (const MRange& range : ranges) {
      if (kept[range.kernel] < 0) continue;
      const bool open = request_.items(range.kernel).work().gemm().open_m();
      renumbered.push_back({open ? next_open : range.first, range.last, kept[range.kernel]});
      if (open) next_open = range.last + 1;
    }
    if (next_open > 1) renumbered.back().last = kLargestM;
    ranges = std::move(renumbered);
  }

  int Request(const v1::Record& record, const v1::Timed* timed, bool open) {
    v1::BuildRequest::Item& item = *request_.add_items();
    *item.mutable_work() = record.work();
    if (record.work().has_gemm()) item.mutable_work()->mutable_gemm()->set_open_m(open);
    if (!untuned_) *item.mutable_config() = timed->config();
    requested_for_.push_back(&record);
    return request_.items_size() - 1;
  }

  void AddOpenRanges(const Layer& layer, HeaderShape& shape) {
    std::map<std::string, int> numbers;
    std::vector<std::pair<const v1::Record*, const v1::Timed*>> kernels;
    const auto number = [&](const v1::Record* record, const v1::Timed* timed) {
      const std::string key =
          untuned_ ? std::to_string(RowsOf(record)) : timed->config().SerializeAsString();
      const auto [entry, is_new] = numbers.emplace(key, kernels.size());
      if (is_new) kernels.emplace_back(record, timed);
      return entry->second;
    };
    std::vector<TunedM> points;
    for (const v1::Record* record : layer) {
      const v1::Timed* best = OwnBest(record->task());
      TunedM& point = points.emplace_back(TunedM{RowsOf(record)});
      point.times[number(record, best)] = untuned_ ? 1 : best->time_us();
      for (const v1::Timed& finalist : record->task().finalists()) {
        if (untuned_ || IsLibrary(finalist.config())) continue;
        point.times.emplace(number(record, &finalist), finalist.time_us());
      }
    }
    std::map<int, int> requested;
    for (MRange range : ChooseRanges(points, kMostKernels)) {
      const auto [entry, is_new] = requested.emplace(range.kernel, 0);
      const auto [record, timed] = kernels[range.kernel];
      if (is_new) entry->second = Request(*record, timed, true);
      range.kernel = entry->second;
      shape.ranges.push_back(range);
    }
  }

  const bool untuned_;
  v1::BuildRequest request_;
  std::vector<const v1::Record*> requested_for_;
  std::vector<HeaderShape> shapes_;
  // With the index of its shape.
  std::vector<std::pair<const v1::Record*, size_t>> lacking_;
};

}  // namespace

HeaderContents ChooseContents(const ExportSource& source, const v1::DeviceProfile& profile,
                              bool untuned) {
  Omissions omissions;
  std::map<std::string, size_t> indices;
  std::vector<Layer> layers;
  for (const v1::Record& record : source.tasks) {
    if (!record.work().has_gemm() && !record.work().has_convolution()) {
      omissions.Add(record, "it is neither a GEMM nor a convolution");
      continue;
    }
    const auto [entry, is_new] = indices.emplace(LayerKey(record.work()), layers.size());
    if (is_new) layers.emplace_back();
    layers[entry->second].push_back(&record);
  }
  Chooser chooser(profile, untuned);
  for (Layer& layer : layers) chooser.AddLayer(std::move(layer));
  HeaderContents contents = chooser.Finish(source, omissions);
  omissions.Tell(source, contents.shapes.empty());
  return contents;
}

}  // namespace tuner
