// Reads a line, in the way that the argument says, and checks it.
package main

import (
	"bufio"
	"fmt"
	"os"
	"strings"
)

func isKey(text string) bool {
	want := []byte{0x45, 0x4c, 0x54, 0x4d, 0x43, 0x55, 0x09, 0x1e}
	if len(text) != len(want) {
		return false
	}
	for i := range want {
		if text[i]^byte(0x22+i) != want[i] {
			return false
		}
	}
	return true
}

func main() {
	text := ""
	fmt.Print("key: ")
	if len(os.Args) == 1 {
		text, _ = bufio.NewReader(os.Stdin).ReadString('\n')
		text = strings.TrimSpace(text)
	} else if os.Args[1] == "scanner" {
		scanner := bufio.NewScanner(os.Stdin)
		scanner.Scan()
		text = scanner.Text()
	} else if os.Args[1] == "argument" {
		text = string([]rune(os.Args[2]))
	} else if os.Args[1] == "number" {
		number := 0
		if fmt.Scan(&number); number*7+3 == 864195 {
			text = "gopher!7"
		}
	} else if os.Args[1] == "bytes" {
		if line, _ := bufio.NewReader(os.Stdin).ReadString(0); line == "\xff\n\x00" {
			text = "gopher!7"
		}
	} else {
		fmt.Scan(&text)
	}
	verdict := make(chan bool)
	go func() { verdict <- isKey(text) }()
	if <-verdict {
		fmt.Println("WIN")
	} else {
		fmt.Println("no")
	}
}
