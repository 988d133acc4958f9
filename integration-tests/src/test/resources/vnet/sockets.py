"""An ordinary socket program: `sockets.py serve`, or `sockets.py CHECK [ARG...]`."""
import errno
import glob
import hashlib
import os
import resource
import select
import signal
import socket
import struct
import sys
import threading
import time

MAIN, GREETER, LOOPBACK, NAMED, DUAL_STACK, RESTRICTED, CLOSED, SINK = range(7000, 7008)
LINGER_0 = struct.pack("ii", 1, 0)
resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)


def same(actual, expected):
    assert actual == expected, f"{actual!r} is not {expected!r}"


def fails(code, call, *args):
    try:
        call(*args)
    except OSError as e:
        return same(errno.errorcode.get(e.errno, e), errno.errorcode[code])
    raise AssertionError(f"{call}{args} succeeded")


def read_all(s):
    return b"".join(iter(lambda: s.recv(1 << 16), b""))


def read_line(s):
    line = b""
    while (byte := s.recv(1)) not in (b"\n", b""):
        line += byte
    return line.decode()


def background(call, *args):
    threading.Thread(target=call, args=args, daemon=True).start()


def own():
    return socket.gethostbyname(socket.gethostname())


# ---- the server ----

digests = []


def session(s, peer):
    with s:
        command = read_line(s)
        if command == "who":
            same(s.getpeername(), peer)
            s.sendall(repr((peer[:2], s.getsockname()[:2])).encode())
        elif command == "echo":
            while data := s.recv(1 << 16):
                s.sendall(data)
            s.sendall(b"end")
        elif command == "reset":
            s.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, LINGER_0)
        elif command == "digest":
            time.sleep(1)  # The writer exits while the buffers are full.
            digests.append(hashlib.sha256(read_all(s)).hexdigest())
        elif command == "last-digest":
            while not digests:
                time.sleep(0.05)
            s.sendall(digests.pop().encode())
        elif command == "once":
            with socket.create_server(("", 0)) as listener:
                s.sendall(b"%d\n" % listener.getsockname()[1])
                client = listener.accept()[0]
            with client:
                client.sendall(b"only you")
        elif command == "hold":
            with socket.create_server(("", 0), backlog=4096) as listener:
                s.sendall(b"%d\n" % listener.getsockname()[1])
                held = [listener.accept()[0] for _ in range(int(read_line(s)))]
            for each in held:
                each.sendall(b"x")
            read_all(s)


def greet(s, _):
    with s:
        s.sendall(b"hello")


def accept_all(listener, handler):
    while True:
        background(handler, *listener.accept())


def serve():
    for address, handler in [
        (("", MAIN), session),
        (("", GREETER), greet),
        (("127.0.0.1", LOOPBACK), greet),
        ((socket.gethostname(), NAMED), session),
        (("", RESTRICTED), greet),
    ]:
        background(accept_all, socket.create_server(address, backlog=512), handler)
    both = socket.create_server(("", DUAL_STACK), family=socket.AF_INET6, dualstack_ipv6=True)
    print("ready", flush=True)
    accept_all(both, session)


# ---- the checks ----


def call(host, command, port=MAIN):
    s = socket.create_connection((host, port))
    s.sendall(command.encode() + b"\n")
    return s


def outcome(s):
    poller = select.epoll()
    poller.register(s, select.EPOLLOUT)
    assert poller.poll(60), "the connect does not end"
    return s.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)


def start_connect(address):
    s = socket.socket()
    s.setblocking(False)
    return s, s.connect_ex(address)


IP_BIND_ADDRESS_NO_PORT = 24


def addresses(host):
    far = socket.gethostbyname(host)
    for port in MAIN, NAMED:
        with call(host, "who", port) as s:
            same(s.getpeername(), (far, port))
            same(s.getsockname()[0], own())
            same(read_all(s).decode(), repr((s.getsockname(), (far, port))))
    for source in own(), "":
        with socket.create_connection((host, MAIN), source_address=(source, 0)) as s:
            s.sendall(b"who\n")
            same(read_all(s).decode(), repr(((own(), s.getsockname()[1]), (far, MAIN))))
        with socket.socket() as s:
            s.setsockopt(socket.IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT, 1)
            s.bind((source, 0))
            s.connect((far, MAIN))
            s.sendall(b"who\n")
            same(read_all(s).decode(), repr(((own(), s.getsockname()[1]), (far, MAIN))))
    with socket.socket(socket.AF_INET6) as s:
        s.connect(("::ffff:" + far, DUAL_STACK))
        s.sendall(b"who\n")
        same(s.getpeername()[:2], ("::ffff:" + far, DUAL_STACK))
        same(s.getsockname()[0], "::ffff:" + own())
        same(read_all(s).decode(), repr((s.getsockname()[:2], s.getpeername()[:2])))


