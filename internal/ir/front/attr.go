package front

import (
	"slices"

	"github.com/wavec-dev/wavec/internal/assoc"
	"github.com/wavec-dev/wavec/internal/ir"
)

// AttrNames lists the keyword attributes by their number in bitcode.
var AttrNames = [...]string{
	1: "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias",
	10: "nobuiltin", "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone",
	"noreturn", "nounwind", "optsize",
	20: "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
	"sspstrong", "sret",
	30: "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin", "cold",
	"optnone", "inalloca", "nonnull",
	40: "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent", "safestack", "argmemonly",
	"swiftself", "swifterror", "norecurse", "inaccessiblememonly",
	50: "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp",
	"sanitize_hwaddress", "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening",
	60: "immarg", "willreturn", "nofree", "nosync", "sanitize_memtag", "preallocated", "nomerge",
	"null_pointer_is_valid", "noundef", "byref",
	70: "mustprogress", "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage",
	"elementtype", "disable_sanitizer_instrumentation", "nosanitize_bounds",
	80: "allocalign", "allocptr", "allockind", "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile",
	"memory", "nofpclass", "optdebug", "writable",
	90: "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability",
	"initializes", "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
	100: "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
	"nocreateundeforpoison", "denormal_fpenv", "nooutline", "flatten", "noipa",
}

// AttrTakesType reports whether the attribute's argument is a type.
func AttrTakesType(key string) bool {
	switch key {
	case "byval", "byref", "sret", "elementtype", "inalloca", "preallocated":
		return true
	}
	return false
}

// oldMemory says what each retired function attribute allows of memory.
var oldMemory = assoc.List[string, uint64]{
	{"readnone", 0}, {"readonly", ir.MemoryReads}, {"writeonly", ir.MemoryWrites},
	{"argmemonly", ir.MemoryArgs}, {"inaccessiblememonly", ir.MemoryInaccessible},
	{"inaccessiblemem_or_argmemonly", ir.MemoryArgs | ir.MemoryInaccessible},
}

// denormalModes names the modes, in the order of their numbers in denormal_fpenv.
var denormalModes = [...]string{"ieee", "preserve-sign", "positive-zero", "dynamic"}

// denormalAttrs spells out denormal_fpenv. Its Int has two bits for each of the output
// mode, the input mode, and the same for float.
func denormalAttrs(env uint64) (attrs ir.Attrs) {
	mode := func(bits uint64) string { return denormalModes[bits&3] + "," + denormalModes[bits>>2&3] }
	if env&15 != 0 {
		attrs = append(attrs, ir.Attr{Key: "denormal-fp-math", Quoted: true, Value: mode(env)})
	}
	if env>>4 != env&15 {
		attrs = append(attrs, ir.Attr{Key: "denormal-fp-math-f32", Quoted: true, Value: mode(env >> 4)})
	}
	return attrs
}

// UpgradeFuncAttrs gives a function's attributes the spelling of LLVM 22, from older ones
// and newer. It may change attrs.
func UpgradeFuncAttrs(attrs ir.Attrs) ir.Attrs {
	const anything = ir.MemoryReads | ir.MemoryWrites
	allowed := uint64(anything)
	var respelled ir.Attrs
	attrs = slices.DeleteFunc(attrs, func(a ir.Attr) bool {
		mask, old := oldMemory.Lookup(a.Key)
		switch {
		case old && !a.Quoted:
			allowed &= mask
		case a.Quoted && a.Key == "uniform-work-group-size" && a.Value == "":
			respelled = append(respelled, ir.Attr{Key: a.Key, Quoted: true, Value: "true"})
		case a.Quoted:
			return false
		case a.Key == "denormal_fpenv":
			respelled = append(respelled, denormalAttrs(a.Int)...)
		default:
			return a.Key == "nooutline" || a.Key == "flatten" || a.Key == "noipa" // these only steer LLVM's optimiser
		}
		return true
	})
	attrs = append(attrs, respelled...)
	if allowed == anything {
		return attrs
	}
	return attrs.With(ir.Attr{Key: "memory", Int: allowed})
}

// KeywordAttr returns the attribute that a bare keyword stands for.
func KeywordAttr(key string) ir.Attr {
	if key == "nocapture" {
		return ir.Attr{Key: "captures", Value: "none"}
	}
	return ir.Attr{Key: key}
}

// NoteRange records the range that attrs promise for v.
func NoteRange(f *ir.Func, v ir.Value, attrs ir.Attrs) {
	for i := range attrs {
		if a := &attrs[i]; a.Key == "range" && !a.Quoted && a.Type == f.Type(v) {
			setRange(f, v, a.Range)
		}
	}
}

func setRange(f *ir.Func, v ir.Value, r ir.Range) {
	if t := f.Type(v); !t.IsInt() || t.IsVector() || t.Bits() > 64 || r.Lo == r.Hi {
		return
	}
	if f.Ranges == nil {
		f.Ranges = map[ir.Value]ir.Range{}
	}
	f.Ranges[v] = r
}
