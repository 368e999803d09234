package isa

var dims = [...]struct {
	name              string
	coords, gradients uint8
}{
	Dim1D: {"1D", 1, 2}, Dim2D: {"2D", 2, 4}, Dim3D: {"3D", 3, 6}, DimCube: {"CUBE", 3, 4},
	Dim1DArray: {"1D_ARRAY", 2, 2}, Dim2DArray: {"2D_ARRAY", 3, 4},
	Dim2DMSAA: {"2D_MSAA", 3, 4}, Dim2DMSAAArray: {"2D_MSAA_ARRAY", 4, 4},
}

// ImageAddressRegs returns how many registers the address of an image
// operation takes: bias, gradients, coordinates and level, in that order.
func (op Op) ImageAddressRegs(im Image) int {
	dim := &dims[im.Dim&7]
	n := bit(op.Is(imageLOD))
	if !op.Is(imageNoCoords) {
		n += uint32(dim.coords)
	}
	if im.A16 {
		n = (n + 1) / 2
	}
	if op.Is(imageGradients) {
		n += uint32(dim.gradients)
	}
	return int(n + bit(op.Is(imageBias)))
}

// ImageAddress returns the i-th register of an image instruction's address.
func (in *Inst) ImageAddress(i int) Reg {
	if i > 0 && in.Image.NumMore > 0 {
		return V0 + Reg(in.Image.More[i-1])
	}
	return in.Src[bit(!in.Op.Is(Load))].Reg + Reg(i)
}

type imageLayout struct {
	dmask, dim, extraWords, data, resource, sampler field
	// Positions of single bits, or 0 for those that the layout lacks.
	unorm, a16, d16, tfe, lwe, da uint8
	cache                         cacheLayout
	// addresses gives the positions of the address bytes. The last may start a run of registers.
	addresses []uint8
}

var imageLayouts = [numFamilies]imageLayout{
	gfx9: {
		dmask: field{8, 4}, data: field{40, 8}, resource: field{48, 5}, sampler: field{53, 5},
		unorm: 12, a16: 15, d16: 63, lwe: 17, da: 14, cache: cacheLayout{glc: 13, slc: 25, sc1: 7}, addresses: []uint8{32},
	},
	gfx10: {
		dmask: field{8, 4}, dim: field{3, 3}, extraWords: field{1, 2}, data: field{40, 8}, resource: field{48, 5}, sampler: field{53, 5},
		unorm: 12, a16: 62, d16: 63, tfe: 16, lwe: 17, cache: cacheLayout{glc: 13, slc: 25, dlc: 7},
		addresses: []uint8{32, 64, 72, 80, 88, 96, 104, 112, 120, 128, 136, 144},
	},
	gfx11: {
		dmask: field{8, 4}, dim: field{2, 3}, extraWords: field{0, 1}, data: field{40, 8}, resource: field{48, 5}, sampler: field{58, 5},
		unorm: 7, a16: 16, d16: 17, tfe: 53, lwe: 54, cache: cacheLayout{glc: 14, slc: 12, dlc: 13},
		addresses: []uint8{32, 64, 72, 80, 88},
	},
	gfx12: {
		dmask: field{22, 4}, dim: field{0, 3}, data: field{32, 8}, resource: field{43, 5},
		a16: 6, d16: 5, tfe: 55, cache: gfx12Cache, addresses: []uint8{64, 72, 80, 88, 56},
	},
}

var gfx12SampleLayout = imageLayout{
	dmask: field{22, 4}, dim: field{0, 3}, data: field{32, 8}, resource: field{43, 5}, sampler: field{57, 5},
	unorm: 13, a16: 6, d16: 5, tfe: 3, lwe: 40, cache: gfx12Cache, addresses: []uint8{64, 72, 80, 88},
}

func (c *codec) imageLayout() *imageLayout {
	if c.Gen >= GFX12 && c.hasSampler() {
		return &gfx12SampleLayout
	}
	return &imageLayouts[c.Gen.family()]
}

func (c *codec) image() {
	l, im := c.imageLayout(), &c.Image
	returns := c.cache(&l.cache)
	c.number(l.dmask, &im.DMask)
	if !c.Gen.isGFX9() {
		c.number(l.dim, (*uint8)(&im.Dim))
	}
	tfe := l.tfe
	if c.Gen == GFX908 {
		tfe = 16 // later the bit for AGPRs
	}
	positions := [...]uint8{l.unorm, l.a16, l.d16, tfe, l.lwe, l.da}
	for i, flag := range [...]*bool{&im.Unorm, &im.A16, &im.D16, &im.TFE, &im.LWE, &im.DA} {
		c.flag(field{positions[i], min(positions[i], 1)}, flag)
	}
	address := c.data(l.data, c.agprBit(16), returns)
	c.imageAddress(l, c.src(address))
	c.tuple(l.resource, c.src(address+1), 2)
	if c.hasSampler() {
		c.tuple(l.sampler, c.src(address+2), 2)
	}
}

func (c *codec) imageAddress(l *imageLayout, first slot) {
	im := &c.Image
	n := c.Op.ImageAddressRegs(*im)
	fields := min(n, len(l.addresses))
	extra := uint32(fields+2) / 4
	scattered := c.Gen >= GFX12
	if !scattered {
		got := c.move(l.extraWords, extra*bit(im.NumMore > 0))
		c.require(got == 0 || got == extra, errWidth)
		scattered, c.size = got != 0, c.size+int(got)
	}
	c.require(im.NumMore == 0 || scattered && int(im.NumMore) == n-1, errWidth)
	if scattered && c.err == nil {
		c.scatteredAddress(l, n)
	}
	c.vector(field{l.addresses[0], 8}, first)
}

// scatteredAddress moves all but the first of n address registers.
func (c *codec) scatteredAddress(l *imageLayout, n int) {
	previous := c.move(field{l.addresses[0], 8}, uint32(c.ImageAddress(0)&255))
	var more [len(c.Image.More)]uint8
	consecutive := true
	for i := 1; i < n; i++ {
		r := previous + 1
		if i < len(l.addresses) {
			r = c.move(field{l.addresses[i], 8}, uint32(c.ImageAddress(i)&255))
		}
		c.require(r < 256 && (c.decoding || V0+Reg(r) == c.ImageAddress(i)), errNoEncoding)
		consecutive = consecutive && r == previous+1
		more[i-1], previous = uint8(r), r
	}
	if c.decoding && (c.Gen < GFX12 || !consecutive) {
		c.Image.NumMore, c.Image.More = uint8(n-1), more
	}
}

func (c *codec) checkImage() {
	im := &c.Image
	switch {
	case c.Op == IMAGE_ATOMIC_CMPSWAP:
		c.require((im.DMask == 3 || im.DMask == 15) && !im.D16, errField)
	case c.is(Atomic):
		c.require((im.DMask == 1 || im.DMask == 3) && !im.D16, errField)
	case c.is(Gather):
		c.require(im.DMask != 0 && im.DMask&(im.DMask-1) == 0 && (!im.TFE || !im.D16), errField)
	case c.Op == IMAGE_GET_RESINFO || c.Op == IMAGE_GET_LOD:
		c.require(!im.D16, errField)
	}
	c.require(!im.TFE || c.is(Load), errField)
	c.require(!c.hasSampler() && !c.is(imageLOD) || c.is(imageNoCoords) || im.Dim < Dim2DMSAA, errField)
}
