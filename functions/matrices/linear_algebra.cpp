#include "functions/matrices/linear_algebra.h"

#include <Eigen/Core>
#include <Eigen/Householder>
#include <cmath>
#include <limits>
#include <numeric>

#include "engine/builtin/context.h"

namespace sheaf {
namespace {

using Eigen::Index;
using Eigen::Map;
using Eigen::MatrixXd;
using Eigen::VectorXd;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

// Columns count as dependent when they agree to about this share of their size.
constexpr double kRankThreshold = 1e-13;

// Columns worked on between two polls.
constexpr Index kPanel = 64;

MatrixXd matrix_of(std::span<const double> elements, Index rows) {
  return Map<const RowMajor>(elements.data(), rows, Index(elements.size()) / rows);
}

std::vector<double> elements_of(const MatrixXd& matrix) {
  std::vector<double> elements(matrix.size());
  Map<RowMajor>(elements.data(), matrix.rows(), matrix.cols()) = matrix;
  return elements;
}

// Gaussian elimination with row exchanges. The columns right of a panel are brought up to date in one product.
struct Lu {
  Lu(const Context& context, MatrixXd matrix) : factors(std::move(matrix)), exchanges(factors.rows()) {
    const Index order = factors.rows();
    for (Index start = 0; start < order; start += kPanel) {
      context.poll();
      const Index width = std::min(kPanel, order - start);
      const Index end = start + width;
      for (Index k = start; k < end; ++k) eliminate(k, end);
      auto right = factors.block(start, end, width, order - end);
      factors.block(start, start, width, width).triangularView<Eigen::UnitLower>().solveInPlace(right);
      factors.bottomRightCorner(order - end, order - end).noalias() -=
          factors.block(end, start, order - end, width) * right;
    }
  }

  void eliminate(Index k, Index end) {
    const Index below = factors.rows() - k - 1;
    Index pivot = 0;
    const double size = factors.col(k).tail(below + 1).cwiseAbs().maxCoeff(&pivot);
    exchanges[k] = k + pivot;
    if (size == 0) return;
    if (pivot != 0) {
      factors.row(k).swap(factors.row(k + pivot));
      sign = -sign;
    }
    factors.col(k).tail(below) /= factors(k, k);
    for (Index column = k + 1; column < end; ++column) {
      factors.col(column).tail(below) -= factors(k, column) * factors.col(k).tail(below);
    }
  }

  // Weighs each pivot against what was subtracted to reach it, so that the scale of rows and columns does not matter.
  bool is_singular() const {
    for (Index k = 0; k < factors.rows(); ++k) {
      double subtracted = 0;
      for (Index j = 0; j < k; ++j) subtracted += std::abs(factors(k, j) * factors(j, k));
      if (std::abs(factors(k, k)) <= 4 * double(k) * kEpsilon * subtracted) return true;
    }
    return false;
  }

