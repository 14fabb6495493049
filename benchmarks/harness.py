"""What the benchmarks share: a description of the machine, and Markdown tables."""

import contextlib
import os
import platform
from collections.abc import Iterable, Sequence
from importlib import metadata
from pathlib import Path


def machine() -> str:
    processor = platform.processor() or platform.machine()
    with contextlib.suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        processor = next(line for line in lines if "model name" in line).split(": ")[1]
    versions = f"Python {platform.python_version()}, Numba {metadata.version('numba')}"
    return f"{processor}, {os.cpu_count()} cores; {versions}"


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{machine()}\n")
    print("|", " | ".join(headings), "|")
    print("|---" * len(headings) + "|")
    for row in rows:
        print("|", " | ".join(row), "|", flush=True)
