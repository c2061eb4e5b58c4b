#include "server/search/gaussian_process.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace tuner {
namespace {

using Eigen::ArrayXXf;
using Eigen::Index;
using Eigen::MatrixXf;
using Eigen::VectorXf;
// One row for each point.
using Points = MatrixXf;

enum Offset { kSignal, kNoise, kFirstWeight };

constexpr float kSignalVariance = 0.9;
constexpr float kNoiseVariance = 0.01;
constexpr float kLevelVariance = 2;
// Added to the noise, so that the covariance can be factored in single precision.
constexpr float kJitter = 1e-3;
// The prior variances of the offsets, and a limit on each.
constexpr float kOffsetVariances[] = {0.5, 2, 1};
constexpr float kMaxOffset = 4;
constexpr float kLearningRate = 0.25;

Eigen::Map<const VectorXf> AsVector(std::span<const float> values) {
  return {values.data(), std::ssize(values)};
}

}  // namespace

// The prior: a rational quadratic covariance, plus a linear one, plus a constant.
class GaussianProcess::Kernel {
 public:
  explicit Kernel(const GaussianProcess& process)
      : signal_(kSignalVariance * std::exp(process.offsets_[kSignal])),
        noise_(kNoiseVariance * std::exp(process.offsets_[kNoise])),
        weights_(process.inputs_.size()),
        slopes_(process.inputs_.size()) {
    for (Index i = 0; i < weights_.size(); ++i) {
      const Input& input = process.inputs_[i];
      weights_[i] = input.weight * std::exp(process.offsets_[kFirstWeight + i]);
      slopes_[i] = input.slope;
      (input.categorical ? categorical_ : numeric_).push_back(i);
      if (input.slope_variance == 0) continue;
      linear_.push_back(i);
      slope_deviations_.push_back(std::sqrt(input.slope_variance));
    }
  }

  Points Unpack(std::span<const float> values) const {
    return Eigen::Map<const MatrixXf>(values.data(), weights_.size(),
                                      std::ssize(values) / weights_.size())
        .transpose();
  }

  VectorXf Mean(const Points& points) const { return points * slopes_; }

  VectorXf Variance(const Points& points) const {
    return Linear(points).rowwise().squaredNorm().array() + signal_ + kLevelVariance;
  }

  ArrayXXf Correlation(const Points& a, const Points& b) const {
    const MatrixXf scaled_a = Scaled(a);
    const MatrixXf scaled_b = Scaled(b);
    // Squared distances by one matrix product, which is several times faster than by differences.
    MatrixXf distances = -2 * scaled_a * scaled_b.transpose();
    distances.colwise() += scaled_a.rowwise().squaredNorm();
    distances.rowwise() += scaled_b.rowwise().squaredNorm().transpose().eval();
    for (Index j = 0; j < b.rows(); ++j) {
      for (const Index i : categorical_) {
        distances.col(j).array() += weights_[i] * (a.col(i).array() - b(j, i)).abs().min(1.0F);
      }
    }
    return (1 + distances.array()).inverse();
  }

  MatrixXf Covariance(const Points& a, const Points& b, const ArrayXXf& correlation) const {
    MatrixXf covariance = signal_ * correlation + kLevelVariance;
    covariance.noalias() += Linear(a) * Linear(b).transpose();
    return covariance;
  }

  Eigen::LLT<MatrixXf> Factor(const Points& points, const ArrayXXf& correlation) const {
    MatrixXf covariance = Covariance(points, points, correlation);
    covariance.diagonal().array() += noise_ + kJitter;
    return Eigen::LLT<MatrixXf>(covariance);
  }

  // Of the log likelihood by each offset, given its gradient by the covariance.
  VectorXf Gradient(const Points& points, const ArrayXXf& correlation,
                    const MatrixXf& by_covariance) const {
    VectorXf gradient = VectorXf::Zero(kFirstWeight + weights_.size());
    gradient[kSignal] = signal_ * (by_covariance.array() * correlation).sum();
    gradient[kNoise] = noise_ * by_covariance.trace();
    const MatrixXf by_distance = -signal_ * by_covariance.array() * correlation.square();
    MatrixXf laplacian = -by_distance;
    laplacian.diagonal() += by_distance.colwise().sum();
    const MatrixXf pulls = laplacian * points;
    auto by_weight = gradient.tail(weights_.size());
    for (const Index i : numeric_) by_weight[i] = 2 * points.col(i).dot(pulls.col(i));
    for (const Index i : categorical_) {
      for (Index j = 0; j < points.rows(); ++j) {
        by_weight[i] +=
            (by_distance.col(j).array() * (points.col(i).array() - points(j, i)).abs().min(1.0F))
                .sum();
      }
    }
    by_weight.array() *= weights_.array();
    return gradient;
  }

