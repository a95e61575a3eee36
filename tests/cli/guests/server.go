// Serves each connection on a goroutine. The argument is the port.
package main

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"strings"
)

func serve(peer net.Conn) {
	defer peer.Close()
	line, _ := bufio.NewReader(peer).ReadString('\n')
	if strings.HasPrefix(line, "KEY ") && len(line) == 8 && line[4]+line[5] == 200 && line[6] == line[4]^5 {
		fmt.Fprintln(peer, "WIN")
	}
}

func main() {
	listener, err := net.Listen("tcp", "127.0.0.1:"+os.Args[1])
	for err == nil {
		var peer net.Conn
		if peer, err = listener.Accept(); err == nil {
			go serve(peer)
		}
	}
	fmt.Println(err)
}
