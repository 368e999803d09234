"""One long-lived wavec, spoken to in Bazel's JSON worker protocol."""

import itertools
import json
import os
import shutil
import subprocess
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import Any


class Error(Exception):
    """wavec's refusal or failure. `status` is the command's exit status, or None if there was none."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


def binary() -> str:
    """Return the absolute path of the program."""
    if chosen := os.environ.get("WAVEC"):
        if not (found := shutil.which(chosen)):
            raise Error(f"$WAVEC is {chosen!r}, which is not a program")
        return str(Path(found).absolute())
    own = Path(__file__).parent / "bin" / ("wavec.exe" if os.name == "nt" else "wavec")
    if not own.is_file():
        raise Error("this copy of the package has no wavec of its own: install a wheel, or set $WAVEC to the program")
    return str(own.absolute())


class _Died(Exception):
    """The worker ended before it answered."""


class _Worker:
    """A process that serves requests from any thread, several at a time.

    There is no thread to read the responses, since it would make the caller's fork unsafe.
    One of the waiting callers reads for all (the leader/followers pattern).
    """

    def __init__(self, program: str, folder: str | None) -> None:
        self.program, self.folder = program, folder
        # Unbuffered pipes have no lock or data for a fork to copy. Its own session spares it the terminal's Ctrl-C.
        pipe = subprocess.PIPE
        command = [program, "--persistent_worker"]
        self.process = subprocess.Popen(command, stdin=pipe, stdout=pipe, bufsize=0, start_new_session=True)
        assert self.process.stdin and self.process.stdout
        self._requests, self._responses = self.process.stdin, self.process.stdout
        self._stop = weakref.finalize(self, _stop, self.process)  # at the latest on exit
        self._ids = itertools.count(1)
        self._writing = threading.Lock()
        self._changed = threading.Condition()
        self._has_reader = False
        self._unread = b""
        self._answers: dict[int, dict[str, Any]] = {}

    def ask(self, arguments: Sequence[str]) -> dict[str, Any]:
        try:
            return self._await(self._send(arguments))
        except BaseException as cause:
            # An interrupt may have cut a message in two. The other callers start again with a new process.
            self.process.kill()
            self.process.wait()
            if isinstance(cause, OSError | ValueError):  # a broken or a closed pipe
                raise _Died from cause
            raise

    def _send(self, arguments: Sequence[str]) -> int:
        with self._writing:
            request_id = next(self._ids)
            unsent = json.dumps({"arguments": list(arguments), "requestId": request_id}).encode() + b"\n"
            while unsent:
                unsent = unsent[self._requests.write(unsent) :]
            return request_id

    def _await(self, request_id: int) -> dict[str, Any]:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: request_id in self._answers or not self._has_reader)
                if request_id in self._answers:
                    return self._answers.pop(request_id)
                self._has_reader = True
            try:
                self._read()
            finally:
                with self._changed:
                    self._has_reader = False
                    self._changed.notify_all()

    def _read(self) -> None:
        if not (chunk := self._responses.read(1 << 16)):
            raise _Died
        *lines, self._unread = (self._unread + chunk).split(b"\n")
        for answer in map(json.loads, lines):
            self._answers[answer["requestId"]] = answer

    def disown(self) -> None:
        """In a forked child, leave the process to the parent. It ends when nobody holds its input."""
        self.process.returncode = 0  # so that it is neither killed nor waited for
        self._stop()


def _stop(process: "subprocess.Popen[bytes]") -> None:
    with process:  # closes the pipes, and waits
        process.kill()


_lock = threading.Lock()
_worker: _Worker | None = None


def _working_folder() -> str | None:
    try:
        return str(Path.cwd())
    except FileNotFoundError:  # it has been removed
        return None


def _current() -> _Worker:
    """Return the worker. It must share our working folder, since flags may hold relative paths."""
    global _worker
    program, folder = binary(), _working_folder()
    with _lock:
        is_ours = _worker is not None and (_worker.program, _worker.folder) == (program, folder)
        if _worker is None or not is_ours or _worker.process.poll() is not None:
            try:
                _worker = _Worker(program, folder)
            except OSError as error:
                raise Error(f"cannot start {program}: {error}") from error
        return _worker


def call(arguments: Sequence[str]) -> str:
    """Run a command of wavec, and return what it printed."""
    for _attempt in range(2):
        worker = _current()
        try:
            answer = worker.ask(arguments)
        except _Died:
            continue
        if answer["exitCode"]:
            raise Error(answer["output"].rstrip(), answer["exitCode"])
        return str(answer["output"])
    raise Error(f"{worker.program} ended twice without an answer, last with status {worker.process.returncode}")


def _forget_after_fork() -> None:
    global _lock, _worker
    if _worker:
        _worker.disown()
    _lock, _worker = threading.Lock(), None


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_forget_after_fork)
