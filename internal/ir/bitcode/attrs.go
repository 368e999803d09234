package bitcode

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/ir/front"
)

// An attrGroup is the attributes of one slot: the result (0), a parameter
// (from 1) or the function.
type attrGroup struct {
	slot  uint32
	attrs ir.Attrs
}

const (
	functionSlot        = math.MaxUint32
	maxParams           = 1 << 16
	newestMemoryVersion = 2
)

// The forms of an attribute.
const (
	attrKeyword = 0
	attrInteger = 1
	attrKey     = 3
	attrPair    = 4
	attrNoType  = 5
	attrType    = 6
	attrRange   = 7
	attrRanges  = 8
)

func (r *reader) readAttrGroups(b *block) {
	r.groups = map[uint64]attrGroup{}
	var attrs ir.Attrs
	for r.next(b, nil) {
		id, group := r.take(), attrGroup{slot: uint32(r.take())}
		for attrs = attrs[:0]; r.left() > 0; {
			if a := r.takeAttr(); a.Key != "" || a.Quoted {
				attrs = append(attrs, a)
			}
		}
		group.attrs = append(ir.Attrs(nil), attrs...)
		if group.slot == functionSlot {
			group.attrs = front.UpgradeFuncAttrs(group.attrs)
		} else if group.slot > maxParams {
			unsupported("a function has more than %d parameters", maxParams)
		}
		group.attrs = slices.Clip(group.attrs)
		r.groups[id] = group
	}
}

func (r *reader) takeCString() string {
	text := r.takeText(uint64(slices.Index(r.ops[r.at:], 0)))
	r.take()
	return text
}

// takeAttr returns an attribute without a key for one that is dropped: a
// promise that the IR cannot hold.
func (r *reader) takeAttr() (a ir.Attr) {
	form := r.take()
	if form == attrKey || form == attrPair {
		if a = (ir.Attr{Key: r.takeCString(), Quoted: true}); form == attrPair {
			a.Value = r.takeCString()
		}
		check(front.CheckQuotedAttr(a.Key))
		return a
	}
	kind := r.take()
	if kind >= uint64(len(front.AttrNames)) {
		unsupported("attribute number %d is unknown, and to ignore it could change the program's meaning", kind)
	}
	a = front.KeywordAttr(front.AttrNames[kind])
	switch form {
	case attrKeyword, attrNoType:
	case attrInteger:
		a = integerAttr(a.Key, r.take())
	case attrType:
		a.Type = r.typeOf(r.take())
	case attrRange:
		bits := r.take()
		if a.Range = r.takeRange(bits); bits == 0 || bits > 64 {
			return ir.Attr{}
		}
		a.Type = ir.Int(int(bits))
	case attrRanges:
		var ranges []string
		for n, bits := r.take(), r.take(); n > 0; n-- {
			span := r.takeRange(bits)
			ranges = append(ranges, fmt.Sprintf("(%d, %d)", int64(span.Lo), int64(span.Hi)))
		}
		a.Value = strings.Join(ranges, ", ")
	default:
		malformed("an attribute has the unknown form %d", form)
	}
	if front.AttrTakesType(a.Key) && a.Type == ir.Void {
		malformed("the attribute %s lacks its type", a.Key)
	}
	return a
}

// takeRange returns nothing of use for a range wider than 64 bits.
func (s *stream) takeRange(bits uint64) ir.Range {
	if bits <= 64 {
		mask := ir.Mask(int(bits))
		return ir.Range{Lo: signed(s.take()) & mask, Hi: signed(s.take()) & mask}
	}
	words := s.take()
	for range words>>32 + words&math.MaxUint32 {
		s.take()
	}
	return ir.Range{}
}

func integerAttr(key string, n uint64) ir.Attr {
	a := ir.Attr{Key: key}
	switch key {
	case "memory":
		if a.Int = n & 0xff; n>>56 == 0 { // the first version had no location for errno
			a.Int = n&0x3f | n&0x30<<2
		} else if n>>56 > newestMemoryVersion {
			return ir.Attr{}
		}
	case "dead_on_return":
		if n != math.MaxUint64 { // only so many bytes
			return ir.Attr{}
		}
	case "denormal_fpenv":
		if a.Int = n; n > math.MaxUint8 {
			unsupported("denormal_fpenv has modes that are unknown")
		}
	case "captures":
		if a.Value = captureText(n >> 4); n>>4&15 != n&15 {
			a.Value = strings.TrimPrefix(a.Value+", ret: "+captureText(n), "none, ")
		}
	case "uwtable":
		if n == 1 {
			a.Value = "sync"
		}
	case "allocsize":
		if a.Value = fmt.Sprint(n >> 32); uint32(n) != math.MaxUint32 {
			a.Value += fmt.Sprint(",", uint32(n))
		}
	case "allockind":
		a.Value = `"` + bitNames(n, "alloc", "realloc", "free", "uninitialized", "zeroed", "aligned") + `"`
	case "vscale_range":
		return ir.Attr{}
	default:
		a.Int = n
	}
	return a
}

func captureText(bits uint64) string {
	address := [...]string{"", "address_is_null", "address", "address"}[bits&3]
	provenance := [...]string{"", "read_provenance", "provenance", "provenance"}[bits>>2&3]
	if bits&15 == 0 {
		return "none"
	}
	return strings.Trim(address+", "+provenance, ", ")
}

func bitNames(bits uint64, names ...string) string {
	var set []string
	for i, name := range names {
		if bits>>i&1 != 0 {
			set = append(set, name)
		}
	}
	return strings.Join(set, ",")
}

func (r *reader) readAttrLists(b *block) {
	for r.next(b, nil) {
		var site ir.Site
		for _, id := range r.ops {
			switch group := r.groups[id]; group.slot {
			case functionSlot:
				site.Attrs = joinAttrs(site.Attrs, group.attrs)
			case 0:
				site.ResultAttrs = joinAttrs(site.ResultAttrs, group.attrs)
			default:
				site.ParamAttrs = append(site.ParamAttrs, make([]ir.Attrs, max(0, int(group.slot)-len(site.ParamAttrs)))...)
				site.ParamAttrs[group.slot-1] = joinAttrs(site.ParamAttrs[group.slot-1], group.attrs)
			}
		}
		r.lists = append(r.lists, site)
	}
}

func joinAttrs(a, b ir.Attrs) ir.Attrs {
	if a == nil {
		return b
	}
	return slices.Concat(a, b)
}

func (r *reader) attrList(id uint64) ir.Site {
	if id == 0 {
		return ir.Site{}
	}
	return pick(r.lists, id-1, "attribute list")
}
