# The service of doc/manual/containers.md. It uses only built-in modules, so that its image stays small.
import _socket
import time

SOLD_OUT = [f"item-{number}" for number in range(20000)]


def in_stock(item):
    return item not in SOLD_OUT


def reserve(item):
    time.sleep(0.02)


def checkout(basket):
    available = 0
    for item in basket:
        available += in_stock(item)
    reserve(basket[0])
    return b"HTTP/1.0 200 OK\r\n\r\n%d\n" % available


def serve():
    listener = _socket.socket()
    listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
    listener.bind((b"127.0.0.1", 8080))
    listener.listen()
    while True:
        connection = _socket.socket(fileno=listener._accept()[0])
        connection.recv(4096)
        connection.sendall(checkout([f"book-{number}" for number in range(30)]))
        connection.close()


serve()