def refusal(host):
    far = socket.gethostbyname(host)
    with socket.socket() as s:
        fails(errno.ECONNREFUSED, s.connect, (far, CLOSED))
        s.connect((far, GREETER))
        same(read_all(s), b"hello")
        fails(errno.EISCONN, s.connect, (far, GREETER))
    s, code = start_connect((far, CLOSED))
    same(outcome(s) if code == errno.EINPROGRESS else code, errno.ECONNREFUSED)
    refused(host, LOOPBACK)


def refused(host, port):
    fails(errno.ECONNREFUSED, socket.create_connection, (host, int(port)))


def greeting(host, port=GREETER):
    with socket.create_connection((host, int(port))) as s:
        same(read_all(s), b"hello")


def half_close(host):
    data = os.urandom(1 << 20)
    with call(host, "echo") as s:
        background(lambda: (s.sendall(data), s.shutdown(socket.SHUT_WR)))
        assert read_all(s) == data + b"end"


def reset(host):
    with call(host, "reset") as s:
        fails(errno.ECONNRESET, s.recv, 1)


def closed_listener(host):
    with call(host, "once") as control:
        port = int(read_line(control))
        with socket.create_connection((host, port)) as s:
            same(read_all(s), b"only you")
    refused(host, port)


def inherited(host):
    far = socket.gethostbyname(host)
    script = "import socket; s = socket.socket(fileno=9); print(s.getpeername()[0], end='')"
    with call(host, "echo") as s:
        if (child := os.fork()) == 0:
            os.dup2(s.fileno(), 9)
            os.dup2(9, 1)
            os.execv(sys.executable, [sys.executable, "-c", script])
        same(os.waitpid(child, 0)[1], 0)
        s.shutdown(socket.SHUT_WR)
        same(read_all(s).decode(), far + "end")


def many(host, count=20, agent=None):
    """Opens them from one event loop, and prints the agent's threads while all are open."""
    with call(host, "hold") as control:
        address = socket.gethostbyname(host), int(read_line(control))
        control.sendall(b"%d\n" % int(count))
        poller, waiting, sockets = select.epoll(), 0, {}
        for _ in range(int(count)):
            s, code = start_connect(address)
            assert code in (0, errno.EINPROGRESS), errno.errorcode[code]
            sockets[s.fileno()] = s
            poller.register(s, select.EPOLLIN | select.EPOLLONESHOT)
        while waiting < len(sockets):
            events = poller.poll(60)
            assert events, f"only {waiting} were answered"
            for fd, _ in events:
                same(sockets[fd].recv(1), b"x")
                waiting += 1
        if agent:
            print(len(os.listdir(f"/proc/{agent}/task")))


def semantics(host):
    for check in addresses, refusal, greeting, half_close, reset, closed_listener, inherited, many:
        check(host)


class Alarm(Exception):
    pass


def is_stopped(thread):
    try:
        with open(f"{thread}/status") as status:
            return "\nState:\tT" in status.read()
    except OSError:  # It has ended.
        return True


def stop(pid):
    """The threads run on until the one that got the signal has had a core."""
    os.kill(pid, signal.SIGSTOP)
    while not all(map(is_stopped, glob.glob(f"/proc/{pid}/task/*"))):
        time.sleep(0.001)


def silent_peer(host, far_agent):
    def ring(*_):
        raise Alarm

    far = socket.gethostbyname(host)
    greeting(host)
    stop(int(far_agent))
    try:
        accepted, code = start_connect((far, GREETER))
        same(code, errno.EINPROGRESS)
        same(accepted.connect_ex((far, GREETER)), errno.EALREADY)
        same(accepted.getsockname()[0], own())
        rejected, code = start_connect((far, CLOSED))
        same(code, errno.EINPROGRESS)
        same(select.select([], [accepted, rejected], [], 0.1), ([], [], []))
        with socket.socket() as s:
            s.setsockopt(socket.SOL_SOCKET, socket.SO_SNDTIMEO, struct.pack("ll", 0, 100_000))
            fails(errno.EINPROGRESS, s.connect, (far, GREETER))
        signal.signal(signal.SIGALRM, ring)
        signal.setitimer(signal.ITIMER_REAL, 0.1)
        try:
            socket.socket().connect((far, GREETER))
            raise AssertionError("a stopped node answered")
        except Alarm:
            pass
    finally:
        os.kill(int(far_agent), signal.SIGCONT)
    same(outcome(accepted), 0)
    accepted.setblocking(True)
    same(read_all(accepted), b"hello")
    same(outcome(rejected), errno.ECONNREFUSED)


