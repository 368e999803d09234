package toolchain

import "github.com/wavec-dev/wavec/internal/ir"

// A pass is a row of the pipeline. It has a module step, a function step, or
// both, in that order.
//
// A step blames the input with an *ir.Error. Any other error, or a panic, is
// reported as a bug.
type pass struct {
	name string
	// optional passes only improve the code: -O0 and Options.Disable skip them.
	optional bool
	// anyTarget passes run for SPIR-V too, where c.target is nil.
	anyTarget bool
	// when, if set, says whether Compile needs the pass.
	when   func(c *compilation) bool
	module func(c *compilation) error
	// function runs on all the functions at once.
	function func(c *compilation, f *ir.Func) error
}

// pipeline lists the passes from linking to the back end, in order. They are
// given c.module, loaded and verified, with every block reachable, and c.target.
var pipeline = [...]pass{
	{name: "fold-controls", module: foldControls},
	{name: "printf", module: lowerPrintf},
	{name: "check-attributes", module: checkAttributes},
	{name: "check-symbols", module: checkSymbols},
	{name: "lower-constructors", anyTarget: true, module: lowerConstructors},
	{name: "expand-intrinsics", anyTarget: true, when: hasRareIntrinsics, function: expandIntrinsics},
	{name: promotePass, optional: true, anyTarget: true, function: optimise((*optimiser).promote)},
	{name: simplifyPass, optional: true, anyTarget: true, function: refine((*optimiser).simplify)},
	{name: threadPass, optional: true, anyTarget: true, function: refine((*optimiser).thread)},
	{name: branchesPass, optional: true, anyTarget: true, function: refine((*optimiser).settle)},
	{name: "inline", optional: true, anyTarget: true, module: inlineCalls},
	{name: "always-inline", anyTarget: true, when: isUnoptimised, module: inlineDemanded},
	{name: "fold-launch", optional: true, function: refine((*optimiser).foldLaunch)},
	{name: "unroll", optional: true, anyTarget: true, function: refine((*optimiser).unroll)},
	{name: "rotate", optional: true, anyTarget: true, function: refine((*optimiser).rotate)},
	{name: "propagate", optional: true, anyTarget: true, function: refine((*optimiser).propagate)},
	{name: "promote-arrays", optional: true, anyTarget: true, function: optimise((*optimiser).promoteArrays)},
	{name: "contract", function: contract},
	{name: preparePass, when: sanitizes, module: prepareSanitizer},
	{name: inferPass, optional: true, anyTarget: true, module: inferAddressSpaces},
	{name: "prove-inbounds", optional: true, function: proveInBounds},
	{name: flatPass, anyTarget: true, module: forbidGenericAccesses},
	{name: provePass, optional: true, when: sanitizes, function: proveAccesses},
	{name: padPass, when: sanitizes, module: padVariables},
	{name: movePass, when: movesLDS, module: moveLDS},
	{name: checkPass, when: sanitizes, module: addChecks},
	{name: releasePass, when: holdsRuntime, module: releaseRuntime},
}

// passOrder lists the pairs whose order matters, the earlier first. A test
// holds the pipeline to it.
var passOrder = [...]struct{ before, after string }{
	{"fold-controls", "check-symbols"}, // a branch not taken may call what is undefined
	{"printf", "check-symbols"},
	{"expand-intrinsics", preparePass}, // masked accesses are checked like any others
	{promotePass, simplifyPass},        // which functions are rough
	{branchesPass, "inline"},           // callees are measured tidy
	{"inline", "unroll"},               // arguments give trip counts
	{"unroll", "promote-arrays"},       // constant indices need no selects
	{"inline", inferPass},              // fewer pointers cross calls and memory
	{inferPass, flatPass},
	{"lower-constructors", movePass}, // a constructor may use LDS
	{preparePass, inferPass},         // inference would answer clang's guards
	{inferPass, padPass},
	{inferPass, movePass}, // afterwards there is no LDS to infer
	{provePass, padPass},  // a redzone is not a part of its variable
	{padPass, movePass},
	{movePass, checkPass}, // only global memory has a shadow
	{checkPass, releasePass},
}
