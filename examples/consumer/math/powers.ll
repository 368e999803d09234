define float @square(float %x) {
  %y = fmul float %x, %x
  ret float %y
}

; No kernel calls this, so no output holds it.
define float @cube(float %x) {
  %square = call float @square(float %x)
  %y = fmul float %square, %x
  ret float %y
}
