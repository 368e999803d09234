// comgr BUNDLE ISA looks up a code object as ROCm's runtime does, and prints the ISA
// of its ELF header, the target in its metadata, and the name of its first kernel.
#include <amd_comgr/amd_comgr.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call) \
  if ((call) != AMD_COMGR_STATUS_SUCCESS) fprintf(stderr, "failed: %s\n", #call), exit(1)

static amd_comgr_data_t wrap(amd_comgr_data_kind_t kind, const char *bytes, size_t size) {
  amd_comgr_data_t data;
  CHECK(amd_comgr_create_data(kind, &data));
  CHECK(amd_comgr_set_data(data, size, bytes));
  return data;
}

static void print_field(amd_comgr_metadata_node_t map, const char *key) {
  amd_comgr_metadata_node_t value;
  char text[256];
  size_t size;
  CHECK(amd_comgr_metadata_lookup(map, key, &value));
  CHECK(amd_comgr_get_metadata_string(value, &size, NULL));
  if (size > sizeof text) exit(1);
  CHECK(amd_comgr_get_metadata_string(value, &size, text));
  printf(" %s", text);
}

int main(int argc, char **argv) {
  static char bundle[1 << 20];
  FILE *file = argc == 3 ? fopen(argv[1], "rb") : NULL;
  if (!file) return 2;
  size_t size = fread(bundle, 1, sizeof bundle, file);

  amd_comgr_code_object_info_t found = {.isa = argv[2]};
  CHECK(amd_comgr_lookup_code_object(wrap(AMD_COMGR_DATA_KIND_FATBIN, bundle, size), &found, 1));
  if (found.size == 0) return fprintf(stderr, "no code object for %s\n", argv[2]), 1;
  amd_comgr_data_t object = wrap(AMD_COMGR_DATA_KIND_EXECUTABLE, bundle + found.offset, found.size);

  char isa[256];
  CHECK(amd_comgr_get_data_isa_name(object, &size, NULL));
  if (size > sizeof isa) return 1;
  CHECK(amd_comgr_get_data_isa_name(object, &size, isa));
  printf("%s", isa);

  amd_comgr_metadata_node_t root, kernels, kernel;
  CHECK(amd_comgr_get_data_metadata(object, &root));
  print_field(root, "amdhsa.target");
  CHECK(amd_comgr_metadata_lookup(root, "amdhsa.kernels", &kernels));
  CHECK(amd_comgr_index_list_metadata(kernels, 0, &kernel));
  print_field(kernel, ".name");
  printf("\n");
  return 0;
}
