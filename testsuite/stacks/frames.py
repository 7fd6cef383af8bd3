# Reaches mark() through every kind of frame. There it prints its own stack and calls getppid, for a probe to take the
# same stack. It imports only built-in modules, so that it runs on a minimal installation.
import _thread, posix, sys

def stack():
    frame, lines = sys._getframe(1), []
    while frame:
        code = frame.f_code
        lines.append("%s (%s:%d)\n" % (getattr(code, "co_qualname", code.co_name), code.co_filename, frame.f_lineno))
        frame = frame.f_back
    posix.write(1, ("".join(lines) + "end\n").encode())

def mark():
    stack(); posix.getppid()

class Thing:
    def __init__(self, marks):
        if marks:
            mark()
    def __repr__(self):
        return sorted([1],
                      key=lambda _: mark()) and ""

def generator():
    yield 1
    yield mark()

def delegate():
    yield from generator()

async def inner():
    mark()

async def outer():
    await inner()

def größe(): 大小()
def 大小(): 𠀀()
def 𠀀(): mark()

def descend(left):
    return descend(left - 1) if left else mark()

def in_thread():
    try:
        mark()
    finally:
        done.release()

mark()
repr(Thing(False))
for count in range(200):  # long enough for newer versions to call __init__ through a trampoline
    Thing(count == 199)
list(delegate())
try:
    outer().send(None)
except StopIteration:
    größe()
descend(750)

# A long table of lines, with large steps in both directions.
exec(compile("def long():\n" + "    x = 1\n" * 3000 + "    max(\n" + "\n" * 300 + "x, 2)\n    mark()\nlong()", "généré.py", "exec"))
# Each of these is likely to get the addresses of the one before.
for count in range(3):
    exec(compile("\n" * count + "mark()", "again%d.py" % count, "exec"))

done = _thread.allocate_lock()
done.acquire()
_thread.start_new_thread(in_thread, ())
done.acquire()
