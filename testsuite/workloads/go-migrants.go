// Once it reads a line, keeps goroutines moving between threads, and writes Go's execution trace of that.
package main

import (
	"bufio"
	"os"
	"runtime"
	"runtime/trace"
	"sync"
	"syscall"
	"time"
)

func wander(rounds int, group *sync.WaitGroup) {
	defer group.Done()
	for i := 0; i < rounds; i++ {
		switch i % 3 {
		case 0:
			runtime.Gosched()
		case 1:
			time.Sleep(50 * time.Microsecond)
		default:
			// A blocking call makes the scheduler hand the processor to another thread.
			syscall.Nanosleep(&syscall.Timespec{Nsec: 200000}, nil)
		}
	}
}

func main() {
	runtime.GOMAXPROCS(3)
	os.Stderr.WriteString("ready\n")
	input := bufio.NewReader(os.Stdin)
	input.ReadString('\n')
	trace.Start(os.Stdout)
	var group sync.WaitGroup
	for i := 1; i <= 12; i++ {
		group.Add(1)
		go wander(10*i, &group)
	}
	group.Wait()
	trace.Stop()
	os.Stderr.WriteString("done\n")
	input.ReadString('\n')
}
