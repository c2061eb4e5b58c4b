#include <algorithm>
#include <deque>
#include <numeric>
#include <utility>

#include "common/library/cudnn_graph.h"
#include "common/library/steps.h"

namespace tuner {
namespace {

class CudnnSession {
 public:
  explicit CudnnSession(LibrarySite& site)
      : handle_(api.Make(api.create, api.destroy)), workspace_limit_(site.workspace_limit()) {}

  void* HandleOn(void* stream) {
    if (std::exchange(stream_, stream) != stream) api.Queue(api.set_stream, handle_.get(), stream);
    return handle_.get();
  }

  // Heuristics and plans are slow to make, so the latest graphs are kept with theirs.
  std::shared_ptr<CudnnGraph> GraphOf(const v1::Convolution& convolution, unsigned alignment) {
    constexpr size_t kKept = 64;
    const std::string key = fmt::format("{} {}", alignment, convolution.SerializeAsString());
    for (const auto& [kept, graph] : graphs_) {
      if (kept == key) return graph;
    }
    if (graphs_.size() == kKept) graphs_.pop_front();
    auto graph =
        std::make_shared<CudnnGraph>(api, handle_.get(), convolution, alignment, workspace_limit_);
    return graphs_.emplace_back(key, std::move(graph)).second;
  }

  const CudnnApi api;

 private:
  const LibraryHandle handle_;
  const size_t workspace_limit_;
  void* stream_ = nullptr;
  std::deque<std::pair<std::string, std::shared_ptr<CudnnGraph>>> graphs_;
};

class CudnnStep final : public LibraryStep {
 public:
  CudnnStep(LibrarySite& site, const v1::LibraryCall& call, const CallBuffers& buffers)
      : device_(site.device()),
        session_(site.Get<CudnnSession>()),
        pack_(session_.api, cudnn::kPack) {
    session_.HandleOn(device_.stream());
    std::vector<void*> addresses;
    unsigned alignment = 32;
    for (const std::string& name : CudnnGraph::BuffersOf(call.convolution())) {
      alignment = AlignmentOf(addresses.emplace_back(buffers(name)), alignment);
    }
    graph_ = session_.GraphOf(call.convolution(), alignment);
    plan_ = graph_->Find(call.solution());
    if (plan_ == nullptr) session_.api.RefuseSolution(call.solution());
    workspace_ = site.Workspace(plan_->workspace_bytes);
    std::vector<int64_t> ids(addresses.size());
    std::iota(ids.begin(), ids.end(), 1);
    pack_.SetAll(cudnn::kPackAddresses, addresses)
        .SetAll(cudnn::kPackIds, ids)
        .Set(cudnn::kPackWorkspace, workspace_->address())
        .Finalize();
  }

  void Run() override {
    session_.api.Queue(session_.api.execute, session_.HandleOn(device_.stream()),
                       plan_->descriptor.get(), pack_.get());
  }

  std::string solution() override { return plan_->name; }
  std::vector<std::string> Solutions() override { return graph_->Solutions(); }

 private:
  Device& device_;
  CudnnSession& session_;
  std::shared_ptr<CudnnGraph> graph_;
  // The graph's own.
  const CudnnGraph::Plan* plan_ = nullptr;
  std::shared_ptr<Memory> workspace_;
  CudnnDescriptor pack_;
};

}  // namespace

std::unique_ptr<LibraryStep> BindCudnn(LibrarySite& site, const v1::LibraryCall& call,
                                       const CallBuffers& buffers) {
  return std::make_unique<CudnnStep>(site, call, buffers);
}

}  // namespace tuner
