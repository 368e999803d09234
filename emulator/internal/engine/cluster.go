package engine

import "github.com/wavec-dev/wavec/internal/isa"

// A cluster is workgroups that run together, and have a barrier. A kernel is launched in
// clusters if its metadata gives their size. Workgroups are then numbered cluster by cluster.
type cluster struct {
	live, signals int
	phase         uint64 // barriers completed
}

// clusterSize returns the workgroups of a cluster along each axis, and all together.
func (d *dispatch) clusterSize() (size [3]uint32, total uint64) {
	size = [3]uint32{1, 1, 1}
	for i, n := range d.Kernel.ClusterDims[:min(len(d.Kernel.ClusterDims), len(size))] {
		size[i] = uint32(min(max(n, 1), 1<<16))
	}
	return size, uint64(size[0]) * uint64(size[1]) * uint64(size[2])
}

func (d *dispatch) hasClusters() bool { return d.Kernel.ClusterDims != nil }

// fitsClusters reports whether the hardware can launch the grid in clusters of the kernel's size.
func (d *dispatch) fitsClusters() bool {
	size, total := d.clusterSize()
	return total <= 16 && d.groups[0]%size[0] == 0 && d.groups[1]%size[1] == 0 && d.groups[2]%size[2] == 0
}

// joinCluster puts a new workgroup in the cluster of the last one, unless that is full.
func (d *dispatch) joinCluster(g *workgroup, number uint64) {
	_, total := d.clusterSize()
	if g.inCluster = uint32(number % total); g.inCluster == 0 {
		d.lastCluster = &cluster{live: int(total)}
	}
	g.cluster = d.lastCluster
}

// setClusterIDs returns the cluster's position in the grid.
func (w *wave) setClusterIDs() (position [3]uint32) {
	size, total := w.clusterSize()
	fields := uint32(total-1) << 24
	for i, id := range w.group.id {
		position[i], fields = id/size[i], fields|id%size[i]<<(4*i)|(size[i]-1)<<(12+4*i)
	}
	w.S[isa.TTMP0+6] = fields
	return position
}

// clusterState returns the hardware register IB_STS2.
func (g *workgroup) clusterState() uint64 {
	return choose(g.cluster == nil, 0, 1<<6|uint64(g.inCluster)<<21)
}

func (w *wave) signalCluster() {
	if c := w.group.cluster; c != nil {
		w.meetOthers()
		c.signals++
		c.release()
	}
}

func (c *cluster) release() {
	if c.signals > 0 && c.signals >= c.live {
		c.signals = 0
		c.phase++
	}
}

// awaitCluster runs again after a nap for as long as the wave has to wait.
func (w *wave) awaitCluster(o *op) {
	c := w.group.cluster
	if c == nil {
		return
	}
	if w.meetOthers(); c.phase > w.clusterPhase {
		w.clusterPhase++
	} else {
		w.next, w.state = o, asleep
	}
}
