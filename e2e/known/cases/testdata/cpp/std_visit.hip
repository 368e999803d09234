// libstdc++'s std::visit calls a lambda that is variadic. Twice 3 times 1.5.
// out: 9
namespace std {
__attribute__((device)) inline void __throw_bad_variant_access(const char *) { __builtin_trap(); }
__attribute__((device)) inline void __throw_bad_variant_access(unsigned) { __builtin_trap(); }
__attribute__((device)) inline void __throw_bad_variant_access(bool) { __builtin_trap(); }
}
#include <variant>

extern "C" __attribute__((global)) void k(int *o, int n) {
  using Number = std::variant<int, float>;
  Number v = n & 1 ? Number(n * 1.5f) : Number(n);
  o[__builtin_amdgcn_workitem_id_x()] = std::visit([](auto x) { return int(x * 2); }, v);
}
