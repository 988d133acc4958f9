package io.weft.bench;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

/**
 * One end of a measurement, as a process. The server prints its address, and the client its figure.
 * Weft and the peers in Java run the same loops.
 *
 * @param transport an assembly, or one of the peers that are named here
 * @param address where the server is, or {@link #SERVE}
 */
record Worker(String transport, Work work, int core, boolean quick, Path folder, String address) {
  static final String AERON = "peer:aeron";
  static final String SSL_ENGINE = "peer:sslengine";
  static final String SOCKET = "peer:socket";
  static final String SERVE = "-";

  enum Work {
    /** The mean of half a round trip of 8 bytes, in µs. */
    LATENCY,
    /** The bytes that both ends' threads allocate during that, per message. */
    ALLOCATION,
    /** GB/s in writes of 1 MiB of random bytes, between direct buffers. */
    BULK,
    /** The same between heap buffers, on which the JDK's ciphers are fastest. */
    HEAP_BULK,
    /** As {@link #BULK}, with the text of {@link CompressionRows}. */
    TEXT,
    /**
     * GB/s with a write of {@link #BULK} answered by another before the next, both ways counted.
     */
    BULK_ECHO,
    /** The median time from connecting to the first echoed byte, in µs. */
    CONNECT
  }

  List<String> arguments() {
    return List.of(transport, work.name(), "" + core, "" + quick, folder.toString(), address);
  }

  public static void main(String[] args) throws Exception {
    int core = Integer.parseInt(args[2]);
    boolean quick = Boolean.parseBoolean(args[3]);
    new Worker(args[0], Work.valueOf(args[1]), core, quick, Path.of(args[4]), args[5]).run();
  }

  private void run() throws Exception {
    try (Transport opened = open()) {
      if (address.equals(SERVE)) {
        System.out.println(opened.listen());
        serve(opened);
      } else {
        System.out.println(measure(opened));
      }
    }
  }

  private Transport open() throws IOException {
    return switch (transport) {
      case AERON -> new AeronTransport(folder);
      case SSL_ENGINE -> SocketTransport.tls(folder.resolve(SslEngineLoop.KEY_STORE));
      case SOCKET -> SocketTransport.plain();
      default -> new WeftTransport(transport);
    };
  }

  // Both ends pin after the first connection, so that no thread of the transport inherits the core.

  private void serve(Transport opened) throws IOException {
    try (Transport.Wire wire = opened.accept()) {
      CpuInfo.pinThread(core);
      switch (work) {
        case LATENCY, ALLOCATION -> new PingPong(wire).serve();
        case BULK, HEAP_BULK -> new BulkTransfer(wire, work == Work.BULK).serve();
        case TEXT -> text(wire).serve();
        case BULK_ECHO -> new BulkTransfer(wire, true).echo();
        case CONNECT -> new ConnectLoop(opened).serve();
      }
    }
  }

  private double measure(Transport opened) throws IOException {
    try (Transport.Wire wire = opened.connect(address)) {
      CpuInfo.pinThread(core);
      // Ciphers and the connecting code take the compiler far longer than the other loops.
      return switch (work) {
        case LATENCY -> new PingPong(wire).measure(time(3500), time(1000)).oneWayMicros();
        case ALLOCATION -> new PingPong(wire).measure(time(2000), time(1000)).bytesPerMessage();
        case BULK -> new BulkTransfer(wire, true).measure(time(3500), time(1000));
        case BULK_ECHO -> new BulkTransfer(wire, true).measureEchoes(time(3500), time(1000));
        case HEAP_BULK -> new BulkTransfer(wire, false).measure(time(2500), time(1000));
        case TEXT -> text(wire).measure(time(2500), time(1500));
        case CONNECT -> new ConnectLoop(opened).measure(address, time(8000), time(1000));
      };
    }
  }

  private BulkTransfer text(Transport.Wire wire) throws IOException {
    return new BulkTransfer(wire, true, CompressionRows.text());
  }

  private Duration time(long millis) {
    return Duration.ofMillis(quick ? 20 : millis);
  }
}
