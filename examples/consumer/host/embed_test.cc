// A real program would hand lengths_bundle to hipModuleLoadData. This one needs no GPU.
#include <cstdint>
#include <cstdio>
#include <string>

#include "host/lengths_bundle.h"
#include "host/lengths_gfx1100.h"

static bool Check(bool holds, const char* claim) {
  if (!holds) std::fprintf(stderr, "not true: %s\n", claim);
  return holds;
}

int main() {
  const std::string bundle(lengths_bundle, lengths_bundle + lengths_bundle_size);
  const std::string object(lengths_gfx1100, lengths_gfx1100 + lengths_gfx1100_size);
  bool ok = Check(bundle.find("__CLANG_OFFLOAD_BUNDLE__") == 0, "the bundle starts with its magic");
  ok &= Check(object.find("\177ELF") == 0, "the code object is an ELF file");
  ok &= Check(object.find("lengths.kd") != std::string::npos, "it has the kernel's descriptor");
  ok &= Check((reinterpret_cast<std::uintptr_t>(lengths_bundle) + bundle.find(object)) % 4096 == 0,
              "the bundle holds it at the start of a page");
  return ok ? 0 : 1;
}
