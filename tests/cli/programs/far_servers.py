"""A web server on every address, and a name server for two made-up hosts."""

import http.server
import socket
import threading

HOSTS = {b"allowed": 2, b"forbidden": 3}
A = b"\0\1"


def resolve(udp):
    while True:
        query, client = udp.recvfrom(512)
        question = query[12 : query.index(0, 12) + 5]
        host, answer = HOSTS.get(question[1 : 1 + question[0]]), b""
        if host:
            kind = question[-4:-2]
            address = (
                socket.inet_aton(f"192.0.2.{host}")
                if kind == A
                else socket.inet_pton(socket.AF_INET6, f"2001:db8::{host}")
            )
            answer = (
                b"\xc0\x0c" + kind + b"\0\1\0\0\0\0\0" + bytes([len(address)]) + address
            )
        flags = b"\x81\x80\0\1\0\1" if host else b"\x81\x83\0\1\0\0"
        udp.sendto(query[:2] + flags + b"\0\0\0\0" + question + answer, client)


class Server(http.server.HTTPServer):
    address_family = socket.AF_INET6

    def server_bind(self):
        self.socket.bind(self.server_address)


udp = socket.socket(type=socket.SOCK_DGRAM)
udp.bind(("192.0.2.3", 53))
threading.Thread(target=resolve, args=[udp], daemon=True).start()
Server(("::", 80), http.server.BaseHTTPRequestHandler).serve_forever()