def no_such_node():
    fails(errno.EHOSTUNREACH, socket.create_connection, ("241.2.3.4", MAIN))
    for name in "nobody.lyon.weft", "nobody-lyon", "a.b.c.weft":
        try:
            raise AssertionError(socket.getaddrinfo(name, MAIN))
        except socket.gaierror:
            pass


def names(name, site):
    label = f"{name}-{site}"
    far = socket.gethostbyname(label)
    assert 240 <= int(far.split(".")[0]) < 255 and far != own(), far
    for text in f"{name}.{site}.weft", f"{name}.{site}.weft.", label.upper():
        found = socket.getaddrinfo(text, 80, type=socket.SOCK_STREAM, flags=socket.AI_CANONNAME)
        same([entry[3:] for entry in found], [(label, (far, 80))])
    same(socket.gethostbyaddr(far), (label, [], [far]))
    same(socket.getnameinfo((far, 80), socket.NI_NUMERICSERV), (label, "80"))
    same(socket.gethostbyname_ex(label), (label, [], [far]))
    same(socket.getfqdn(), socket.gethostname())
    same(os.uname().nodename, socket.gethostname())


def datagrams(host):
    far = socket.gethostbyname(host), MAIN
    for bound in False, True:
        with socket.socket(type=socket.SOCK_DGRAM) as s:
            if bound:
                s.bind(("", 0))
            fails(errno.ENETUNREACH, s.sendto, b"x", far)
            fails(errno.ENETUNREACH, s.sendmsg, [b"x"], [], 0, far)
            s.connect(far)
            same(s.getsockname()[0], own())
            fails(errno.EPIPE if bound else errno.EDESTADDRREQ, s.send, b"x")
    with socket.socket(type=socket.SOCK_DGRAM) as s:
        s.connect(("192.0.2.1", 9))  # Nothing is sent.
        same(s.getsockname()[0], own())
    with socket.socket(type=socket.SOCK_DGRAM) as s:
        s.bind(("127.0.0.1", 0))
        s.sendto(b"x", s.getsockname())
        same(s.recvfrom(1), (b"x", s.getsockname()))


def other_addresses():
    with socket.create_connection(("localhost", LOOPBACK)) as s:
        same((s.getsockname()[0], s.getpeername()), ("127.0.0.1", ("127.0.0.1", LOOPBACK)))
    with call("127.0.0.1", "who") as s:
        same(read_all(s).decode(), repr((s.getsockname(), ("127.0.0.1", MAIN))))


def write_and_exit(host):
    data = os.urandom(4 << 20)
    call(host, "digest").sendall(data)
    print(hashlib.sha256(data).hexdigest())


def never_read():
    with socket.create_server(("", SINK)) as listener:
        print("ready", flush=True)
        with listener.accept()[0]:
            signal.pause()


def fill_and_exit(host):
    s = socket.create_connection((host, SINK))
    while select.select([], [s], [], 1)[1]:
        s.send(bytes(1 << 16), socket.MSG_DONTWAIT)
    print("written")


def last_digest(host):
    print(read_all(call(host, "last-digest")).decode())


def agent_dies(host):
    with call(host, "echo") as s:
        s.sendall(b"x")
        same(s.recv(1), b"x")
        print("connected", flush=True)
        fails(errno.ECONNRESET, s.recv, 1)
        while (code := socket.socket().connect_ex(("241.2.3.4", MAIN))) != errno.ENETDOWN:
            same(code, errno.EHOSTUNREACH)
    print("broken")


def listen_until_told(port):
    """Takes a port with no shim, and reports whether anything connected."""
    with socket.create_server(("", int(port))) as listener:
        print("ready", flush=True)
        input()
        print("called" if select.select([listener], [], [], 0)[0] else "not called")


def is_silent(address, port):
    s, code = start_connect((address, int(port)))
    same(code, errno.EINPROGRESS)
    same(select.select([], [s], [], 0.3), ([], [], []))


globals()[sys.argv[1]](*sys.argv[2:])
