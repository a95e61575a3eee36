// Needs the runtime's signals: for a fault that it recovers from, and to preempt a loop for the collector.
package main

import (
	"fmt"
	"runtime"
	"time"
)

var nowhere *int

func fault() {
	defer func() { fmt.Println("recovered", recover()) }()
	*nowhere = 1
}

func main() {
	fault()
	go func() {
		for {
		}
	}()
	sums := make(chan int)
	for size := 1; size <= 8; size++ {
		go func(size int) {
			time.Sleep(time.Millisecond)
			sums <- len(make([]byte, size<<16))
		}(size)
	}
	total := 0
	for i := 0; i < 8; i++ {
		total += <-sums
	}
	runtime.GC()
	fmt.Println(total)
}
