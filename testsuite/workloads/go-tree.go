// A known call tree with inlined functions, which uses a set amount of CPU time: go-tree MILLISECONDS.
// With the argument "callers" it prints the tree's stack as Go's own runtime sees it. With "switches" it
// starts a goroutine and takes a signal, both of which the runtime does on other stacks.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

var total int
var showsCallers bool

//go:noinline
func showCallers() {
	addresses := make([]uintptr, 32)
	frames := runtime.CallersFrames(addresses[:runtime.Callers(2, addresses)])
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		fmt.Printf("%s %s:%d\n", frame.Function, frame.File, frame.Line)
	}
	syscall.Getppid()
	os.Exit(0)
}

//go:noinline
func spin(rounds int) {
	if showsCallers {
		showCallers()
	}
	for i := 0; i < rounds; i++ {
		total = total*31 + i
	}
}

// The clock is read in the vDSO, on another stack.
//
//go:noinline
func watch(rounds int) {
	for i := 0; i < rounds; i++ {
		total += time.Now().Nanosecond()
	}
}

func inner() { spin(100000) }
func outer() { inner() }

//go:noinline
func work() {
	outer()
	watch(1000)
}

//go:noinline
func switchStacks() {
	go func() {}()
	syscall.Tgkill(syscall.Getpid(), syscall.Gettid(), syscall.SIGURG)
}

func usedMilliseconds() int64 {
	var usage syscall.Rusage
	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return (usage.Utime.Nano() + usage.Stime.Nano()) / 1e6
}

func main() {
	if os.Args[1] == "switches" {
		runtime.LockOSThread()
		switchStacks()
		return
	}
	showsCallers = os.Args[1] == "callers"
	milliseconds, _ := strconv.ParseInt(os.Args[1], 10, 64)
	for more := true; more; more = usedMilliseconds() < milliseconds {
		for i := 0; i < 20; i++ {
			work()
		}
	}
}
