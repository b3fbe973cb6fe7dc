#include "core/memory.h"

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/pending_file.h"
#include "tests/support/temporary_folder.h"

namespace conetrack {
namespace {

class FreeMemory : public testing::Test {
protected:
    void SetUp() override { put("proc/meminfo", "MemTotal:    8000 kB\nMemFree: 10 kB\nMemAvailable:   5000 kB\n"); }

    void put(const std::filesystem::path& name, std::string_view text) const {
        std::filesystem::create_directories(root.path() / name.parent_path());
        write_file(root.path() / name, text);
    }

    [[nodiscard]] std::pair<std::size_t, std::size_t> total_and_free() const {
        const HostMemory memory = HostMemory::read(root.path());
        return {memory.total_bytes, memory.free_bytes};
    }

    TemporaryFolder root;
};

TEST_F(FreeMemory, IsTheMachinesWithoutALimit) {
    put("proc/self/cgroup", "0::/user\n");
    put("sys/fs/cgroup/user/memory.max", "max\n");
    EXPECT_EQ(total_and_free(), std::pair(8192000UL, 5120000UL));
}

TEST_F(FreeMemory, HeedsABatchJobAboveThisGroupAndCountsItsCacheAsFree) {
    put("proc/self/cgroup", "0::/slurm/job_7/step_0\n");
    put("sys/fs/cgroup/slurm/job_7/step_0/memory.max", "max\n");
    put("sys/fs/cgroup/slurm/job_7/memory.max", "3000000\n");
    put("sys/fs/cgroup/slurm/job_7/memory.current", "2500000\n");
    put("sys/fs/cgroup/slurm/job_7/memory.stat", "anon 1000000\ninactive_file 1200000\nactive_file 300000\n");
    EXPECT_EQ(total_and_free(), std::pair(3000000UL, 2000000UL));
}

TEST_F(FreeMemory, HeedsAContainerOfVersionOne) {
    put("proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "2000000\n");
    put("sys/fs/cgroup/memory/memory.usage_in_bytes", "900000\n");
    put("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 400000\n");
    EXPECT_EQ(total_and_free(), std::pair(2000000UL, 1500000UL));
}

TEST(MemorySize, NeedsItsUnit) {
    EXPECT_EQ(parse_memory("300M"), 300000000);
    EXPECT_EQ(parse_memory(" 1.5 gb"), 1500000000);
    EXPECT_EQ(parse_memory("2GiB"), 2UL << 30U);
    for (const char* text : {"300", "G", "0M", "-1G", "1,5G", "2X"}) {
        EXPECT_THROW(parse_memory(text), SettingError) << text;
    }
}

}  // namespace
}  // namespace conetrack
