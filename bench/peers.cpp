#include "peers.h"

#include <Eigen/Core>
#include <glm/glm.hpp>
#include <opencv2/core.hpp>

#include <cstring>

namespace vexform::bench {
namespace {

cv::Mat as_image(const float* points, std::size_t count) {
  return {1, static_cast<int>(count), CV_32FC3, const_cast<float*>(points)};
}

cv::Mat as_rows(const Matrix& matrix, int rows) {
  return {rows, 4, CV_64F, const_cast<double*>(matrix[0].data())};
}

}  // namespace

void with_memcpy(const Matrix& /*matrix*/, const float* from, float* to, std::size_t count) {
  std::memcpy(to, from, count * 12);
}

void with_glm(const Matrix& matrix, const float* __restrict from, float* __restrict to, std::size_t count) {
  glm::mat4x3 m;
  for (int c = 0; c < 4; ++c) m[c] = {matrix[0][c], matrix[1][c], matrix[2][c]};
  const auto* points = reinterpret_cast<const glm::vec3*>(from);
  auto* images = reinterpret_cast<glm::vec3*>(to);
  for (std::size_t i = 0; i < count; ++i) images[i] = m * glm::vec4(points[i], 1);
}

// Column by column, which is faster than one product of the whole.
void with_eigen(const Matrix& matrix, const float* __restrict from, float* __restrict to, std::size_t count) {
  const Eigen::Matrix4f m =
      Eigen::Map<const Eigen::Matrix<double, 4, 4, Eigen::RowMajor>>(matrix[0].data()).cast<float>();
  const Eigen::Matrix3f linear = m.topLeftCorner<3, 3>();
  const Eigen::Vector3f shift = m.topRightCorner<3, 1>();
  for (std::size_t i = 0; i < count; ++i) {
    Eigen::Map<Eigen::Vector3f>(to + (3 * i)).noalias() =
        (linear * Eigen::Map<const Eigen::Vector3f>(from + (3 * i))) + shift;
  }
}

void with_opencv(const Matrix& matrix, const float* from, float* to, std::size_t count) {
  cv::transform(as_image(from, count), as_image(to, count), as_rows(matrix, 3));
}

void with_opencv_perspective(const Matrix& matrix, const float* from, float* to, std::size_t count) {
  cv::perspectiveTransform(as_image(from, count), as_image(to, count), as_rows(matrix, 4));
}

void with_bare_loop(const Matrix& /*matrix*/, const float* /*from*/, float* to, std::size_t count) {
  for (std::size_t i = 0; i < 3 * count; ++i) to[i] = -to[i];
}

}  // namespace vexform::bench
