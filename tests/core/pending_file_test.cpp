#include "core/pending_file.h"

#include <gmock/gmock.h>

#include <fstream>

#include "core/error.h"
#include "tests/support/temporary_folder.h"

namespace conetrack {
namespace {

std::string first_word(const std::filesystem::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
}

TEST(PendingFile, KeepsTheOldContentUnlessCommitted) {
    const TemporaryFolder folder;
    const auto file = folder.path() / "result";
    write_file(file, "old");
    PendingFile(file).write("new");
    EXPECT_EQ(first_word(file), "old");
    EXPECT_THAT(folder.files(), testing::ElementsAre(file));
}

TEST(PendingFile, BringsItsDataFileAlong) {
    const TemporaryFolder folder;
    {
        const PendingFile header(folder.path() / "volume.mhd");
        header.write("header");
        std::ofstream(header.path().replace_extension(".raw")) << "data";
        header.commit();
    }
    EXPECT_EQ(first_word(folder.path() / "volume.raw"), "data");
    EXPECT_THAT(folder.files(), testing::SizeIs(2));
}

TEST(PendingFile, FailsAtOnceWithoutItsFolder) {
    const TemporaryFolder folder;
    EXPECT_THAT([&] { PendingFile(folder.path() / "absent" / "volume.mha"); },
                testing::ThrowsMessage<FileError>(testing::HasSubstr("absent/volume.mha")));
}

}  // namespace
}  // namespace conetrack
