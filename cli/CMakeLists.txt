find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)

conetrack_executable(conetrack commands.cpp console.cpp interrupts.cpp main.cpp)
target_link_libraries(conetrack PRIVATE conetrack::workflows CLI11::CLI11 indicators::indicators)
