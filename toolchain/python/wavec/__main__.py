"""The command wavec, for those who have it from a wheel."""

import os
import subprocess
import sys

from wavec._process import Error, binary


def main() -> None:
    try:
        command = [binary(), *sys.argv[1:]]
    except Error as error:
        sys.exit(f"wavec: error: {error}")
    if os.name == "nt":  # where exec does not wait
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    main()
