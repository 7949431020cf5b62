"""A slow model of which waits guard a register. It shares nothing with the static pass.

It reads compiler assembly as text, takes every branch both ways, and knows nothing of lanes or of register
halves. So it errs towards calling a wait a guard.
"""
import re
from dataclasses import dataclass
from functools import cache

Register = tuple[str, int]
# A counter, and the class within which operations on it complete in order, or "" if they do not.
Queue = tuple[str, str]

COUNTERS = {"vm": "vm", "load": "vm", "lgkm": "lgkm", "ds": "lgkm", "km": "km",
            "vs": "store", "store": "store"}


@dataclass(frozen=True)
class Line:
    mnemonic: str
    operands: tuple[str, ...]
    result: frozenset[Register]  # What arrives late.
    others: frozenset[Register]
    queues: tuple[Queue, ...]
    waits: tuple[tuple[str, int], ...]


def registers(text: str) -> frozenset[Register]:
    found = re.findall(r"\b([vsa])(?:(\d+)|\[(\d+):(\d+)\])", text)
    return frozenset((file, number) for file, one, low, high in found
                     for number in range(int(one or low), int(one or high) + 1))


def queues(mnemonic: str, loads: bool, generation: int) -> tuple[Queue, ...]:
    vector = ("vm", "vmem") if loads or generation == 9 else ("store", "store")
    if mnemonic.startswith("flat_"):
        return (("vm", ""), ("lgkm", "")) if generation == 9 else (vector, ("lgkm", "ds"))
    if re.match("(global|buffer|scratch)_(load|store|atomic)", mnemonic):
        return (vector,)
    if mnemonic.startswith("ds_"):
        return (("lgkm", "ds"),)
    return (("km" if generation == 12 else "lgkm", ""),) if mnemonic.startswith("s_load") else ()


def waits(mnemonic: str, rest: str) -> tuple[tuple[str, int], ...]:
    if mnemonic == "s_waitcnt":
        fields = [(name, int(value)) for name, value in re.findall(r"(\w+)cnt\((\d+)\)", rest)]
    elif names := re.findall(r"_([a-z]+)cnt", mnemonic.removeprefix("s_waitcnt")):
        value = int(rest.split()[-1], 0)
        fields = list(zip(names, divmod(value, 256) if len(names) == 2 else [value]))
    else:
        fields = []
    return tuple((COUNTERS[name], value) for name, value in fields if name in COUNTERS)


@cache
def parse(text: str, generation: int) -> Line:
    mnemonic, _, rest = text.split(";")[0].strip().partition(" ")
    operands = tuple(rest.strip().split(", "))
    loads = bool(re.search("_load|^ds_read|_rtn_|permute|swizzle", mnemonic)
                 or "atomic" in mnemonic and re.search("glc|sc0|RETURN", rest))
    joins = queues(mnemonic, loads, generation)
    late = 1 if loads and joins else 0
    return Line(mnemonic, operands, registers(" ".join(operands[:late])),
                registers(" ".join(operands[late:])), joins, waits(mnemonic, rest))


class Model:
    def __init__(self, source: list[str], generation: int) -> None:
        self.generation = generation
        self.lines = [parse(text, generation) for text in source]
        self.labels = {line.mnemonic[:-1]: at for at, line in enumerate(self.lines)
                       if line.mnemonic.endswith(":")}

    def early_use(self, body: list[int]) -> tuple[int, int] | None:
        """A load among the lines `body`, and a line that touches its result too soon."""
        for load in body:
            if self.lines[load].result and (use := self.follow(load, body)) is not None:
                return load, use
        return None

    def successors(self, at: int, body: list[int]) -> list[int]:
        line = self.lines[at]
        if line.mnemonic.startswith(("s_branch", "s_cbranch")):
            return [self.labels[line.operands[0]]] + ([] if line.mnemonic == "s_branch" else [at + 1])
        if re.match("s_swap_?pc", line.mnemonic):
            return [self.labels["Lookup"]]
        if re.match("s_set_?pc", line.mnemonic):
            return [call + 1 for call in body if re.match("s_swap_?pc", self.lines[call].mnemonic)]
        return [] if line.mnemonic == "s_endpgm" else [at + 1]

    def follow(self, load: int, body: list[int]) -> int | None:
        producer = self.lines[load]
        in_order = {"ds", "vmem"} if self.generation < 12 else {"ds"}
        start = (load + 1, tuple((queue, 0) for queue in producer.queues))
        work, seen = [start], {start}
        while work:
            at, ages = work.pop()
            line = self.lines[at]
            for counter, count in line.waits:
                ages = tuple((queue, age) for queue, age in ages
                             if not (queue[0] == counter and (count == 0 or queue[1] and age >= count)))
            if not ages:
                continue
            same_queue = len(ages) == 1 and line.queues == (ages[0][0],)
            lands_later = same_queue and line.queues[0][1] in in_order
            if producer.result & (line.others if lands_later else line.others | line.result):
                return at
            ages = tuple((queue, min(age + (queue in line.queues), 64)) for queue, age in ages)
            fresh = {(successor, ages) for successor in self.successors(at, body)} - seen
            seen |= fresh
            work += sorted(fresh)
        return None
