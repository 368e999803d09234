; The work-item's place in the grid.
define i64 @global_index() {
  %i = call spir_func i64 @_Z13get_global_idj(i32 0)
  ret i64 %i
}

declare spir_func i64 @_Z13get_global_idj(i32)
