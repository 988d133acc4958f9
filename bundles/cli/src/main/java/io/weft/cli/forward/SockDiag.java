package io.weft.cli.forward;

import io.weft.internal.ffi.Libc;
import io.weft.internal.ffi.NativeMemory;
import io.weft.internal.files.UnixFile;
import io.weft.support.foreign.Function;
import io.weft.support.foreign.Library;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Asks Linux about the TCP sockets of this host. See sock_diag(7). Thread-safe. */
public final class SockDiag {
  /**
   * A socket.
   *
   * @param uid its owner, unless the kernel does not tell
   * @param inode 0 if no process has it open, because it was closed or is not accepted yet
   * @param cookie a number that no other socket will have, which it keeps when it loses its owner
   * @param ipv6 whether it is an IPv6 socket, which may have an IPv4 peer
   */
  public record Entry(OptionalInt uid, long inode, long cookie, boolean ipv6) {
    /** Returns whether it is known to belong to this process's user. */
    public boolean isOwn() {
      return uid.isPresent() && uid.equals(UnixFile.ownUid());
    }
  }

  private static final int PROBE_TIMEOUT_MILLIS = 5000;

  /** Enough for the JVM to compile the look-up, which would otherwise delay the first clients. */
  private static final int WARM_UP_LOOK_UPS = 300;

  private static final int ENOENT = 2;
  private static final int AF_INET = 2;
  private static final int AF_INET6 = 10;
  private static final int AF_NETLINK = 16;
  private static final int SOCK_DGRAM = 2;
  private static final int SOCK_CLOEXEC = 0x80000;
  private static final int MSG_DONTWAIT = 0x40;
  private static final int IPPROTO_TCP = 6;
  private static final int NETLINK_SOCK_DIAG = 4;
  private static final short SOCK_DIAG_BY_FAMILY = 20;
  private static final short NLM_F_REQUEST = 1;
  private static final short NLM_F_DUMP = 0x300;
  private static final int LOOPBACK_IFINDEX = 1;
  private static final int ALL_STATES = -1;
  private static final long NO_COOKIE = -1;
  private static final int TCP_SYN_RECV = 3;
  private static final int TCP_FIN_WAIT1 = 4;
  private static final int TCP_LISTEN = 10;
  private static final int TIME_WAIT_TIMER = 3;

  // An nlmsghdr comes before the inet_diag_req_v2, and before the inet_diag_msg or the nlmsgerr.
  private static final int REQUEST_BYTES = 72;
  private static final int REPLY_BYTES = 88;
  private static final int HEADER_BYTES = 16;
  private static final int TYPE_AT = 4;
  private static final int SEQUENCE_AT = 8;
  private static final int ERROR_AT = 16;
  private static final int FAMILY_AT = 16;
  private static final int STATE_AT = 17;
  private static final int TIMER_AT = 18;
  private static final int COOKIE_AT = 60;
  private static final int UID_AT = 80;
  private static final int INODE_AT = 84;

  /** The most that the kernel puts in one datagram of a dump. */
  private static final int BUFFER_BYTES = 32 << 10;

  /** Guarded by the class. */
  private static @Nullable SockDiag shared;

  private final Function send = Libc.function("send");
  private final Function recv = Libc.function("recv");

  private final boolean closedSocketsKeepUid = keepsUid(System.getProperty("os.version", ""));

