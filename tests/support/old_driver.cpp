// NOLINTNEXTLINE(readability-identifier-naming): the driver's own name.
extern "C" int cuDriverGetVersion(int* version) {
    *version = 12040;
    return 0;
}
