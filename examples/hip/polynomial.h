// Shared by the host's C++ and by device code.
#pragma once

struct Polynomial {
  static constexpr int kTerms = 3;
  int coefficients[kTerms];  // the highest power's first
};

// Returns p(0) + ... + p(n - 1), computed on the host.
int SumOnHost(const Polynomial& p, int n);
