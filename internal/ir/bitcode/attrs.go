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
	at    uint // where its record lies, until that is decoded
	slot  uint32
	attrs ir.Attrs
}

// An attrList is where a record of groups lies, and once that is decoded what it says.
type attrList struct {
	at   uint
	site *ir.Site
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

func (r *reader) indexAttrGroups(b *block) {
	r.groupBlock, r.groups, r.skims = b, map[uint64]*attrGroup{}, true
	for r.next(b, nil) {
		r.groups[r.take()] = &attrGroup{at: r.from}
	}
}

func (r *reader) attrGroup(id uint64) *attrGroup {
	group, s := r.groups[id], &r.groupOps
	if group == nil {
		return &attrGroup{}
	} else if group.at == 0 {
		return group
	}
	s.data = r.data
	s.seek(r.groupBlock, group.at)
	s.take()
	var buffer [24]ir.Attr
	attrs := ir.Attrs(buffer[:0])
	for group.at, group.slot = 0, uint32(s.take()); s.left() > 0; {
		if a := r.takeAttr(s); a.Key != "" || a.Quoted {
			attrs = append(attrs, a)
		}
	}
	if group.attrs = append(group.attrs, attrs...); group.slot == functionSlot {
		group.attrs = front.UpgradeFuncAttrs(group.attrs)
	} else if group.slot > maxParams {
		unsupported("a function has more than %d parameters", maxParams)
	}
	group.attrs = slices.Clip(group.attrs)
	return group
}

func (s *stream) takeCString() string {
	text := s.takeText(uint64(slices.Index(s.ops[s.at:], 0)))
	s.take()
	return text
}

// takeAttr returns an attribute without a key for one that is dropped: a
// promise that the IR cannot hold.
func (r *reader) takeAttr(s *stream) (a ir.Attr) {
	form := s.take()
	if form == attrKey || form == attrPair {
		if a = (ir.Attr{Key: s.takeCString(), Quoted: true}); form == attrPair {
			a.Value = s.takeCString()
		}
		check(front.CheckQuotedAttr(a.Key))
		return a
	}
	kind := s.take()
	if kind >= uint64(len(front.AttrNames)) {
		unsupported("attribute number %d is unknown, and to ignore it could change the program's meaning", kind)
	}
	a = front.KeywordAttr(front.AttrNames[kind])
	switch form {
	case attrKeyword, attrNoType:
	case attrInteger:
		a = integerAttr(a.Key, s.take())
	case attrType:
		a.Type = r.typeOf(s.take())
	case attrRange:
		bits := s.take()
		if a.Range = s.takeRange(bits); bits == 0 || bits > 64 {
			return ir.Attr{}
		}
		a.Type = ir.Int(int(bits))
	case attrRanges:
		var ranges []string
		for n, bits := s.take(), s.take(); n > 0; n-- {
			span := s.takeRange(bits)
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

func (r *reader) indexAttrLists(b *block) {
	r.listBlock, r.lists, r.skims = b, nil, true
	for r.next(b, nil) {
		r.lists = append(r.lists, attrList{at: r.from})
	}
}

func joinAttrs(a, b ir.Attrs) ir.Attrs {
	if a == nil {
		return b
	}
	return slices.Concat(a, b)
}

var noAttrs ir.Site

// attrList returns the list with an ID, which counts from one. It is shared.
func (r *reader) attrList(id uint64) *ir.Site {
	if id == 0 {
		return &noAttrs
	}
	list := pick(r.lists, id-1, "attribute list")
	if list.site != nil {
		return list.site
	}
	site := new(ir.Site)
	for _, id := range r.open(r.listBlock, list.at).ops {
		switch group := r.attrGroup(id); group.slot {
		case functionSlot:
			site.Attrs = joinAttrs(site.Attrs, group.attrs)
		case 0:
			site.ResultAttrs = joinAttrs(site.ResultAttrs, group.attrs)
		default:
			site.ParamAttrs = append(site.ParamAttrs, make([]ir.Attrs, max(0, int(group.slot)-len(site.ParamAttrs)))...)
			site.ParamAttrs[group.slot-1] = joinAttrs(site.ParamAttrs[group.slot-1], group.attrs)
		}
	}
	r.lists[id-1].site = site
	return site
}
