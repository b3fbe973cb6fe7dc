#include <QApplication>
#include <QCommandLineParser>
#include <algorithm>
#include <array>
#include <clocale>
#include <iostream>

#include "gui/widgets/main_window.h"
#include "gui/widgets/scene_view.h"
#include "gui/widgets/theme.h"

int main(int argc, char** argv) {
    if (std::ranges::all_of(std::array{"DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"}, qEnvironmentVariableIsEmpty)) {
        std::cerr << "conetrack-gui: there is no display; without one, use the command line, conetrack\n";
        return 1;
    }
    conetrack::prepare_opengl();
    const QApplication application(argc, argv);
    QApplication::setOrganizationName("conetrack");
    QApplication::setApplicationName("conetrack-gui");
    QApplication::setApplicationVersion(CONETRACK_VERSION);
    // Qt takes the user's locale, in which C libraries would read and write numbers in headers with a comma.
    std::setlocale(LC_NUMERIC, "C");  // NOLINT(concurrency-mt-unsafe): no job has started.

    QCommandLineParser arguments;
    arguments.setApplicationDescription("ConeTrack's desktop app. It is research software, not a medical device.");
    arguments.addHelpOption();
    arguments.addVersionOption();
    arguments.addPositionalArgument("file", "A scan, a sequence, a volume or a settings file", "[file]");
    arguments.process(application);

    conetrack::set_theme(conetrack::stored_theme());
    int status = 0;
    {
        conetrack::Session session;
        conetrack::MainWindow window(session);
        window.show();
        if (!arguments.positionalArguments().isEmpty()) {
            session.open(arguments.positionalArguments().front().toStdString());
        }
        status = QApplication::exec();
    }
    conetrack::Worker::wait_for_all();
    return status;
}
