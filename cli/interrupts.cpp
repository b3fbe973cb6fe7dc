#include "cli/interrupts.h"

#include <csignal>
#include <thread>

namespace conetrack {

std::stop_token stop_on_interrupt() {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    // nohup ignores this one, and a blocked signal would be delivered all the same.
    if (struct sigaction hangup{}; sigaction(SIGHUP, nullptr, &hangup) == 0 && hangup.sa_handler != SIG_IGN) {
        sigaddset(&signals, SIGHUP);
    }
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    // Past a limit on file size, writing then fails with an error instead of ending the process.
    static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));

    const std::stop_source source;
    std::thread([signals, source] {
        int received = 0;
        sigwait(&signals, &received);
        source.request_stop();
    }).detach();
    return source.get_token();
}

}  // namespace conetrack
