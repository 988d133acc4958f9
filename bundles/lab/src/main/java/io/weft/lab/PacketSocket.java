package io.weft.lab;

import static java.lang.foreign.ValueLayout.ADDRESS;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.lang.foreign.ValueLayout.JAVA_SHORT;

import java.io.IOException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemoryLayout;
import java.lang.foreign.MemorySegment;
import java.lang.invoke.MethodHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/**
 * Reads and writes the frames of all devices of a namespace; see packet(7). Each frame comes with
 * the header that says how to segment and checksum it, so bulk data passes in pieces of 64 KiB. One
 * thread may receive while another sends.
 */
final class PacketSocket {
  private static final int AF_PACKET = 17;
  private static final int SOCK_RAW = 3;
  private static final int SOL_SOCKET = 1;
  private static final int SO_RCVBUF = 8;
  private static final int SO_RCVBUFFORCE = 33;
  private static final int SOL_PACKET = 263;
  private static final int PACKET_VNET_HDR = 15;
  private static final int PACKET_IGNORE_OUTGOING = 23;
  private static final short ETH_P_ALL =
      ByteBuffer.wrap(new byte[] {0, 3}).order(ByteOrder.nativeOrder()).getShort();

  // struct sockaddr_ll
  private static final int ADDRESS_BYTES = 20;
  private static final int DEVICE_OFFSET = 4;

  private static final long FRAME_BYTES = 128 << 10;
  private static final int QUEUE_BYTES = 16 << 20;

  private static final MethodHandle SOCKET = link("socket", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT);
  private static final MethodHandle SETSOCKOPT =
      link("setsockopt", JAVA_INT, JAVA_INT, JAVA_INT, JAVA_INT, ADDRESS, JAVA_INT);
  private static final MethodHandle RECVFROM =
      link("recvfrom", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, ADDRESS);

  private static final MethodHandle SENDTO =
      link("sendto", JAVA_LONG, JAVA_INT, ADDRESS, JAVA_LONG, JAVA_INT, ADDRESS, JAVA_INT);

  /** A frame, and the index of the device on which it came. */
  record Frame(int device, MemorySegment bytes) {}

  private final Arena arena = Arena.global();
  private final MemorySegment in = arena.allocate(FRAME_BYTES);
  private final MemorySegment from = arena.allocate(ADDRESS_BYTES, Integer.BYTES);
  private final MemorySegment fromLength = arena.allocate(JAVA_INT);
  private final MemorySegment out = arena.allocate(FRAME_BYTES);
  private final MemorySegment to = arena.allocate(ADDRESS_BYTES, Integer.BYTES);
  private final int descriptor;

  PacketSocket() throws IOException {
    descriptor = (int) call(SOCKET, AF_PACKET, SOCK_RAW, (int) ETH_P_ALL);
    if (!set(SOL_PACKET, PACKET_VNET_HDR, 1)
        || !set(SOL_PACKET, PACKET_IGNORE_OUTGOING, 1)
        || !(set(SOL_SOCKET, SO_RCVBUFFORCE, QUEUE_BYTES)
            || set(SOL_SOCKET, SO_RCVBUF, QUEUE_BYTES))) {
      throw new IOException("a delay needs packet sockets, of Linux 4.20 or newer");
    }
    to.set(JAVA_SHORT, 0, (short) AF_PACKET);
  }

  Frame receive() {
    while (true) {
      fromLength.set(JAVA_INT, 0, ADDRESS_BYTES);
      long length = (long) call(RECVFROM, descriptor, in, FRAME_BYTES, 0, from, fromLength);
      if (length > 0) {
        byte[] bytes = in.asSlice(0, length).toArray(JAVA_BYTE);
        return new Frame(from.get(JAVA_INT, DEVICE_OFFSET), MemorySegment.ofArray(bytes));
      }
    }
  }

  /** Sends a frame, which is lost if the device is down. */
  void send(int device, MemorySegment bytes) {
    to.set(JAVA_INT, DEVICE_OFFSET, device);
    call(SENDTO, descriptor, out.copyFrom(bytes), bytes.byteSize(), 0, to, ADDRESS_BYTES);
  }

  private boolean set(int level, int option, int value) {
    MemorySegment pointer = arena.allocateFrom(JAVA_INT, value);
    return call(SETSOCKOPT, descriptor, level, option, pointer, Integer.BYTES).equals(0);
  }

  private static MethodHandle link(String name, MemoryLayout result, MemoryLayout... parameters) {
    FunctionDescriptor type = FunctionDescriptor.of(result, parameters);
    Linker linker = Linker.nativeLinker();
    return linker.downcallHandle(linker.defaultLookup().findOrThrow(name), type);
  }

  private static Object call(MethodHandle function, Object... arguments) {
    try {
      return function.invokeWithArguments(arguments);
    } catch (Throwable e) {
      throw new IllegalStateException("a call to the C library failed", e);
    }
  }
}
