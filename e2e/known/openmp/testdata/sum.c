void sum(int *out) {
#pragma omp target map(from : out[0 : 2])
  {
    int total = 0;
#pragma omp parallel for reduction(+ : total)
    for (int i = 0; i < 100; i++) total += i;
    out[0] = total;
#pragma omp parallel
#pragma omp single
    out[1] = total + 7;
  }
}
