"""Run a script or a module, as python would, with wavec under Triton."""

import argparse
import runpy
import sys
from pathlib import Path

import wavec.triton


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m wavec.triton", description=__doc__, allow_abbrev=False)
    parser.add_argument("--strict", action="store_true", help="raise where wavec would fall back to LLVM")
    parser.add_argument("-m", action="store_true", dest="is_module", help="the script is the name of a module")
    parser.add_argument("command", nargs=argparse.REMAINDER, metavar="SCRIPT [ARG...]")
    options = parser.parse_args()
    if not options.command:
        parser.error("missing SCRIPT")
    sys.argv = options.command
    wavec.triton.enable(strict=options.strict)
    if options.is_module:
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = str(Path(sys.argv[0]).resolve().parent)
        runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main()