  // Opened once and kept until the process exits, since each look-up races with the client's close.
  private final int fd =
      check(
          Libc.function("socket")
              .attempt(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  private final long buffer = new NativeMemory().allocate(BUFFER_BYTES);
  private final ByteBuffer message =
      NativeMemory.view(buffer, BUFFER_BYTES).order(ByteOrder.nativeOrder());
  private int sequence;

  private SockDiag() throws IOException {}

  /**
   * Returns the instance of this process.
   *
   * @throws IOException with the reason, if this system cannot answer
   */
  public static synchronized SockDiag shared() throws IOException {
    if (shared == null) {
      Optional<String> unsupported = Library.whyUnsupported();
      if (unsupported.isPresent()) {
        throw new IOException(unsupported.get());
      }
      if (UnixFile.ownUid().isEmpty()) {
        throw new IOException("it does not tell a process its own user");
      }
      SockDiag sockets = new SockDiag();
      try {
        sockets.probe();
      } catch (IOException e) {
        Libc.function("close").call(sockets.fd);
        throw e;
      }
      shared = sockets;
    }
    return shared;
  }

  /**
   * Tests the look-up on this process's own connection, and loads what accepting a client needs.
   */
  private void probe() throws IOException {
    try (ServerSocketChannel server =
            ServerSocketChannel.open()
                .bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
        Socket own = new Socket(Proxy.NO_PROXY)) {
      InetSocketAddress to = (InetSocketAddress) server.getLocalAddress();
      own.connect(to, PROBE_TIMEOUT_MILLIS);
      InetSocketAddress from = (InetSocketAddress) own.getLocalSocketAddress();
      server.configureBlocking(false);
      try (SocketChannel _ = server.accept()) {
        for (int i = 0; i < WARM_UP_LOOK_UPS; i++) {
          if (!owner(from, to).equals(UnixFile.ownUid())) {
            throw new IOException("sock_diag does not show this process's own socket");
          }
        }
      }
    }
  }

  /** Older kernels report uid 0 for every closed socket, which must not pass for root. */
  private static boolean keepsUid(String release) {
    Matcher version = Pattern.compile("([0-9]{1,3})\\.([0-9]{1,3})").matcher(release);
    return version.lookingAt()
        && Integer.parseInt(version.group(1)) * 1000 + Integer.parseInt(version.group(2)) >= 6018;
  }

  /**
   * Returns the uid of the socket at {@code from} that is connected to {@code to}, or nothing if it
   * is gone or has lost its owner.
   */
  public OptionalInt owner(InetSocketAddress from, InetSocketAddress to) throws IOException {
    Optional<Entry> socket = connected(from, to);
    return socket.isPresent() ? socket.get().uid : OptionalInt.empty();
  }

  /**
   * Returns the socket at {@code local} that is connected to {@code remote}. An IPv4 look-up also
   * finds sockets with v4-mapped addresses.
   */
  public Optional<Entry> connected(InetSocketAddress local, InetSocketAddress remote)
      throws IOException {
    return lookUp(local, remote, false);
  }

  /**
   * Returns the listener that a connection to a local address would reach, which may be bound to
   * the wildcard address of either family.
   */
  public Optional<Entry> listener(InetSocketAddress dialled) throws IOException {
    // With no such connection the kernel answers with the listener that would get its SYN.
    return lookUp(dialled, new InetSocketAddress(dialled.getAddress(), 0), true);
  }

  /** Returns one family's clients of a port whose close or half-close is not acknowledged yet. */
  synchronized List<Entry> closingClientsOf(int port, boolean ipv6) throws IOException {
    InetAddress family = SocketAddresses.LOOPBACKS.get(ipv6 ? 1 : 0);
    send(
        NLM_F_DUMP,
        1 << TCP_FIN_WAIT1,
        new InetSocketAddress(family, 0),
        new InetSocketAddress(family, port));
    List<Entry> found = new ArrayList<>();
    while (readDump(receive(), found)) {
      // More follows.
    }
    return found;
  }

  /** Returns false at the end of the dump. */
  private boolean readDump(int bytes, List<Entry> found) {
    for (int at = 0; at + HEADER_BYTES <= bytes; at += (message.getInt(at) + 3) & ~3) {
      if (message.getShort(at + TYPE_AT) != SOCK_DIAG_BY_FAMILY) {
        return false;
      }
      found.add(entryAt(at));
    }
    return true;
  }

  private synchronized Optional<Entry> lookUp(
      InetSocketAddress local, InetSocketAddress remote, boolean listening) throws IOException {
    send(0, ALL_STATES, local, remote);
    if (receive() < REPLY_BYTES) {
      throw new IOException("sock_diag: the reply is too short");
    }
    if (message.getShort(TYPE_AT) != SOCK_DIAG_BY_FAMILY) {
      int errno = -message.getInt(ERROR_AT);
      if (errno == ENOENT) {
        return Optional.empty();
      }
      throw new IOException("sock_diag: " + Libc.describe(errno));
    }
    return (message.get(STATE_AT) == TCP_LISTEN) == listening
        ? Optional.of(entryAt(0))
        : Optional.empty();
  }

  private Entry entryAt(int at) {
    int uid = message.getInt(at + UID_AT);
    long inode = Integer.toUnsignedLong(message.getInt(at + INODE_AT));
    boolean known =
        message.get(at + STATE_AT) != TCP_SYN_RECV
            && message.get(at + TIMER_AT) != TIME_WAIT_TIMER
            && (inode != 0 || uid != UnixFile.ROOT || closedSocketsKeepUid);
    return new Entry(
        known ? OptionalInt.of(uid) : OptionalInt.empty(),
        inode,
        message.getLong(at + COOKIE_AT),
        message.get(at + FAMILY_AT) == AF_INET6);
  }

  private void send(int flags, int states, InetSocketAddress from, InetSocketAddress to)
      throws IOException {
    message.clear().putInt(REQUEST_BYTES).putShort(SOCK_DIAG_BY_FAMILY);
    message.putShort((short) (NLM_F_REQUEST | flags)).putInt(++sequence).putInt(0);
    message.put((byte) (from.getAddress() instanceof Inet4Address ? AF_INET : AF_INET6));
    message.put((byte) IPPROTO_TCP).putShort((short) 0).putInt(states);
    message
        .order(ByteOrder.BIG_ENDIAN)
        .putShort((short) from.getPort())
        .putShort((short) to.getPort());
    message.put(Arrays.copyOf(from.getAddress().getAddress(), 16));
    message.put(Arrays.copyOf(to.getAddress().getAddress(), 16));
    message.order(ByteOrder.nativeOrder()).putInt(LOOPBACK_IFINDEX).putLong(NO_COOKIE);
    check(send.attempt(fd, buffer, REQUEST_BYTES, 0));
  }

  /** Returns the length of the next reply, which the kernel has queued during the last call. */
  private int receive() throws IOException {
    int bytes;
    // The reply to an earlier, failed exchange must not identify this client.
    do {
      bytes = check(recv.attempt(fd, buffer, BUFFER_BYTES, MSG_DONTWAIT));
    } while (message.getInt(SEQUENCE_AT) != sequence);
    return bytes;
  }

  private static int check(Function.Outcome outcome) throws IOException {
    if ((int) outcome.value() < 0) {
      throw new IOException("sock_diag: " + Libc.describe(outcome.errno()));
    }
    return (int) outcome.value();
  }
}
