#include "vexform/client/formats/harmonics.h"

#include <cmath>
#include <numbers>

namespace vexform::formats {
namespace {

double harmonic(int band, int m, const Vec3& direction) {
  const double polar = std::atan2(std::hypot(direction[0], direction[1]), direction[2]);
  const double azimuth = std::atan2(direction[1], direction[0]);
  const double legendre = std::sph_legendre(band, std::abs(m), polar);
  if (m == 0) return legendre;
  return std::numbers::sqrt2 * legendre * (m > 0 ? std::cos(m * azimuth) : std::sin(-m * azimuth));
}

}  // namespace

// The harmonics are orthonormal, so an entry is an integral over the sphere. It is of a polynomial of degree
// 6 at most, for which four Gauss-Legendre heights and seven azimuths are exact.
std::vector<double> harmonics_map(int band, const Linear& turn) {
  constexpr int kAzimuths = 7;
  const int order = (2 * band) + 1;
  std::vector<double> map(order * order);
  for (int node = 0; node < 4 * kAzimuths; ++node) {
    const double side = node % 2 == 0 ? 1 : -1;
    const double z = std::sqrt((3 + (side * 2 * std::sqrt(1.2))) / 7) * (node % 4 < 2 ? 1 : -1);
    const double weight = (18 - (side * std::sqrt(30.0))) / 36 * 2 * std::numbers::pi / kAzimuths;
    const double azimuth = 2 * std::numbers::pi * (node % kAzimuths) / kAzimuths;
    const Vec3 from = {std::sqrt(1 - (z * z)) * std::cos(azimuth), std::sqrt(1 - (z * z)) * std::sin(azimuth),
                       z};
    Vec3 to{};
    for (int entry = 0; entry < 9; ++entry) to[entry / 3] += turn[entry / 3][entry % 3] * from[entry % 3];
    for (int entry = 0; entry < order * order; ++entry)
      map[entry] +=
          weight * harmonic(band, (entry / order) - band, to) * harmonic(band, (entry % order) - band, from);
  }
  // So that a chain that does not turn leaves every bit as it was.
  for (double& entry : map) entry = std::abs(entry - std::rint(entry)) < 1e-13 ? std::rint(entry) : entry;
  return map;
}

}  // namespace vexform::formats