 private:
  MatrixXf Scaled(const Points& points) const {
    return points(Eigen::all, numeric_) * weights_(numeric_).cwiseSqrt().eval().asDiagonal();
  }

  MatrixXf Linear(const Points& points) const {
    return points(Eigen::all, linear_) * AsVector(slope_deviations_).asDiagonal();
  }

  float signal_;
  float noise_;
  VectorXf weights_;
  VectorXf slopes_;
  std::vector<Index> numeric_;
  std::vector<Index> categorical_;
  std::vector<Index> linear_;
  std::vector<float> slope_deviations_;
};

void GaussianProcess::SetInputs(std::vector<Input> inputs) {
  inputs_ = std::move(inputs);
  offsets_.resize(kFirstWeight + inputs_.size());
  steepness_.resize(offsets_.size());
}

void GaussianProcess::Learn(std::span<const float> points, std::span<const float> targets) {
  const Kernel kernel(*this);
  const Points x = kernel.Unpack(points);
  const ArrayXXf correlation = kernel.Correlation(x, x);
  const MatrixXf inverse =
      kernel.Factor(x, correlation).solve(MatrixXf::Identity(x.rows(), x.rows()));
  const VectorXf alpha = inverse * (AsVector(targets) - kernel.Mean(x));
  const VectorXf gradient =
      kernel.Gradient(x, correlation, 0.5F * (alpha * alpha.transpose() - inverse));
  if (!gradient.allFinite()) return;
  for (Index i = 0; i < gradient.size(); ++i) {
    const float slope =
        gradient[i] - offsets_[i] / kOffsetVariances[std::min<Index>(i, kFirstWeight)];
    steepness_[i] = std::lerp(steepness_[i], slope * slope, 0.2F);
    const float step = kLearningRate * slope / (std::sqrt(steepness_[i]) + 0.5F);
    offsets_[i] = std::clamp(offsets_[i] + step, -kMaxOffset, kMaxOffset);
  }
}

void GaussianProcess::Fit(std::vector<float> points, std::span<const float> targets) {
  points_ = std::move(points);
  const Kernel kernel(*this);
  const Points x = kernel.Unpack(points_);
  const MatrixXf factor = kernel.Factor(x, kernel.Correlation(x, x)).matrixL();
  const Index n = std::ssize(targets);
  const VectorXf whitened = factor.topLeftCorner(n, n).triangularView<Eigen::Lower>().solve(
      AsVector(targets) - kernel.Mean(x).head(n));
  cholesky_.assign(factor.data(), factor.data() + factor.size());
  whitened_.assign(whitened.data(), whitened.data() + n);
}

std::vector<Prediction> GaussianProcess::Predict(std::span<const float> points) const {
  const Kernel kernel(*this);
  const Points known = kernel.Unpack(points_);
  const Points x = kernel.Unpack(points);
  MatrixXf cross = kernel.Covariance(known, x, kernel.Correlation(known, x));
  Eigen::Map<const MatrixXf>(cholesky_.data(), known.rows(), known.rows())
      .triangularView<Eigen::Lower>()
      .solveInPlace(cross);
  const VectorXf mean = kernel.Mean(x);
  const VectorXf variance = kernel.Variance(x);
  std::vector<Prediction> predictions;
  predictions.reserve(x.rows());
  for (Index j = 0; j < x.rows(); ++j) {
    predictions.push_back(
        {mean[j] + cross.col(j).head(std::ssize(whitened_)).dot(AsVector(whitened_)),
         std::sqrt(std::max(1e-6F, variance[j] - cross.col(j).squaredNorm()))});
  }
  return predictions;
}

}  // namespace tuner
