package memmodel

import "github.com/wavec-dev/wavec/internal/isa"

type access uint8

const (
	load access = iota
	store
	update
	numAccesses
)

type cacheOp struct {
	op   isa.Op
	bits isa.Cache
}

// A model is one generation's part of the memory model.
type model struct {
	// unorderedFrom is the first level whose waves do not share one vector cache.
	unorderedFrom level
	scoped        [numAccesses][numLevels]isa.Cache // the bits of an atomic access
	writeBack     [numLevels]cacheOp
	invalidate    [numLevels][]cacheOp

	volatile, nonTemporal [update]isa.Cache
	separateHints         bool // an access can be both volatile and non-temporal
	drainsForSystemStore  bool // a plain store of system scope waits for all before it
	// maintainsOutOfOrder is set if the second-level cache keeps no order between accesses
	// and a write-back or an invalidation. LLVM waits for that from version 23 on.
	maintainsOutOfOrder bool
}

var models = [isa.NumGens]model{
	isa.GFX908: {
		unorderedFrom: agent,
		scoped:        [numAccesses][numLevels]isa.Cache{load: {agent: isa.GLC, system: isa.GLC}},
		invalidate:    [numLevels][]cacheOp{agent: {{op: isa.BUFFER_WBINVL1_VOL}}, system: {{op: isa.BUFFER_WBINVL1_VOL}}},
		volatile:      [update]isa.Cache{load: isa.GLC},
		nonTemporal:   [update]isa.Cache{isa.GLC | isa.SLC, isa.GLC | isa.SLC},
	},
	isa.GFX90A: {
		unorderedFrom: agent,
		scoped:        [numAccesses][numLevels]isa.Cache{load: {agent: isa.GLC, system: isa.GLC}},
		writeBack:     [numLevels]cacheOp{system: {op: isa.BUFFER_WBL2}},
		invalidate: [numLevels][]cacheOp{
			agent:  {{op: isa.BUFFER_WBINVL1_VOL}},
			system: {{op: isa.BUFFER_INVL2}, {op: isa.BUFFER_WBINVL1_VOL}},
		},
		volatile:    [update]isa.Cache{load: isa.GLC},
		nonTemporal: [update]isa.Cache{isa.GLC | isa.SLC, isa.GLC | isa.SLC},
	},
	isa.GFX942: cdna3,
	isa.GFX950: cdna3,
	isa.GFX103: {
		unorderedFrom: workgroup,
		scoped:        [numAccesses][numLevels]isa.Cache{load: {0, isa.GLC, isa.GLC | isa.DLC, isa.GLC | isa.DLC}},
		invalidate:    rdnaInvalidate,
		volatile:      [update]isa.Cache{load: isa.GLC | isa.DLC},
		nonTemporal:   [update]isa.Cache{isa.SLC, isa.GLC | isa.SLC},
	},
	isa.GFX11:  rdna3,
	isa.GFX115: rdna3,
	isa.GFX12: {
		unorderedFrom: workgroup,
		scoped:        [numAccesses][numLevels]isa.Cache{gfx12Scopes, gfx12Scopes, gfx12Scopes},
		writeBack:     [numLevels]cacheOp{system: {isa.GLOBAL_WB, isa.ScopeSystem}},
		invalidate: [numLevels][]cacheOp{
			workgroup: {{isa.GLOBAL_INV, isa.ScopeSE}},
			agent:     {{isa.GLOBAL_INV, isa.ScopeDevice}},
			system:    {{isa.GLOBAL_INV, isa.ScopeSystem}},
		},
		volatile:             [update]isa.Cache{isa.ScopeSystem, isa.ScopeSystem},
		nonTemporal:          [update]isa.Cache{isa.THNT, isa.THNT},
		separateHints:        true,
		drainsForSystemStore: true,
	},
	isa.GFX125: {
		unorderedFrom: workgroup, // its waves share a cache, but through two queues
		scoped:        [numAccesses][numLevels]isa.Cache{cdna5Scopes, cdna5Scopes, cdna5Scopes},
		writeBack:     [numLevels]cacheOp{agent: {isa.GLOBAL_WB, isa.ScopeDevice}, system: {isa.GLOBAL_WB, isa.ScopeSystem}},
		invalidate: [numLevels][]cacheOp{
			cluster: {{isa.GLOBAL_INV, isa.ScopeSE}},
			agent:   {{isa.GLOBAL_INV, isa.ScopeDevice}},
			system:  {{isa.GLOBAL_INV, isa.ScopeSystem}},
		},
		volatile:            [update]isa.Cache{isa.ScopeSystem, isa.ScopeSystem},
		nonTemporal:         [update]isa.Cache{isa.THNT, isa.THNT},
		separateHints:       true,
		maintainsOutOfOrder: true,
	},
}

var (
	cdna3Scopes = [numLevels]isa.Cache{0, isa.SC0, isa.SC1, isa.SC0 | isa.SC1}
	cdna5Scopes = [numLevels]isa.Cache{cluster: isa.ScopeSE, agent: isa.ScopeDevice, system: isa.ScopeSystem}
	gfx12Scopes = [numLevels]isa.Cache{isa.ScopeCU, isa.ScopeSE, isa.ScopeDevice, isa.ScopeSystem}

	// The outer cache goes first, or the inner one could refill from it.
	rdnaInvalidate = [numLevels][]cacheOp{
		workgroup: {{op: isa.BUFFER_GL0_INV}},
		agent:     {{op: isa.BUFFER_GL1_INV}, {op: isa.BUFFER_GL0_INV}},
		system:    {{op: isa.BUFFER_GL1_INV}, {op: isa.BUFFER_GL0_INV}},
	}
)

var cdna3 = model{
	unorderedFrom: agent,
	scoped:        [numAccesses][numLevels]isa.Cache{load: cdna3Scopes, store: cdna3Scopes, update: {system: isa.SC1}},
	writeBack:     [numLevels]cacheOp{agent: {isa.BUFFER_WBL2, isa.SC1}, system: {isa.BUFFER_WBL2, isa.SC0 | isa.SC1}},
	invalidate: [numLevels][]cacheOp{
		agent:  {{isa.BUFFER_INV, isa.SC1}},
		system: {{isa.BUFFER_INV, isa.SC0 | isa.SC1}},
	},
	volatile:    [update]isa.Cache{isa.SC0 | isa.SC1, isa.SC0 | isa.SC1},
	nonTemporal: [update]isa.Cache{isa.NT, isa.NT},
}

var rdna3 = model{
	unorderedFrom: workgroup,
	scoped:        [numAccesses][numLevels]isa.Cache{load: {0, isa.GLC, isa.GLC, isa.GLC}},
	invalidate:    rdnaInvalidate,
	volatile:      [update]isa.Cache{isa.GLC | isa.DLC, isa.DLC},
	nonTemporal:   [update]isa.Cache{isa.SLC | isa.DLC, isa.GLC | isa.SLC | isa.DLC},
}
