"""compare-with-ftrace.py COUNT SEED REGEX ENDING COMMAND...: see stress/random-functions.sh. Tracefs is at ./tracing.

Both tracers watch one run of the command, and count in its tasks from their birth to their death, interrupts included.
"""

import bisect
import collections
import os
import random
import re
import subprocess
import sys
import time

GROUP_SIZE = 25
count, seed, among, ending, *command = sys.argv[1:]


def control(name, text):
    with open(f"tracing/{name}", "w") as file:
        file.write(text)


with open("/proc/kallsyms") as file:
    symbols = sorted(line for line in file if line[17] in "tTwW")
starts = [line[:16] for line in symbols]
with open("tracing/available_filter_functions") as file:
    traceable = [line.split()[0] for line in file]
located = {}


def locate(address):
    """The symbol that holds an address, and its module. Of several names, ftrace lists one."""
    if address not in located:
        end = bisect.bisect(starts, address)
        lines = [line.split() for line in symbols[bisect.bisect_left(starts, starts[end - 1]) : end]]
        fields = next((fields for fields in lines if fields[2] in traceable_names), lines[0])
        located[address] = fields[2], fields[3].strip("[]") if fields[3:] else ""
    return located[address]


traceable_names = set(traceable)


def function_at(address):
    symbol, module = locate(address)
    return symbol.split(".")[0], module


def trace_command():
    """Returns the tasks of a run, and the tracer's records in them."""
    control("trace", "")
    control("tracing_on", "1")
    process = subprocess.Popen(command)
    assert process.wait() == 0
    time.sleep(0.2)  # A task runs on for a moment after it has been reaped.
    control("tracing_on", "0")
    with open("/proc/sys/kernel/ns_last_pid") as file:
        tasks = {str(tid) for tid in range(process.pid, int(file.read()) + 1) if not os.path.exists(f"/proc/{tid}")}
    for cpu in os.listdir("tracing/per_cpu"):
        with open(f"tracing/per_cpu/{cpu}/stats") as file:
            assert re.search(r"^overrun: 0$", file.read(), re.M), "the tracer's buffer is too small"
    with open("tracing/trace") as file:
        rows = (line.split() for line in file)
        return tasks, [(row[0], row[3], row[4]) for row in rows if row[0] in tasks and len(row) == 5]


def trampoline_pages():
    """Under fexit, a function returns to a trampoline."""
    with open("/proc/kallsyms") as file:
        return {line[:13] for line in file if " bpf_trampoline_" in line and "[bpf]" in line}


def count_calls(records, trampolines):
    """A head goes on into its part by a call, or by a jump, which leaves the return address as it was."""
    calls, heads = collections.Counter(), set()
    for task, address, parent in records:
        function = function_at(address)
        if ".part." not in locate(address)[0]:
            heads.add((task, function, parent))
        elif parent[:13] in trampolines:
            continue
        elif (task, function, parent) in heads:
            heads.remove((task, function, parent))
            continue
        elif function_at(parent) == function and ".part." not in locate(parent)[0]:
            continue
        calls[function] += 1
    return calls


def point_of(function):
    name, module = function
    return (f'module("{module}")' if module else "kernel") + f'.function("{name}")'


def script_for(functions, optional):
    probes = [
        f"probe {point_of(function)}.call{optional} {{ hits[{i}, tid()]++ }}".replace(".call", ending or ".call")
        for i, function in enumerate(functions)
    ]
    return "\n".join(probes) + """
        global hits
        probe timer.ms(200) { warn("armed") }
        probe end { foreach ([i, task] in hits) printdln(" ", i, task, hits[i, task]) }"""


def compare(functions):
    """Returns both counts for each function, or None if the script is refused; and tapster's complaints."""
    names = {name for name, _ in functions}
    control("set_ftrace_filter", " ".join(str(i) for i, name in enumerate(traceable, 1) if name.split(".")[0] in names))
    script = script_for(functions, "?" if len(functions) > 1 else "")
    tapster = subprocess.Popen(
        ["tapster", "-DSTP_NO_OVERLOAD", "-e", script], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )
    complaints = ""
    while (line := tapster.stderr.readline()) not in ("WARNING: armed\n", ""):
        complaints += line
    if not line:
        tapster.wait()
        return None, complaints
    tasks, records = trace_command()
    trampolines = trampoline_pages() if ending else set()
    tapster.terminate()
    output, losses = tapster.communicate()
    assert tapster.returncode == 0, losses
    ours, theirs = collections.Counter(), count_calls(records, trampolines)
    for i, task, hits in (line.split() for line in output.splitlines()):
        ours[functions[int(i)]] += int(hits) * (task in tasks)
    return {function: (ours[function], theirs[function]) for function in functions}, complaints + losses


def judge_alone(function):
    counts, complaints = compare([function])
    if not counts:
        reason = re.search(r"error: (cannot .*)|note: (.*the rest is [^;]*)", complaints)
        return ("refused", reason[1] or reason[2]) if reason else ("WRONG", complaints)
    ours, theirs = counts[function]
    if ours == theirs:
        return "equal", ours
    lost = sum(int(number) for number in re.findall(r"(\d+) (?:hit|return)", complaints))
    return "counted as lost" if 0 < theirs - ours <= lost else "WRONG", f"{ours} of {theirs} {complaints}"


subprocess.run(command, check=True)  # Only the first run finds the caches cold.
control("tracing_on", "0")
control("options/raw", "1")
control("buffer_size_kb", "65536")
control("current_tracer", "function")
called = {function_at(address) for _, address, _ in trace_command()[1] if re.search(among, locate(address)[0])}
drawn = random.Random(seed).sample(sorted(called), min(int(count), len(called)))

verdicts = collections.Counter()
for first in range(0, len(drawn), GROUP_SIZE):
    group = drawn[first : first + GROUP_SIZE]
    counts, complaints = compare(group)
    for function in group:
        ours, theirs = counts[function] if counts else (0, 1)
        # Alone, a refusal gives its reason, and no other probe holds a hit back.
        if ours == theirs:
            verdict, detail = "equal", ours
        elif ours == 0 or complaints:
            verdict, detail = judge_alone(function)
        else:
            verdict, detail = "WRONG", f"{ours} of {theirs}"
        verdicts[verdict if detail else "not called again"] += 1
        print(point_of(function), verdict, detail, flush=True)
print(f"{len(drawn)} of {len(called)} functions:", dict(verdicts))
sys.exit("WRONG" in verdicts or not verdicts["equal"])
