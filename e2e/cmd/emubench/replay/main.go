// Replay times launches on the emulator. Emubench builds it in two trees, so
// it uses only what the released one has.
//
// It reads a code object, the bytes of dynamic LDS and a launch, all as gobs, and answers
// with the wall time and the arguments afterwards, until its input ends.
package main

import (
	"encoding/gob"
	"errors"
	"log"
	"os"
	"time"

	"github.com/wavec-dev/wavec/e2e/internal/device"
)

func main() {
	in, out := gob.NewDecoder(os.Stdin), gob.NewEncoder(os.Stdout)
	for object := []byte(nil); in.Decode(&object) == nil; {
		var launch device.Launch
		program, err := device.Emulate(object)
		if err = errors.Join(err, in.Decode(&program.DynamicLDS), in.Decode(&launch)); err != nil {
			log.Fatal(err)
		}
		start := time.Now()
		err = program.Run(&launch)
		if err = errors.Join(err, out.Encode(time.Since(start)), out.Encode(launch.Args)); err != nil {
			log.Fatal(err)
		}
	}
}
