//go:build !amd64

package simd

func detect() Level { return Portable }

// The rest is never called at that level.

const noAssembly = "simd: no assembly for this architecture"

func run(steps *Step, file *Lanes, scalars *Scalars, exec uint64) (declined int)  { panic(noAssembly) }
func offsets(out, low *Lanes, bias, last uint32, n int) uint64                    { panic(noAssembly) }
func wideOffsets(out, low, high *Lanes, bias uint64, last uint32, n int) uint64   { panic(noAssembly) }
func loadDwords(regs *Lanes, memory *byte, at *Lanes, n int)                      { panic(noAssembly) }
func loadSome(reg *Lanes, memory *byte, at *Lanes, lanes uint64)                  { panic(noAssembly) }
func store(regs *Lanes, memory *byte, at *Lanes, lanes uint64, size int)          { panic(noAssembly) }
func loadPairs(regs *Lanes, memory *byte, at *Lanes, n int)                       { panic(noAssembly) }
func loadQuads(regs *Lanes, memory *byte, at *Lanes, n int)                       { panic(noAssembly) }
func tileOf16Doubles(d *float64, rows *int32, factors, b *float64, depth []int32) { panic(noAssembly) }
func tileOf8Doubles(d *float64, rows *int32, factors, b *float64, depth []int32)  { panic(noAssembly) }
func tileOf16Singles(d *uint32, rows *int32, factors, b *uint32, depth []int32)   { panic(noAssembly) }
func widenSingles(planes *float64, reg *Lanes, n int)                             { panic(noAssembly) }
func widenInts(planes *float64, reg *Lanes, n int)                                { panic(noAssembly) }
func widenHalves(planes *float64, reg *Lanes, n int)                              { panic(noAssembly) }
func widenBFloats(planes *float64, reg *Lanes, n int)                             { panic(noAssembly) }
func widenSignedBytes(planes *float64, reg *Lanes, n int)                         { panic(noAssembly) }
func narrowToSingles(planes *float64, reg *Lanes, n int)                          { panic(noAssembly) }
func canonicalizeNaNs(regs *Lanes, n int)                                         { panic(noAssembly) }
