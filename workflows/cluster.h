#pragma once

#include <memory>
#include <string_view>

#include "core/progress.h"
#include "kernels/fbp/fbp_plan.h"
#include "workflows/settings_file.h"

namespace conetrack {

/// The processes that work on one job. It serves the thread that made it.
class Cluster {
public:
    /// This process alone.
    Cluster();

    /// Under Open MPI's mpirun, the ranks that give the same name. Otherwise MPI is neither loaded nor started.
    explicit Cluster(std::string_view job_name);

    Cluster(const Cluster&) = delete;
    Cluster& operator=(const Cluster&) = delete;

    /// While an exception passes, it leaves MPI open: the process then fails, and mpirun stops the others.
    ~Cluster();

    [[nodiscard]] bool is_launched() const { return is_launched_; }
    [[nodiscard]] Share rank() const { return rank_; }

    /// Among all ranks on this machine, whichever job they have.
    [[nodiscard]] Share rank_on_machine() const { return on_machine_; }

    // Every rank calls these. They throw Cancelled if it is time to stop while they wait.

    /// That of rank 0.
    Json broadcast(const Json& message, const Progress& progress);
    void wait_for_all(const Progress& progress);

private:
    struct Mpi;

    bool is_launched_ = false;
    Share rank_;
    Share on_machine_;
    std::unique_ptr<Mpi> mpi_;
};

}  // namespace conetrack
