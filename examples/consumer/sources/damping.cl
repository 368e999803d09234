#include <damping.h>

float damping(float t) { return exp(-RATE * t); }
