#pragma once

// The LU factorisation, without pivoting, of A - S. S is diagonal, and each of its elements is the
// 1 or -1 that moves a pivot away from zero, so no pivot is smaller than one. For a team (team.h).

#include "base/types.h"

namespace gpumat {

constexpr int kMaxSignedLuOrder = 64;
constexpr int kSignedLuTile = kMaxSignedLuOrder * kMaxSignedLuOrder;

GPUMAT_SHARED double signed_pivot(double element) { return element + (element < 0 ? -1 : 1); }

// `tile` has kSignedLuTile elements, which the team shares.
template <class Team>
GPUMAT_SHARED void signed_lu(const Team& team, double* a, Index ld, int order, double* tile) {
  constexpr int kLd = kMaxSignedLuOrder;
  const int end = order * kLd;
  for (int at = team.member(); at < end; at += team.size()) {
    if (at % kLd < order) tile[at] = a[at % kLd + at / kLd * ld];
  }
  team.sync();
  // A step leaves its own row and column as they are, so it needs only one sync.
  for (int step = 0; step < order - 1; ++step) {
    const double reciprocal = 1 / signed_pivot(tile[step + step * kLd]);
    for (int at = (step + 1) * kLd + team.member(); at < end; at += team.size()) {
      const int row = at % kLd;
      if (row > step && row < order) {
        tile[at] -= tile[row + step * kLd] * reciprocal * tile[at - row + step];
      }
    }
    team.sync();
  }
  for (int at = team.member(); at < end; at += team.size()) {
    const int row = at % kLd;
    const int col = at / kLd;
    if (row >= order) continue;
    const double pivot = signed_pivot(tile[col + col * kLd]);
    a[row + col * ld] = row < col ? tile[at] : row == col ? pivot : tile[at] / pivot;
  }
}

}  // namespace gpumat
