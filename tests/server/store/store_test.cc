// Pruning, snapshots and formats, on a real database.

#include "server/store/store.h"

#include <gmock/gmock.h>

#include <ctime>

#include "server/store/pruning.h"
#include "server/store/snapshot.h"

namespace tuner {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class StoreTest : public testing::Test {
 protected:
  // A job of one task, whose kernel is a blob that holds `key`.
  uint64_t AddJob(const std::string& key, v1::State state, int trials) {
    v1::JobSpec spec;
    auto& source = *spec.add_work()->mutable_kernel()->mutable_kernel()->mutable_source();
    source.add_files()->set_content(blobs_.Put(key));
    v1::JobStatus status;
    status.set_state(state);
    status.add_tasks();
    const uint64_t job = store_.AddJob(spec, status);
    search_ = store_.JoinSearch(job, 0, key, "family", {}, false);
    v1::Trial trial;
    trial.mutable_verdict()->set_detail(std::string(500, 'x'));
    for (int i = 0; i < trials; ++i) store_.AddTrial(job, search_, trial);
    store_.Commit();
    return job;
  }

  void AgeBlobs() const {
    for (const fs::path& file : fs::directory_iterator(directory_.path() / "blobs")) {
      fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(2));
    }
  }

  // `meanwhile` runs before each step.
  Pruned PruneAll(const std::function<void()>& meanwhile = [] {}) {
    const StoreTurn turn = [&](const std::function<void(Store&)>& step) {
      meanwhile();
      step(store_);
      store_.Commit();
    };
    return Prune(path_, blobs_, turn, std::time(nullptr) + 1, false);
  }

  int64_t Ask(const char* sql) { return store_.database().Query(sql).Number(); }

  const TemporaryDirectory directory_;
  const fs::path path_ = directory_.path() / "tuner.db";
  Store store_{path_};
  BlobStore blobs_{directory_.path() / "blobs"};
  int64_t search_ = 0;
};

TEST_F(StoreTest, PruningKeepsWhatUnfinishedJobsAndWinnersNeed) {
  AddJob("cancelled", v1::STATE_CANCELLED, 2);
  const uint64_t won = AddJob("won", v1::STATE_DONE, 3);
  store_.SaveWinner("identity", won, search_, {});
  const uint64_t continued = AddJob("shared", v1::STATE_DONE, 4);
  const uint64_t paused = AddJob("shared", v1::STATE_PAUSED, 5);
  const uint64_t running = AddJob("running", v1::STATE_RUNNING, 6);
  AgeBlobs();

  const Pruned pruned = PruneAll();
  EXPECT_EQ(pruned.trials, 2 + 3);
  EXPECT_EQ(pruned.blobs.files, 2);
  EXPECT_THAT(store_.Jobs(), ElementsAre(continued, paused, running));
  EXPECT_EQ(Ask("SELECT count(*) FROM trials"), 4 + 5 + 6);
  EXPECT_EQ(Ask("SELECT count(*) FROM searches"), 3);
  EXPECT_EQ(store_.Winners().size(), 1);
}

TEST_F(StoreTest, PruningGivesTheSpaceBack) {
  AddJob("large", v1::STATE_DONE, 10'000);
  const uint64_t before = store_.database().Bytes();
  const Pruned pruned = PruneAll();
  EXPECT_LT(fs::file_size(path_), before / 20);
  EXPECT_NEAR(pruned.database_bytes, before - fs::file_size(path_), before / 100.0);
}

TEST_F(StoreTest, AJobThatGainsAnHeirDuringPruningStays) {
  const uint64_t old = AddJob("shared", v1::STATE_DONE, 3);
  const Pruned pruned = PruneAll([&] { AddJob("shared", v1::STATE_RUNNING, 0); });
  EXPECT_EQ(pruned.jobs, 0);
  EXPECT_EQ(store_.JobTrials(old, 0, 10).size(), 3);
}

TEST_F(StoreTest, AnInterruptedPruningShowsNoPartOfAJobAndTheNextFinishesIt) {
  const uint64_t job = AddJob("large", v1::STATE_DONE, 2500);
  int steps = 0;
  const auto interrupt = [&] {
    if (++steps == 3) throw Error("interrupted");
  };
  EXPECT_THROW(PruneAll(interrupt), Error);
  ASSERT_GT(Ask("SELECT count(*) FROM trials"), 0);
  EXPECT_THAT(store_.Jobs(), IsEmpty());
  EXPECT_THROW(store_.LoadJob(job), InputError);
  EXPECT_THAT(store_.SearchPage(search_, 0, 10), IsEmpty());

  PruneAll();
  EXPECT_EQ(Ask("SELECT (SELECT count(*) FROM trials) + (SELECT count(*) FROM jobs)"), 0);
}

TEST_F(StoreTest, BlobsThatAreHeldNewOrJustAskedAfterAreNotSwept) {
  const std::string asked = blobs_.Put("asked");
  const std::string unused = blobs_.Put("unused");
  std::string built_in;
  {
    BlobStore holder = blobs_.Holder();
    built_in = holder.Put("built in");
    AgeBlobs();
    ASSERT_TRUE(blobs_.Size(asked));
    const std::string uploaded = blobs_.Put("uploaded");
    PruneAll();
    EXPECT_THAT(blobs_.Hashes(), testing::UnorderedElementsAre(asked, built_in, uploaded));
  }
  PruneAll();
  EXPECT_FALSE(blobs_.Size(built_in));
}

TEST_F(StoreTest, ASnapshotHasWhatIsCommittedAndDoesNotWaitForTheRest) {
  const uint64_t job = AddJob("job", v1::STATE_RUNNING, 3);
  store_.AddTrial(job, search_, {});
  std::ofstream(directory_.path() / "copy", std::ios::binary) << Snapshot(path_).rdbuf();
  EXPECT_EQ(Store(directory_.path() / "copy").JobTrials(job, 0, 10).size(), 3);
  EXPECT_FALSE(fs::exists(fs::path(path_).concat(".snapshot")));
}

}  // namespace
}  // namespace tuner
