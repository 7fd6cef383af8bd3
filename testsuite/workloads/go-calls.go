// Makes known calls, for probes on Go functions.
package main

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
)

type item struct {
	count  int32
	grade  int8
	weight float64
	name   string
}

type till struct{ sum int }

//go:noinline
func (t *till) add(n int) int {
	t.sum += n
	return t.sum
}

//go:noinline
func pack(unused int, label string, what item, sizes [2]int, last uint8) (total int, note string, err error) {
	if last == 0 {
		return -1, "empty", errors.New(label)
	}
	return sizes[1] + int(what.count), "packed", nil
}

//go:noinline
func blank(_ int, first int, _ bool, second bool) int {
	if second {
		return first
	}
	return 0
}

// Its stack grows many times on the way down, and its goroutine may resume on any thread.
//
//go:noinline
func descend(depth int) int {
	var room [64]int
	room[depth%64] = depth
	if depth == 0 {
		runtime.GC()
		return 0
	}
	if depth%50 == 0 {
		runtime.Gosched()
	}
	return descend(depth-1) + room[depth%64]
}

func main() {
	(&till{40}).add(2)
	pack(5, "first", item{7, -3, 1.5, "bolts"}, [2]int{8, 9}, 200)
	pack(6, "second", item{}, [2]int{}, 0)
	blank(1, 2, false, true)

	var group sync.WaitGroup
	for i := 0; i < 3; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			descend(200)
		}()
	}
	group.Wait()
	fmt.Println("survived")
}
