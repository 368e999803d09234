// Package addrspace tests address-space inference, the folding of offsets and
// wavec explain from end to end. Its cases are those of package cases.
package addrspace
