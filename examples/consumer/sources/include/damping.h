#pragma once

// Returns what is left of 1 after the time t.
#ifdef __HIP__
extern "C" __attribute__((device))
#endif
float damping(float t);
