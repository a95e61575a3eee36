// Reads a line, or with an argument a word and a number, and checks it.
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
	text, number := "", 1337
	fmt.Print("key: ")
	if len(os.Args) == 1 {
		text, _ = bufio.NewReader(os.Stdin).ReadString('\n')
		text = strings.TrimSpace(text)
	} else if os.Args[1] == "scanner" {
		scanner := bufio.NewScanner(os.Stdin)
		scanner.Scan()
		text = scanner.Text()
	} else if os.Args[1] == "word" {
		fmt.Scan(&text)
	} else {
		number = 0
		fmt.Scan(&text, &number)
	}
	verdict := make(chan bool)
	go func() { verdict <- isKey(text) && number == 1337 }()
	if <-verdict {
		fmt.Println("WIN")
	} else {
		fmt.Println("no")
	}
}
