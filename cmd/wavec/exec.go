package main

import "github.com/wavec-dev/wavec/emulator/driver"

type execCommand struct {
	driver.Options
	Command []string
	Races   string
}

func (c *execCommand) define(f *flagSet) {
	f.command(&c.Command, "The program and its arguments.")
	f.StringVar(&c.Target, "target", "", "The `TARGET` that the GPU is, such as gfx942 or gfx90a:xnack+.")
	f.require("target")
	f.choice(&c.Races, "races", "What a data race in a kernel does: `MODE` is ignore or report.", "ignore", "report")
	f.Uint64Var(&c.MaxSteps, "max-steps", 0, "Stop a launch after `N` instructions. By default, after 100 million in which no workgroup finishes.")
}

func (c *execCommand) Run(std *streams) error {
	c.Options.Races, c.Warnings = c.Races == "report", std.err
	return driver.Exec(c.Command, c.Options)
}
