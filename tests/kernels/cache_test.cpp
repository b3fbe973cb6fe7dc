#include <gmock/gmock.h>

#include <atomic>
#include <fstream>
#include <thread>

#include "kernels/specialiser/compiler.h"
#include "kernels/specialiser/kernel_cache.h"
#include "tests/support/temporary_folder.h"

namespace conetrack {
namespace {

namespace fs = std::filesystem;
using namespace std::string_literals;

TEST(KernelCache, GivesAnotherProcessTheSameBytes) {
    const TemporaryFolder folder;
    const std::string image = "\x7f\0\n\r\n binary"s;
    KernelCache(folder.path() / "new").store("key", image);
    EXPECT_EQ(KernelCache(folder.path() / "new").find("key"), image);
    EXPECT_EQ(KernelCache(folder.path() / "new").find("other"), std::nullopt);
}

TEST(KernelCache, MissesOnEveryDamagedByteAndEveryCut) {
    const TemporaryFolder folder;
    const KernelCache cache(folder.path());
    cache.store("key", "the image");
    const fs::path file = folder.files().at(0);
    const std::uintmax_t size = fs::file_size(file);
    for (std::uintmax_t place = 0; place < size; ++place) {
        std::fstream(file).seekp(static_cast<std::streamoff>(place)).put('#');
        EXPECT_EQ(cache.find("key"), std::nullopt) << place;
        cache.store("key", "the image");
        fs::resize_file(file, place);
        EXPECT_EQ(cache.find("key"), std::nullopt) << place;
        cache.store("key", "the image");
    }
    EXPECT_EQ(cache.find("key"), "the image");
}

TEST(KernelCache, WorksOnWithoutAFolder) {
    const TemporaryFolder folder;
    std::ofstream(folder.path() / "file") << "in the way";
    const KernelCache cache(folder.path() / "file" / "cache");
    cache.store("key", "image");
    EXPECT_EQ(cache.find("key"), std::nullopt);
}

TEST(KernelCache, DropsWhatWasUsedLongestAgo) {
    const TemporaryFolder folder;
    const KernelCache cache(folder.path(), 2500);
    const std::string image(1000, 'x');
    cache.store("used", image);
    cache.store("idle", image);
    for (const fs::path& file : folder.files()) {
        fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
    }
    ASSERT_TRUE(cache.find("used"));
    cache.store("new", image);
    EXPECT_FALSE(cache.find("idle"));
    EXPECT_TRUE(cache.find("used"));
    EXPECT_TRUE(cache.find("new"));
}

TEST(KernelCache, NeverShowsAHalfWrittenEntry) {
    const TemporaryFolder folder;
    const std::string image(100000, 'x');
    std::atomic<int> wrong = 0;
    {
        std::array<std::jthread, 8> users;
        for (std::jthread& user : users) {
            user = std::jthread([&] {
                const KernelCache cache(folder.path());
                for (int round = 0; round < 20; ++round) {
                    cache.store("key", image);
                    wrong += cache.find("key") == image ? 0 : 1;
                }
            });
        }
    }
    EXPECT_EQ(wrong, 0);
    EXPECT_THAT(folder.files(), testing::SizeIs(1));
}

TEST(KernelCache, KeyFollowsEverythingThatChangesTheCode) {
    const Compiler compiler;
    const KernelSpec spec{.source = "a.cu", .constants = {{"tile", 16}}, .shape = {1, 23}};
    const std::string key = compiler.key(spec, 90);
    EXPECT_EQ(key, Compiler().key(spec, 90));
    EXPECT_NE(key, compiler.key(spec, 86));
    EXPECT_NE(key, compiler.key(spec.generic(), 90));
    EXPECT_NE(key, compiler.key({.source = "b.cu", .constants = spec.constants, .shape = spec.shape}, 90));
    EXPECT_NE(key, compiler.key({.source = "a.cu", .constants = {{"tile", 32}}, .shape = spec.shape}, 90));
    EXPECT_NE(key, compiler.key({.source = "a.cu", .constants = spec.constants, .shape = {12, 3}}, 90));
}

}  // namespace
}  // namespace conetrack
