#include "workflows/cluster.h"

#include <mpi.h>

#include <charconv>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <limits>
#include <thread>
#include <vector>

#include "core/shared_library.h"

namespace conetrack {
namespace {

int from_environment(const char* variable, int otherwise) {
    if (const char* text = std::getenv(variable)) {  // NOLINT(concurrency-mt-unsafe): nothing here sets variables.
        std::from_chars(text, text + std::strlen(text), otherwise);
    }
    return otherwise;
}

}  // namespace

/// Open MPI's handles are the addresses of its objects. An error in any call ends the whole job.
struct Cluster::Mpi {
    SharedLibrary library{"libmpi.so.40"};
    CONETRACK_SYMBOL(MPI_Init_thread);
    CONETRACK_SYMBOL(MPI_Finalize);
    CONETRACK_SYMBOL(MPI_Comm_split);
    CONETRACK_SYMBOL(MPI_Comm_rank);
    CONETRACK_SYMBOL(MPI_Comm_size);
    CONETRACK_SYMBOL(MPI_Ibcast);
    CONETRACK_SYMBOL(MPI_Ibarrier);
    CONETRACK_SYMBOL(MPI_Test);
    MPI_Comm world = library.symbol<MPI_Comm>("ompi_mpi_comm_world");
    MPI_Datatype byte = library.symbol<MPI_Datatype>("ompi_mpi_byte");
    MPI_Comm job = nullptr;
    MPI_Request request = nullptr;

    /// MPI's own wait would spin, on a core that another rank may need.
    void wait(const Progress& progress) {
        for (int is_done = 0; MPI_Test(&request, &is_done, MPI_STATUS_IGNORE) == MPI_SUCCESS && is_done == 0;) {
            progress.throw_if_cancelled();
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    }

    void broadcast(std::span<std::byte> bytes, const Progress& progress) {
        MPI_Ibcast(bytes.data(), static_cast<int>(bytes.size()), byte, 0, job, &request);
        wait(progress);
    }
};

Cluster::Cluster() = default;

Cluster::Cluster(std::string_view job_name) {
    const int launched = from_environment("OMPI_COMM_WORLD_SIZE", 0);
    is_launched_ = launched > 0;
    if (launched < 2) {
        return;
    }
    on_machine_ = {.index = from_environment("OMPI_COMM_WORLD_LOCAL_RANK", 0),
                   .count = std::max(from_environment("OMPI_COMM_WORLD_LOCAL_SIZE", 1), 1)};
    mpi_ = std::make_unique<Mpi>();
    int provided = 0;
    mpi_->MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    const auto colour = static_cast<int>(std::hash<std::string_view>()(job_name) % std::numeric_limits<int>::max());
    mpi_->MPI_Comm_split(mpi_->world, colour, 0, &mpi_->job);
    mpi_->MPI_Comm_rank(mpi_->job, &rank_.index);
    mpi_->MPI_Comm_size(mpi_->job, &rank_.count);
}

Cluster::~Cluster() {
    if (mpi_ && std::uncaught_exceptions() == 0) {
        mpi_->MPI_Finalize();
    }
}

Json Cluster::broadcast(const Json& message, const Progress& progress) {
    if (!mpi_) {
        return message;
    }
    std::vector<std::uint8_t> bytes = Json::to_cbor(message);
    std::size_t size = bytes.size();
    mpi_->broadcast(std::as_writable_bytes(std::span(&size, 1)), progress);
    bytes.resize(size);
    mpi_->broadcast(std::as_writable_bytes(std::span(bytes)), progress);
    return Json::from_cbor(bytes);
}

void Cluster::wait_for_all(const Progress& progress) {
    if (mpi_) {
        mpi_->MPI_Ibarrier(mpi_->job, &mpi_->request);
        mpi_->wait(progress);
    }
}

}  // namespace conetrack
