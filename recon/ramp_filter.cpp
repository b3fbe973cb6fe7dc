#include "recon/ramp_filter.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <unsupported/Eigen/FFT>

#include "core/error.h"
#include "core/numbers.h"

namespace conetrack {
namespace {

/// `frequency` is 1 at the cutoff.
double window_gain(FilterWindow window, double frequency) {
    const double angle = pi * frequency;
    switch (window) {
        case FilterWindow::ram_lak:
            return 1;
        case FilterWindow::shepp_logan:
            return angle > 0 ? std::sin(angle / 2) / (angle / 2) : 1;
        case FilterWindow::cosine:
            return std::cos(angle / 2);
        case FilterWindow::hamming:
            return 0.54 + 0.46 * std::cos(angle);
        case FilterWindow::hann:
            return 0.5 + 0.5 * std::cos(angle);
    }
    return 1;
}

}  // namespace

RampFilter::RampFilter(int min_length, FilterWindow window, double cutoff, int binning) {
    if (!(cutoff > 0) || cutoff > 1) {
        throw SettingError("the cutoff is a share of the Nyquist frequency: above 0, and at most 1");
    }
    const int length = fast_fft_length(min_length);
    // Sampling the ramp in space, not in frequency, avoids an offset in the result (Kak and Slaney, chapter 3).
    std::vector<double> kernel(length);
    kernel[0] = 0.25;
    for (int lag = 1; lag <= length / 2; lag += 2) {
        kernel[lag] = kernel[length - lag] = -1 / (pi * pi * lag * lag);
    }
    Eigen::FFT<double> fft;
    std::vector<std::complex<double>> spectrum;
    fft.fwd(spectrum, kernel);
    for (int bin = 0; bin < length; ++bin) {
        const double frequency = 2.0 * std::min(bin, length - bin) / length / (cutoff * binning);
        spectrum[bin] *= frequency <= 1 ? window_gain(window, frequency) : 0;
        response.push_back(static_cast<float>(spectrum[bin].real() / length));
    }
    fft.inv(kernel, spectrum);
    for (const double tap : kernel) {
        gain += std::abs(tap);
    }
}

}  // namespace conetrack