  MatrixXd factors;
  std::vector<Index> exchanges;  // the row that changed places with each in turn
  double sign = 1;
};

template <Eigen::UpLoType Part>
void solve_in_place(const Context& context, const MatrixXd& triangle, MatrixXd& columns) {
  for (Index start = 0; start < columns.cols(); start += kPanel) {
    context.poll();
    triangle.triangularView<Part>().solveInPlace(columns.middleCols(start, std::min(kPanel, columns.cols() - start)));
  }
}

// Householder's QR, taking the largest column that is left each time. Leaves R in `design` and Q'y in `y`, puts
// `original` in the order of R's columns, and gives the rank.
Index triangulate(const Context& context, MatrixXd& design, VectorXd& y, std::vector<Index>& original) {
  const Index rows = design.rows();
  const Index columns = design.cols();
  VectorXd workspace(columns);
  double first_size = 0;
  for (Index k = 0; k < columns; ++k) {
    context.poll();
    Index largest = 0;
    const double size = design.bottomRightCorner(rows - k, columns - k).colwise().norm().maxCoeff(&largest);
    if (k == 0) first_size = size;
    if (size <= kRankThreshold * first_size) return k;
    design.col(k).swap(design.col(k + largest));
    std::swap(original[k], original[k + largest]);

    double factor = 0;
    double diagonal = 0;
    design.col(k).tail(rows - k).makeHouseholderInPlace(factor, diagonal);
    design(k, k) = diagonal;
    const auto mirror = design.col(k).tail(rows - k - 1);
    design.bottomRightCorner(rows - k, columns - k - 1).applyHouseholderOnTheLeft(mirror, factor, workspace.data());
    y.tail(rows - k).applyHouseholderOnTheLeft(mirror, factor, workspace.data());
  }
  return columns;
}

}  // namespace

void multiply_row(std::span<const double> row, const double* matrix, std::span<double> product) {
  const size_t columns = product.size();
  if (columns < 8) {
    for (size_t column = 0; column < columns; ++column) {
      double sum = 0;
      for (size_t k = 0; k < row.size(); ++k) sum += row[k] * matrix[k * columns + column];
      product[column] = sum;
    }
    return;
  }
  // The same sums in the same order, several columns to an instruction.
  Map<VectorXd> sums(product.data(), Index(columns));
  sums.setZero();
  for (size_t k = 0; k < row.size(); ++k) sums += row[k] * Map<const VectorXd>(matrix + k * columns, Index(columns));
}

double determinant(const Context& context, std::span<const double> matrix, int order) {
  const Lu lu(context, matrix_of(matrix, order));
  return lu.is_singular() ? 0 : lu.sign * lu.factors.diagonal().prod();
}

std::optional<std::vector<double>> inverse(const Context& context, std::span<const double> matrix, int order) {
  const Lu lu(context, matrix_of(matrix, order));
  if (lu.is_singular()) return std::nullopt;
  MatrixXd solved = MatrixXd::Identity(order, order);
  for (Index k = 0; k < order; ++k) solved.row(k).swap(solved.row(lu.exchanges[k]));
  solve_in_place<Eigen::UnitLower>(context, lu.factors, solved);
  solve_in_place<Eigen::Upper>(context, lu.factors, solved);
  return elements_of(solved);
}

LeastSquares least_squares(const Context& context, std::span<const double> x, std::span<const double> y) {
  const auto rows = Index(y.size());
  MatrixXd design = matrix_of(x, rows);
  const Index columns = design.cols();

  // Powers of two bring the columns to one size without rounding, so that their units do not decide the rank.
  std::vector<int> exponents(columns);
  for (Index column = 0; column < columns; ++column) {
    std::frexp(design.col(column).cwiseAbs().maxCoeff(), &exponents[column]);
    for (double& element : design.col(column)) element = std::ldexp(element, -exponents[column]);
  }
  VectorXd rotated = Map<const VectorXd>(y.data(), rows);
  std::vector<Index> original(columns);
  std::iota(original.begin(), original.end(), 0);
  const Index rank = triangulate(context, design, rotated, original);

  // Solves for the coefficients and the inverse of R at once.
  MatrixXd solved = MatrixXd::Identity(rank, rank + 1);
  solved.col(rank) = rotated.head(rank);
  solve_in_place<Eigen::Upper>(context, design.topLeftCorner(rank, rank), solved);
  const MatrixXd by_row = solved.leftCols(rank).transpose();

  LeastSquares fit{std::vector<double>(columns), std::vector<double>(columns * columns), int(rank)};
  for (Index i = 0; i < rank; ++i) {
    context.poll();
    fit.coefficients[original[i]] = std::ldexp(solved(i, rank), -exponents[original[i]]);
    for (Index j = 0; j < rank; ++j) {
      fit.covariance[original[i] * columns + original[j]] =
          std::ldexp(by_row.col(i).dot(by_row.col(j)), -exponents[original[i]] - exponents[original[j]]);
    }
  }
  return fit;
}

}  // namespace sheaf
