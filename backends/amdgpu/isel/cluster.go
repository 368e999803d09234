package isel

import (
	"strings"

	"github.com/wavec-dev/wavec/backends/amdgpu/intrinsic"
	"github.com/wavec-dev/wavec/backends/amdgpu/mir"
	"github.com/wavec-dev/wavec/backends/amdgpu/target"
	"github.com/wavec-dev/wavec/internal/ir"
	"github.com/wavec-dev/wavec/internal/isa"
	"github.com/wavec-dev/wavec/internal/isa/feature"
)

// In a launch of clusters, the position in the grid is the cluster's. TTMP6 then has fields of four bits.
const (
	idInCluster   = 0 // X, Y and Z
	lastInCluster = 3 // X, Y, Z and flat
)

// The hardware register IB_STS2, and where its fields of four bits start.
const (
	clusterStatus   = 28
	clusterNumber   = 6 // zero outside a cluster
	flatIDInCluster = 21
)

func (cc *convention) clusterField(i int) word {
	return cc.field(mir.Fixed(isa.TTMP0+6, 1), uint32(4*i), 4, false)
}

func (cc *convention) clusterStatusField(at int) word {
	field := cc.op(isa.S_GETREG_B32)
	cc.last().Offset = isa.HWReg(clusterStatus, at, 4)
	return field
}

func (cc *convention) workgroupID(in target.Input) word {
	position, axis, attrs := cc.gridPosition(in), int(in-target.WorkgroupIDX), &cc.m.Attrs
	if !cc.t.Has(feature.Clusters) || attrs.NoClusters || attrs.ClusterSize[axis] == 1 {
		return position
	}
	inClustersOf := func(size word) word {
		return cc.binary(ir.OpAdd, cc.binary(ir.OpMul, position, size), cc.clusterField(idInCluster+axis))
	}
	if size := attrs.ClusterSize[axis]; size > 0 {
		return inClustersOf(imm(size))
	}
	id := inClustersOf(cc.binary(ir.OpAdd, cc.clusterField(lastInCluster+axis), imm(1)))
	cc.emit(isa.S_CMP_EQ_U32, none, cc.clusterStatusField(clusterNumber), zero)
	return cc.op(isa.S_CSELECT_B32, position, id)
}

func (s *Selector) clusterID(v ir.Value, in *ir.Inst) {
	input, _ := intrinsic.Input(in.Intrinsic())
	s.set(v, s.abi.gridPosition(input))
}

func (s *Selector) placeInCluster(v ir.Value, in *ir.Inst) {
	name := in.Intrinsic().Name()
	switch axis := strings.IndexByte("xyzd", name[len(name)-1]); { // the flat ones end in "id"
	case strings.Contains(name, ".max."):
		s.set(v, s.abi.clusterField(lastInCluster+axis))
	case axis < 3:
		s.set(v, s.abi.clusterField(idInCluster+axis))
	default:
		s.set(v, s.abi.clusterStatusField(flatIDInCluster))
	}
}
